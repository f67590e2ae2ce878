"""One gauge, taught with the command from readings of 0 to 7 on a scale that goes to 10."""

import io
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from insightsee_ros import Frame, Question, Settings, SettingsError, Status
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from insightsee_ros.evaluation.evaluate import evaluate
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.settings.watch import Watch
from insightsee_ros.watches.watcher import Watcher
from support.cameras import Cameras
from support.gauges import QUESTION, Gauge, write_readings
from support.processes import insightsee

GAUGE = Gauge(slant=30, slant_axis=20)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder, readings = tmp_path_factory.mktemp("gauge"), np.linspace(0, 7, 15)
    labels = [f"{reading:g} bar".replace(".", ",") for reading in readings]
    dataset = write_readings(folder / "labels.jsonl", labels, map(GAUGE.picture, readings, range(15)), kind="")
    done = insightsee("teach", dataset, "--out", file := folder / "gauge.classifier")
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(file=file, output=done.stdout, judge=TaughtFile(file).judge)


@pytest.fixture
def engine(make_engine, taught):
    return lambda **more: make_engine(classifiers=[str(taught.file)], strategy="taught", **more)


def frame(reading, seed=50, **options):
    return Frame(GAUGE.picture(reading, seed, **options))


def test_teach_prints_the_range_and_the_error_to_expect(taught):
    assert "The taught range is 0 to 7.5" in taught.output
    assert "The error to expect is ±0.0" in taught.output
    assert taught.file.stat().st_size < 400_000


@pytest.mark.parametrize("reading", [0, 0.2, 2.3, 4, 7.3])
def test_a_reading_is_close_and_has_sensible_digits(taught, reading):
    found = taught.judge(frame(reading, shake=2))
    assert float(found.answer) == pytest.approx(reading, abs=0.06)
    assert len(found.answer) <= len("2.31")
    assert (found.doubt, found.probabilities) == ("", {})


def test_a_needle_that_rests_just_past_zero_reads_zero(taught):
    assert taught.judge(frame(-0.05)).answer == "0"


@pytest.mark.parametrize(("reading", "end"), [(8, "high"), (10, "high"), (-0.5, "low")])
def test_a_reading_outside_the_taught_range_is_doubted(taught, reading, end):
    found = taught.judge(frame(reading))
    assert (found.answer, "outside the taught range of 0 to 7.5" in found.doubt, end in found.doubt) == ("", True, True)


@pytest.mark.parametrize(
    ("fault", "causes"),
    [
        ("glare", ["glare"]),
        ("hidden needle", ["hidden", "covered", "in front"]),
        ("no needle", ["No needle"]),
        ("two needles", ["More than one"]),
        ("covered", ["covered"]),
        ("fogged", ["fogged"]),
        ("another thing", ["does not show the gauge"]),
    ],
)
def test_a_spoiled_gauge_is_never_read(taught, fault, causes):
    for seed, reading in enumerate((0.7, 2.9, 4.4, 6.6)):
        found = taught.judge(frame(reading, 60 + seed, fault=fault))
        assert (found.answer, any(cause in found.doubt for cause in causes)) == ("", True), found


@pytest.mark.parametrize("degrees", [4, 15, 27, 54, 180])
def test_a_gauge_that_has_turned_is_read_rightly_or_not_at_all(taught, degrees):
    found = taught.judge(Frame(replace(GAUGE, start=GAUGE.start + degrees).picture(3, 50)))
    assert found.doubt or float(found.answer) == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("shape", [(1, 1, 3), (720, 1280, 3), (2, 900, 3)])
@pytest.mark.parametrize("shade", [0, 255])
def test_a_blank_picture_is_doubted(taught, shape, shade):
    assert "does not show the gauge" in taught.judge(Frame(np.full(shape, shade, np.uint8))).doubt


def test_only_the_gauge_itself_must_be_in_view(taught):
    columns = np.broadcast_to(np.arange(GAUGE.size[0]), GAUGE.size[::-1])
    assert taught.judge(replace(frame(3), visible=columns < 220)).answer
    assert "out of the camera's view" in taught.judge(replace(frame(3), visible=columns < 130)).doubt


@pytest.mark.parametrize("name", ["placement", "template", "face", "needle"])
def test_a_file_whose_parts_do_not_fit_is_refused(taught, tmp_path, name):
    np.save(array := io.BytesIO(), np.zeros(3))
    with zipfile.ZipFile(taught.file) as whole, zipfile.ZipFile(tmp_path / "bad", "w") as damaged:
        for entry in whole.namelist():
            damaged.writestr(entry, array.getvalue() if entry == f"{name}.npy" else whole.read(entry))
    with pytest.raises(SettingsError, match="is damaged"):
        TaughtFile(tmp_path / "bad")


@pytest.mark.downloads
def test_a_reading_is_unsure_when_its_error_band_crosses_the_limit_of_expect(engine):
    ask = engine().ask
    low, close, high = (ask(Question(QUESTION, image=frame(reading), expect="<5")) for reading in (4.7, 5, 5.3))
    assert [(own.status, own.as_expected) for own in (low, high)] == [(Status.ANSWERED, True), (Status.ANSWERED, False)]
    assert (close.status, close.answer, "too close to call" in close.message) == (Status.UNSURE, "", True)
    assert (low.kind, low.model) == ("number", "gauge")
    assert ask(Question(QUESTION, image=frame(0), expect="0..5")).as_expected


@pytest.mark.downloads
def test_a_watch_waits_for_a_range(engine):
    (cameras := Cameras()).send(pixels=frame(6).pixels)
    running = engine(sources=cameras.sources)
    running.start(watcher := Watcher(running, Watch(Question(QUESTION), until=">5")))
    assert float(watcher.decision.result(60).answer) == pytest.approx(6, abs=0.06)


@pytest.mark.downloads
def test_eval_gates_a_gauge_by_its_tolerance(taught, tmp_path):
    readings = [1.1, 3.3, 6.6]
    pictures = [frame(reading, 70).pixels for reading in readings]
    dataset = write_readings(tmp_path / "test.jsonl", readings, pictures, kind="")
    settings = Settings(classifiers=[str(taught.file)], strategy="taught")
    plan = Plan(dataset=str(dataset), out=str(tmp_path / "run"), tolerance=0.1, min_answered=1, max_error=0)
    assert evaluate(plan, settings) == 0
    dataset.write_text(dataset.read_text().replace("6.6", "6.9"))
    assert evaluate(plan, settings) == 1
