"""Two bays ask the same words about two regions of one frame. Their labels are opposite, so any mix-up shows."""

import json
import shlex
import shutil

import numpy as np
import pytest

from insightsee_ros import Frame, Question, Settings, SettingsError
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from insightsee_ros.core import InputError
from insightsee_ros.data.records.recorder import Recorder
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.review.session import open_session
from insightsee_ros.review.sources.opening import Inputs
from insightsee_ros.settings.file import load_settings
from insightsee_ros.settings.store import SettingsStore
from insightsee_ros.teaching.earlier import check_same_question
from support.cameras import Cameras
from support.classifiers import QUESTION, bay_rows, clear_bay, occupied_bay, write_classifier, write_labels
from support.datasets import write_bag
from support.labels import read_labels
from support.processes import insightsee

pytestmark = pytest.mark.downloads

REGIONS = {"left": [0, 0, 320, 240], "right": [320, 0, 320, 240]}
OPPOSITE = {"yes": "no", "no": "yes"}


def two_bays(*files, regions=REGIONS):
    questions = {name: {"question": QUESTION, "strategy": "taught", "rois": roi} for name, roi in regions.items()}
    return {"question_names": list(regions), "questions": questions, "classifiers": list(map(str, files))}


def labels_of_both(path, rows):
    rows = [row | {"pixels": np.hstack([row["pixels"]] * 2)} for row in rows]
    right = [row | {"question": "right", "answer": OPPOSITE[row["answer"]]} for row in rows]
    return write_labels(path, [row | {"question": "left"} for row in rows] + right)


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    """A folder with robot.yaml, the two classifiers, and a labelled record of each bay that an Engine answered."""
    folder = tmp_path_factory.mktemp("robot")
    settings = two_bays(folder / "left.classifier", folder / "right.classifier")
    (folder / "robot.yaml").write_text(json.dumps(settings))
    labels_of_both(folder / "first.jsonl", bay_rows(20))
    for name in REGIONS:
        flags = ["--config", "robot.yaml", "--question", name, "--out", f"{name}.classifier"]
        assert (done := insightsee("teach", "first.jsonl", *flags, cwd=folder)).returncode == 0, done.stderr
    cameras, recorder = Cameras(), Recorder(str(folder / "records"), max_mb=9)
    with EngineRuntime(SettingsStore(Settings(**settings)), cameras=cameras.sources) as engine:
        engine.observe(recorder.observe)
        cameras.send(pixels=np.hstack([clear_bay(1), clear_bay(2)]))
        for name in REGIONS:
            engine.ask(Question(name, request_id=name))
    recorder.close()
    (folder / "records" / "labels.csv").write_text("id,answer\nleft,yes\nright,no\n")
    return folder


@pytest.fixture
def settings(robot):
    return load_settings(str(robot / "robot.yaml"))


def answers_in(run):
    rows = map(json.loads, (run / "results.jsonl").read_text().splitlines())
    return sorted((row["name"], row["answer"], row["score"]) for row in rows)


def test_each_bay_is_answered_by_its_own_classifier(robot, make_engine, tmp_path):
    rows = [{"pixels": clear_bay(), "answer": "yes"}, {"pixels": occupied_bay(), "answer": "no"}]
    labels = labels_of_both(tmp_path / "new.jsonl", rows)
    done = insightsee("eval", labels, "--config", robot / "robot.yaml", "--out", tmp_path / "run")
    assert done.returncode == 0, done.stderr
    assert answers_in(tmp_path / "run") == [(name, answer, 1) for name in REGIONS for answer in ("no", "yes")]

    (cameras := Cameras()).send(pixels=np.hstack([clear_bay()] * 2))
    engine = make_engine(sources=cameras.sources, **json.loads((robot / "robot.yaml").read_text()))
    assert [engine.ask(Question(name)).answer for name in REGIONS] == ["yes", "no"]
    refused = engine.ask(Question(QUESTION))
    assert (refused.status, "left or right" in refused.message) == ("bad_request", True)


def test_without_declared_names_a_wording_needs_a_single_classifier(robot, make_engine):
    def ask(*names):
        engine = make_engine(classifiers=[str(robot / f"{name}.classifier") for name in names], on_doubt="direct")
        return engine.ask(Question(QUESTION, image=Frame(clear_bay()), strategy="taught"))

    assert ask("right").answer == "no"
    assert ((both := ask("left", "right")).status, "left or right" in both.message) == ("bad_request", True)


