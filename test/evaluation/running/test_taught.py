import cv2
import numpy as np
import pytest

from insightsee_ros import Frame, Question, Roi, Settings
from insightsee_ros.answerers.taught.classifier.classifier import Classifier
from insightsee_ros.answerers.taught.learned import Setup
from insightsee_ros.cameras.decoding.layouts import decode_raw
from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from insightsee_ros.core import Header, InputError
from insightsee_ros.data.records.recorder import Recorder
from insightsee_ros.settings.validation import nest
from support.cameras import Cameras
from support.classifiers import (
    QUESTION,
    SIDEWAYS,
    clear_bay,
    covered_bay,
    occupied_bay,
    published,
    taught_settings,
    write_classifier,
    write_labels,
)
from support.datasets import write_bag
from support.image_messages import depth
from support.labels import read_labels
from support.processes import insightsee


@pytest.fixture
def file(tmp_path):
    return write_classifier(tmp_path / "bay.classifier")


@pytest.fixture
def labels(tmp_path):
    rows = [(clear_bay(), "yes"), (occupied_bay(), "no"), (covered_bay(), "no")]
    return write_labels(tmp_path / "bay.jsonl", [{"pixels": pixels, "answer": answer} for pixels, answer in rows])


def outcomes(result):
    return [(row["strategy"], row["answered_by"], row["answer"]) for _, row in sorted(result.rows.items())]


@pytest.mark.downloads
def test_a_run_of_taught_needs_no_language_model(run, labels, file, server):
    result = run(labels, nest(taught_settings(file) | {"model": "nobody/nothing", "base_url": ""}))
    assert outcomes(result) == [("taught", "taught", answer) for answer in ("yes", "no", "")]
    assert (result.code, result.rows["row2"]["status"], server.calls) == (0, "unsure", [])


@pytest.mark.downloads
def test_both_halves_are_one_strategy_with_one_config_id(run, labels, file, server):
    server.script = "no"
    result = run(labels, {"classifiers": [str(file)], "on_doubt": "direct"}, strategies=["taught"])
    assert outcomes(result) == [("taught", "taught", "yes"), ("taught", "taught", "no"), ("taught", "direct", "no")]
    assert len({row["config_id"] for row in result.lines}) == 1
    assert {name: sum(own.values()) for name, own in result.figures["answered_by"].items()} == {
        "taught": 2,
        "direct": 1,
    }
    assert "Rows, by who answered" in result.page


@pytest.mark.downloads
def test_a_run_of_taught_is_not_calibrated_because_the_node_would_ignore_that(run, labels, file, tmp_path):
    run(labels, {"classifiers": [str(file)]}, strategies=["taught"])
    done = insightsee("calibrate", tmp_path / "run", "--out", tmp_path / "fit.json")
    assert (done.returncode, "`insightsee teach`" in done.stderr) == (2, True)


@pytest.mark.downloads
def test_a_run_does_not_resume_with_another_classifier(run, labels, file):
    run(labels, settings := nest(taught_settings(file)))
    write_classifier(file, pictures=31)
    with pytest.raises(InputError, match="the file of the classifier has changed"):
        run(labels, settings)


@pytest.mark.downloads
def test_rows_get_their_choices_from_the_classifier(run, file, tmp_path):
    write_classifier(file, question="How is it?", kind="choice", answers=("clear", "taken"))
    labels = write_labels(tmp_path / "a.jsonl", [{"pixels": clear_bay(), "question": "How is it?", "answer": "Clear"}])
    [row] = run(labels, {"classifiers": [str(file)], "strategy": "taught"}).lines
    assert (row["kind"], row["answer"], row["score"]) == ("choice", "clear", 1)


@pytest.mark.downloads
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_row_without_a_classifier_is_refused_before_anything_is_asked(run, dataset, file, dry_run):
    with pytest.raises(InputError, match=r"id q\d: The strategy is taught, but no classifier answers"):
        run(dataset, {"classifiers": [str(file)], "strategy": "taught"}, dry_run=dry_run)


def test_a_baseline_can_run_before_the_classifier_is_taught(run, labels, tmp_path):
    assert run(labels, nest(taught_settings(tmp_path / "not yet")), strategies=["direct"]).code == 0


@pytest.mark.downloads
def test_frames_of_another_rotation_are_refused(run, file, tmp_path):
    write_classifier(file, setup={"rotation": 90})
    row = {"pixels": clear_bay(), "answer": "yes", "bag": "drive", "topic": "/cam"}
    with pytest.raises(InputError, match="rotation 90, but the camera of its frame has rotation 0"):
        run(write_labels(tmp_path / "a.jsonl", [row]), {"classifiers": [str(file)], "strategy": "taught"})


