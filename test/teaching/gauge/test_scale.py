"""From angles and labels to a scale, without pictures."""

import numpy as np
import pytest

from insightsee_ros.answerers.taught.gauge.doubts import Doubt, doubt_of_angle
from insightsee_ros.answerers.taught.gauge.reader import Sight, Signs
from insightsee_ros.answerers.taught.gauge.scale import rounded
from insightsee_ros.teaching.gauge.held_out import held_out_test


def fitted(angles, labels):
    angles = (angles + np.random.default_rng(0).normal(0, 0.3, len(angles))) % 360
    sights = [Sight(angle, Signs()) for angle in angles]
    return held_out_test(sights, Signs(), np.array(labels, float), np.arange(len(angles)) % 10)


@pytest.mark.parametrize(("start", "period", "direction"), [(0, 10, 1), (0, 360, -1), (-180, 360, 1), (0, 0.25, 1)])
def test_the_period_of_a_full_circle_is_found(start, period, direction):
    shares = np.linspace(0.01, 0.99, 40)
    scale = fitted(70 + direction * 360 * shares, start + period * shares).scale
    assert (scale.is_circle, scale.readings[0], scale.readings[-1]) == (True, start, pytest.approx(start + period))
    for share in (0.004, 0.996):
        assert scale.at(70 + direction * 360 * share)[0] == pytest.approx(start + period * share, abs=0.002 * period)
    assert float(scale.text(start + 0.99999 * period, 0.01 * period)) == start
    assert scale.band(start, 0.01 * period) == pytest.approx((start + 0.99 * period, start + 0.01 * period))


def test_a_wide_arc_is_no_circle():
    scale = fitted(np.linspace(0, 330, 20), np.linspace(0, 100, 20)).scale
    assert (scale.is_circle, scale.at(-2)[0], doubt_of_angle(-2, scale)) == (False, 0, None)


@pytest.mark.parametrize(("count", "last"), [(20, 6.3), (100, 6.06)])
def test_the_range_reaches_further_past_few_labels_than_past_many(count, last):
    labels = np.linspace(2, 6, count)
    scale = fitted(27 * labels, labels).scale
    assert scale.readings[-1] == pytest.approx(last, abs=0.03)
    assert [doubt_of_angle(27 * reading, scale) for reading in (1.5, 4, 6.5)] == [Doubt.BELOW, None, Doubt.ABOVE]


@pytest.mark.parametrize(
    "reading_at",
    [lambda t: 100 * np.sqrt(t), lambda t: 10 ** (4 * t - 3), lambda t: np.interp(t, [0, 0.8, 1], [-5, 10, 20])],
    ids=["flow", "vacuum", "two slopes"],
)
def test_an_uneven_scale_is_followed(reading_at):
    shares, between = np.linspace(0.02, 1, 20), np.linspace(0.3, 0.98, 9)
    test = fitted(250 * shares, reading_at(shares))
    assert test.fits.all()
    assert [test.scale.at(250 * share)[0] for share in between] == pytest.approx(reading_at(between), rel=0.04, abs=0.1)


@pytest.mark.parametrize("wrong", [{19: 100}, {0: -4}, {19: 12, 3: 0, 8: 42}, {10: 7, 11: 7.5}])
def test_wrong_labels_change_nothing(wrong):
    readings = np.linspace(0.5, 10, 20)
    test = fitted(27 * readings, [wrong.get(index, reading) for index, reading in enumerate(readings)])
    assert set(np.flatnonzero(~test.fits)) == set(wrong)
    assert [test.scale.at(27 * reading)[0] for reading in (1, 5, 9.5)] == pytest.approx([1, 5, 9.5], abs=0.03)


def test_coarse_labels_are_not_wrong_but_raise_the_error():
    readings = np.linspace(0.3, 9.8, 24)
    test = fitted(27 * readings, readings.round())
    assert (test.fits.all(), 0.4 < test.error < 0.8) == (True, True)


@pytest.mark.parametrize(
    ("value", "error", "text"), [(2.3456, 0.04, "2.35"), (2.3456, 0.25, "2.3"), (4321, 30, "4320"), (-0.001, 0.1, "0")]
)
def test_digits_follow_the_error(value, error, text):
    assert rounded(value, error) == text
