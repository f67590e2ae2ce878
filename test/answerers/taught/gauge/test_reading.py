"""One gauge, taught with the command from readings of 0 to 7 on a scale that goes to 10."""

import io
import threading
import zipfile
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from insightsee_ros import Frame, Question, Settings, SettingsError, Status
from insightsee_ros.answerers.catalog import Answerers
from insightsee_ros.answerers.taught.file import read_archive, to_bytes
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.evaluation.evaluate import evaluate
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.nodes.doctor.models import check_models
from insightsee_ros.settings.watch import Watch
from insightsee_ros.watches.watcher import Watcher
from support.cameras import Cameras
from support.gauges import QUESTION, Gauge, write_readings
from support.networks import replace_network
from support.processes import ROOT, insightsee, until

GAUGE = Gauge(slant=30, slant_axis=20)


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder, readings = tmp_path_factory.mktemp("gauge"), np.linspace(0, 7, 15)
    labels = [f"{reading:g} bar".replace(".", ",") for reading in readings]
    dataset = write_readings(folder / "labels.jsonl", labels, map(GAUGE.picture, readings, range(15)), kind="")
    done = insightsee("teach", dataset, "--out", file := folder / "gauge.classifier")
    assert done.returncode == 0, done.stderr
    return SimpleNamespace(file=file, output=done.stdout, judge=TaughtFile(file).judge)


@pytest.fixture(autouse=True)
def _no_feature_extractor(monkeypatch):
    replace_network(monkeypatch, DINOV2, lambda: 1 / 0)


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


def test_a_reading_is_unsure_when_its_error_band_crosses_the_limit_of_expect(engine):
    ask = engine().ask
    low, close, high = (ask(Question(QUESTION, image=frame(reading), expect="<5")) for reading in (4.7, 5, 5.3))
    assert [(own.status, own.as_expected) for own in (low, high)] == [(Status.ANSWERED, True), (Status.ANSWERED, False)]
    assert (close.status, close.answer, "too close to call" in close.message) == (Status.UNSURE, "", True)
    assert (low.kind, low.model) == ("number", "gauge")
    assert ask(Question(QUESTION, image=frame(0), expect="0..5")).as_expected


@pytest.mark.parametrize("expect", ["", "<7"])
def test_a_watch_ends_only_when_the_whole_error_band_is_within_until(engine, taught, expect):
    limit = f">={taught.judge(frame(5)).answer}"
    (cameras := Cameras()).send(pixels=frame(5).pixels)
    running, looks = engine(sources=cameras.sources), []
    watch = Watch(Question(QUESTION, expect=expect), until=limit)
    running.start(watcher := Watcher(running, watch, on_look=looks.append))
    until(lambda: looks)
    assert (looks[0].status, f"too close to call against {limit!r}" in looks[0].message) == (Status.UNSURE, True)
    cameras.send(pixels=frame(6).pixels)
    cameras.now += 1  # only now, or the watch could check the old frame and then wait for ever
    ended = watcher.decision.result(60)
    assert (float(ended.answer), ended.as_expected) == (pytest.approx(6, abs=0.06), True)


def test_the_unseen_share_is_told_without_fetching_the_frame_again(engine, monkeypatch):
    threads, frames = [], Scene.frames
    monkeypatch.setattr(Scene, "frames", lambda scene: threads.append(threading.current_thread()) or frames(scene))
    columns = np.broadcast_to(np.arange(GAUGE.size[0]), GAUGE.size[::-1])
    turns = []
    job = engine().submit(
        Question(QUESTION, image=replace(frame(3), visible=columns < 216)),
        on_turn=lambda turn: turns.append(threading.current_thread()),  # this is the engine's loop
    )
    assert job.wait().message == "10% of the station's view was not seen from here."
    assert (len(turns), bool(threads), turns[0] in threads) == (1, True, False)


def test_only_gauges_need_no_network(taught, tmp_path):
    def networks(*files):
        return Answerers(Settings(classifiers=list(map(str, files)), strategy="taught")).needed_at_start().networks

    assert networks(taught.file) == ()
    assert networks(taught.file, ROOT / "test/releases/0.2.0/bay.classifier") == (DINOV2,)
    assert networks(taught.file, tmp_path / "not-taught-yet.classifier") == networks(tmp_path) == (DINOV2,)


def test_doctor_lists_every_fault_and_still_examines_the_other_files(taught, tmp_path, monkeypatch):
    description, arrays = read_archive(io.BytesIO(taught.file.read_bytes()), taught.file)
    questions = {
        "lost": {"station": str(tmp_path / "gone.png")},
        "a": {"kind": "count"},
        "b": {"kind": "text"},
        "ok": {},
    }
    for name in questions:
        (tmp_path / f"{name}.classifier").write_bytes(to_bytes(description.model_copy(update={"name": name}), arrays))
    questions = {name: own | {"question": QUESTION, "strategy": "taught"} for name, own in questions.items()}
    settings = Settings(classifiers=[str(tmp_path)], question_names=list(questions), questions=questions)

    def found(grade):
        return [f"{own.check}: {own.message}" for own in check_models(settings) if own.grade == grade]

    assert [own.split(": The")[0] for own in found("failed")] == [
        "station of questions.lost",
        "taught: questions.a",
        "taught: questions.b",
    ]
    assert len(found("ok")) == 4
    (tmp_path / "a.classifier").write_text("cut off")
    replace_network(monkeypatch, DINOV2, object)
    assert ["is damaged" in own for own in found("failed")] == [False, True, False]
    assert len(found("ok")) == 3


def test_eval_gates_a_gauge_by_its_tolerance(taught, tmp_path):
    readings = [1.1, 3.3, 6.6]
    pictures = [frame(reading, 70).pixels for reading in readings]
    dataset = write_readings(tmp_path / "test.jsonl", readings, pictures, kind="")
    settings = Settings(classifiers=[str(taught.file)], strategy="taught")
    plan = Plan(dataset=str(dataset), out=str(tmp_path / "run"), tolerance=0.1, min_answered=1, max_error=0)
    assert evaluate(plan, settings) == 0
    dataset.write_text(dataset.read_text().replace("6.6", "6.9"))
    assert evaluate(plan, settings) == 1