@pytest.mark.downloads
@pytest.mark.parametrize("source", ["file", "sample", "bag"])
@pytest.mark.parametrize("is_named", [True, False])
def test_teach_eval_and_the_node_show_a_classifier_the_same_pixels(run, make_engine, file, tmp_path, source, is_named):
    upright = clear_bay()
    if is_named:
        frame, settings, roi = published(upright), taught_settings(file) | SIDEWAYS, Roi(20, 30, 240, 320)
    else:
        frame, settings = np.rot90(upright).copy(), {"classifiers": [str(file)], "strategy": "taught", "rotation": 90}
        roi = None if source == "file" else Roi()
    write_bag(tmp_path / "drive", frame=lambda _: frame)
    cells = {} if source == "file" else {"bag": "drive", "topic": "/cam", "time": 0}
    cells |= {"image": None} if source == "bag" else {}
    labels = write_labels(tmp_path / "a.jsonl", [{"pixels": frame, "answer": "yes"} | cells])

    read = read_labels([labels], Settings().changed(settings))
    assert np.array_equal(read.examples[0].pixels, Classifier.shrunk(Frame(upright)).pixels)
    assert read.setup == Setup(rotation=90, rendering="", roi=roi)

    write_classifier(file, setup=dict(read.setup))
    cameras = Cameras("default", "front", rotation=90)
    cameras.send("front" if is_named else "default", frame)
    node = make_engine(sources=cameras.sources, **nest(settings))
    live, attached = node.ask(Question(QUESTION)), node.ask(Question(QUESTION, image=tmp_path / "a-0.png"))
    [row] = run(labels, nest(settings)).lines
    assert (live.answer, live.confidence) == ("yes", row["confidence"]) == (attached.answer, attached.confidence)


@pytest.mark.downloads
def test_the_agents_and_their_probes_get_a_named_question_s_file_upright(run, server, file, tmp_path):
    labels = write_labels(tmp_path / "a.jsonl", [{"pixels": published(clear_bay()), "answer": "yes"}])
    run(labels, nest(taught_settings(file, strategy="direct") | SIDEWAYS), probes=True)
    assert [call.pixels.shape for call in server.calls] == [clear_bay().shape] * 3


@pytest.mark.downloads
def test_a_depth_file_a_record_and_the_node_have_one_rendering(run, make_engine, file, tmp_path):
    metres = np.linspace(0.5, 4, 48 * 64).reshape(48, 64)
    message = depth(metres, "16UC1")
    labels = write_labels(tmp_path / "a.jsonl", [{"pixels": clear_bay(), "answer": "yes"}])
    cv2.imwrite(str(tmp_path / "a-0.png"), np.frombuffer(message.data, "<u2").reshape(48, 64))
    write_classifier(file, setup={"rendering": RENDERINGS["depth"]})
    settings = taught_settings(file) | {"content": "depth"}
    (cameras := Cameras()).sources["default"].put(Header(), lambda: decode_raw(message, "depth"))
    node, recorder = make_engine(sources=cameras.sources, **nest(settings)), Recorder(str(tmp_path / "r"), max_mb=9)
    node.observe(recorder.observe)
    live = node.ask(Question("bay", request_id="doubt"))
    recorder.close()
    (tmp_path / "r" / "labels.csv").write_text("id,answer\ndoubt,yes\n")

    read = read_labels([labels, tmp_path / "r"], Settings().changed(settings))
    assert read.setup.rendering == RENDERINGS["depth"]
    assert np.array_equal(read.examples[0].pixels, Classifier.shrunk(decode_raw(message, "depth")).pixels)
    assert run(labels, nest(settings)).lines[0]["confidence"] == live.confidence


@pytest.mark.downloads
def test_each_question_of_a_run_has_the_config_id_of_its_own_classifier(run, file, tmp_path):
    other = write_classifier(tmp_path / "dock.classifier", question="Is the dock free?")
    rows = [{"pixels": clear_bay(), "answer": "yes", "question": text} for text in (QUESTION, "Is the dock free?")]
    settings = {"strategy": "taught", "classifiers": [str(file), str(other)]}
    result = run(write_labels(tmp_path / "both.jsonl", rows), settings)
    assert (result.code, outcomes(result)) == (0, [("taught", "taught", "yes")] * 2)
    assert len({row["config_id"] for row in result.rows.values()}) == 2
