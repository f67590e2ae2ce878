from dataclasses import replace

import numpy as np
import pytest

from insightsee_ros import Frame, Settings
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from insightsee_ros.teaching.learners import teach
from support.gauges import Gauge, write_readings
from support.labels import read_labels

GAUGE = Gauge()
EVEN = np.linspace(0.5, 9.5, 12)


@pytest.fixture
def learn(tmp_path):
    """The summary, and a function that judges pixels if the gauge was learned."""

    def go(labels, pictures):
        dataset = write_readings(tmp_path / "labels.jsonl", [f"{label:.5g}" for label in labels], pictures)
        summary, content = teach(read_labels([dataset], Settings()))
        assert bool(content) != bool(summary.refusal)
        (file := tmp_path / "gauge.classifier").write_bytes(content)
        return summary, lambda pixels: TaughtFile(file).judge(Frame(pixels))

    return go


def pictures(gauge, readings, first=0, **options):
    return [gauge.picture(reading, first + number, **options) for number, reading in enumerate(readings)]


@pytest.mark.parametrize(
    "gauge",
    [
        pytest.param(
            Gauge(-30, 50, start=100, sweep=-200, face=(24, 36, 72), ink=(236,) * 3, needle=(250, 140, 30), width=0.1),
            id="thick, light on dark, anticlockwise and below zero",
        ),
        pytest.param(
            Gauge(0, 6000, power=1.5, width=0.012, counterweight=0.09, slant=45, slant_axis=60),
            id="thin with a counterweight, uneven and at a slant",
        ),
        pytest.param(Gauge(size=(400, 180), centre=(0.75, 0.4), radius=50, has_neighbour=True), id="beside another"),
    ],
)
def test_gauges_of_other_styles_are_learned(learn, gauge):
    span = gauge.high - gauge.low
    readings, tested = gauge.low + span * EVEN / 10, gauge.low + span * np.array([0.12, 0.37, 0.6, 0.97])
    summary, judge = learn(readings, pictures(gauge, readings))
    assert (summary.suspect_labels, summary.warnings, summary.sweep > 0) == ([], [], gauge.sweep > 0)
    answers = [float(judge(pixels).answer) for pixels in pictures(gauge, tested, 100)]
    assert answers == pytest.approx(tested, abs=0.015 * span)


def test_wrong_labels_are_named_and_a_usual_reading_does_not_outweigh_the_others(learn):
    readings = np.array([*EVEN, *np.linspace(4, 4.1, 14)])
    labels = readings.copy()
    labels[[2, 8]] = 21, 1
    summary, judge = learn(labels, pictures(GAUGE, readings))
    assert [own.row for own in summary.suspect_labels] == ["2", "8"]
    assert "seems to point at 2.1" in summary.suspect_labels[0].reason
    assert [float(judge(own).answer) for own in pictures(GAUGE, [2, 4, 9], 100)] == pytest.approx([2, 4, 9], abs=0.1)


def test_crops_of_different_dials_are_learned_as_a_full_circle(learn):
    def dial(style, reading):
        look = Gauge.random(style)
        shape = {"size": (96, 96), "centre": (0.5, 0.5), "radius": 40 + style % 9, "slant": 0, "has_neighbour": False}
        scale = {"low": 0, "high": 10, "start": 0, "sweep": 360, "power": 1, "has_zones": False}
        needle = {"needle": (200, 36, 32), "width": 0.1 + style % 5 / 50, "tail": 0}
        return replace(look, **shape, **scale, **needle).picture(reading, style, shake=2)

    readings = np.arange(50) / 5
    summary, judge = learn(readings, map(dial, range(50), readings))
    assert (summary.refusal, summary.low, summary.high, summary.is_circle) == ("", 0, 10, True)
    assert "different dials" in summary.warnings[0]
    found = [judge(dial(100 + number, reading)) for number, reading in enumerate(readings[2::5])]
    errors = [float(own.answer) - reading for own, reading in zip(found, readings[2::5], strict=True) if own.answer]
    assert len(errors) >= 7
    assert np.abs(errors).max() <= 0.3


@pytest.mark.parametrize(
    ("labels", "readings", "options", "words"),
    [
        (EVEN[:9], EVEN[:9], {}, ["too few labels: 9 pictures", "Label 20 or more"]),
        ([1, 5, 9] * 4, [1, 5, 9] * 4, {}, ["3 different readings", "all over the range"]),
        (4 + EVEN / 20, 4 + EVEN / 20, {}, ["too alike", "all over the range"]),
        (EVEN[[7, 2, 11, 0, 5, 9, 3, 10, 1, 6, 8, 4]], EVEN, {}, ["fit no needle", "Check that the labels"]),
        (EVEN, EVEN, {"shake": 25}, ["The view moves", "`station`"]),
    ],
    ids=["few pictures", "few readings", "a needle that hardly turns", "mixed-up labels", "a moving view"],
)
def test_what_cannot_be_learned_is_refused_with_cause_and_cure(learn, labels, readings, options, words):
    summary, _ = learn(labels, pictures(GAUGE, readings, **options))
    assert [word for word in words if word not in summary.refusal] == [], summary.refusal