@pytest.mark.parametrize("taught", [{"name": "left"}, {"name": "dock"}, {"name": "right", "question": "Is it full?"}])
def test_a_classifier_answers_only_its_own_name_and_wording(make_engine, tmp_path, caplog, taught):
    engine = make_engine(sources=Cameras().sources, **two_bays(write_classifier(tmp_path / "a.classifier", **taught)))
    refused = engine.ask(Question("right", image=Frame(np.hstack([clear_bay()] * 2))))
    assert (refused.status, "under the name right. They answer" in refused.message) == ("bad_request", True)
    assert ("no named question has that name" in caplog.text) == (taught["name"] != "left")


def test_a_classifier_without_a_name_serves_neither_bay(make_engine, tmp_path):
    with pytest.raises(SettingsError, match=r"taught without a name.*left or right.*--question"):
        make_engine(**two_bays(write_classifier(tmp_path / "a.classifier")))


def test_the_file_of_the_other_bay_is_not_replaced(robot, settings, tmp_path):
    labels = read_labels([robot / "first.jsonl"], settings, question="right")
    unnamed = {
        name: write_classifier(tmp_path / name, setup=dict(TaughtFile(robot / f"{name}.classifier").setup))
        for name in REGIONS
    }
    for file in (robot / "right.classifier", unnamed["right"]):
        check_same_question(file, labels, settings)
    for file in (robot / "left.classifier", unnamed["left"]):
        with pytest.raises(InputError, match=r"under the name right\. Choose another"):
            check_same_question(file, labels, settings)


@pytest.mark.parametrize("has_config", [True, False])
def test_records_are_taught_by_their_name(robot, settings, has_config):
    settings = settings if has_config else Settings()
    with pytest.raises(InputError, match=r"2 questions.*left \(.*right \("):
        read_labels([robot / "records"], settings)
    labels = read_labels([robot / "records"], settings, question="right")
    assert (labels.name, [example.item.reference for example in labels.examples]) == ("right", ["no"])


def test_a_record_without_a_name_goes_by_its_region_or_is_left_out(robot, settings, tmp_path, caplog):
    records = shutil.copytree(robot / "records", tmp_path / "records")
    for file in records.glob("*/record.json"):
        file.write_text(json.dumps({key: own for key, own in json.loads(file.read_text()).items() if key != "name"}))
    assert [own.item.reference for own in read_labels([records], settings, question="right").examples] == ["no"]
    labels = read_labels([records], Settings(**two_bays(regions=REGIONS | {"right": [300, 0, 320, 240]})))
    assert (labels.name, labels.left_out, 'set "name"' in caplog.text) == ("left", {"other question": 1}, True)


def test_the_records_of_a_bay_that_is_not_declared_are_not_taken_for_the_other(robot, tmp_path):
    labels = read_labels([robot / "records"], Settings(**two_bays(regions={"left": REGIONS["left"]})))
    assert [example.item.reference for example in labels.examples] == ["yes"]
    done = insightsee("eval", robot / "records", "--classifier", robot / "left.classifier", "--out", tmp_path / "run")
    assert [name for name, *_ in answers_in(tmp_path / "run")] == ["left"]
    assert "The records of right are left out" in done.stderr


def test_a_sample_is_for_a_name(settings, tmp_path):
    bag = write_bag(tmp_path / "bag", frame=lambda number: np.hstack([clear_bay(number)] * 2))
    for name, question in {"named": "right", "worded": QUESTION}.items():
        done = insightsee("sample", bag, "--topic=/cam", "--every=5", "--question", question, "--out", tmp_path / name)
        assert "add it with --config" in done.stdout
    with pytest.raises(InputError, match="No row has a label"):
        read_labels([tmp_path / "named"], settings, question="right")
    with pytest.raises(InputError, match=r"left or right\. Write the name in the column question"):
        read_labels([tmp_path / "worded"], settings, question="right")


def test_the_review_keeps_the_bays_apart(robot, monkeypatch):
    monkeypatch.chdir(robot)
    with open_session(Inputs(robot / "records")) as session:
        forms, commands = session.changes(since=0)["forms"].values(), session.next_commands()
    assert sorted(form["text"] for form in forms) == [f"{name}: {QUESTION}" for name in REGIONS]
    assert sorted(shlex.split(command)[2:] for _, command in commands[:2]) == [
        ["first.jsonl", "records", "--question", name, "--out", f"{name}-2.classifier", "--config", "robot.yaml"]
        for name in REGIONS
    ]
