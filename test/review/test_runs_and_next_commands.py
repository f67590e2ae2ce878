"""A run's answers beside its rows, and the commands at the end, which must run as they are printed."""

import json
import shlex
import shutil
import subprocess

import pytest

from support.bay import QUESTION, labels_in, write_sample
from support.datasets import write_bag
from support.locating import find_red, write_targets
from support.processes import INSIGHTSEE, insightsee
from support.release import RELEASES
from support.review import Review


def in_a_shell(command, cwd):
    script = f'insightsee() {{ {shlex.join(INSIGHTSEE)} "$@"; }}\n{command}'
    return subprocess.run(["bash", "-c", script], cwd=cwd, capture_output=True, text=True, check=False)


def commands_in(output):
    return [line.strip() for line in output.splitlines() if line.startswith("  ")]


@pytest.fixture
def evaluate(server, tmp_path):
    """Runs `eval` in tmp_path. The model says yes to everything."""

    def run(*arguments):
        model = ["--base-url", server.url, "--model", "scripted", "--strategy", "direct"]
        assert (done := insightsee("eval", *arguments, *model, cwd=tmp_path)).returncode in (0, 1), done.stderr

    return run


def test_a_corrected_label_passes_the_gate_without_asking_again(evaluate, server, tmp_path):
    folder = write_sample(tmp_path / "Jo's $(bay)", range(4), answer=["yes", "yes", "no", "yes"])
    evaluate(folder.name, "--out=runs/first run", "--max-error", "0", "--set", "max_image_side=100")
    asked = len(server.calls)
    with Review("first run", cwd=tmp_path / "runs") as review:
        first = review.call("changes")["order"][0]
        assert first == review.keys()["r2"]
        assert review.call(f"rows/{first}")["debates"][0]["turns"][0]["text"] == "yes"
        review.save(first, "yes", before="no")
        again, _ = commands_in(review.stop())
    assert labels_in(folder)["r2"] == "yes"
    assert (in_a_shell(again, tmp_path / "runs").returncode, len(server.calls)) == (0, asked)
    summary = (tmp_path / "runs" / "first run" / "summary.json").read_text()
    assert (json.loads(summary)["verdict"]["result"], server.url in summary) == ("passed", False)


def test_a_run_brings_its_question_and_its_settings(evaluate, review, tmp_path, monkeypatch):
    write_sample(tmp_path / "bay", range(2), question=None)
    settings = {"rotation": 90, "questions": {"bay": {"question": QUESTION, "rois": [8, 8, 64, 32]}}}
    (tmp_path / "robot.yaml").write_text(json.dumps(settings | {"question_names": ["bay"]}))
    evaluate("bay", "--question", "bay", "--config", "robot.yaml", "--out", "run")
    monkeypatch.chdir(tmp_path)
    opened = review(tmp_path / "run")
    [picture] = opened.details("r0")["pictures"]
    assert (picture["rotation"], picture["region"]) == (90, (8, 8, 64, 32))
    opened.label({"r0": "yes"})
    teach = f"insightsee teach bay --question '{QUESTION}' --out bay.classifier --config robot.yaml"
    assert opened.session.next_commands()[1].command == teach


def test_rows_that_a_run_did_not_ask_get_its_question_too(evaluate, review, tmp_path):
    write_sample(tmp_path / "bay", range(3), question=None, answer=["yes", "cannot tell", "no"])
    evaluate("bay", "--question", QUESTION, "--out", "run")
    (opened := review(tmp_path / "run")).label({"r1": "no"})
    assert len({row["form"] for row in opened.rows().values()}) == 1
    assert (labels_in(tmp_path / "bay")["r1"], opened.details("r1")["debates"]) == ("no", [])


def test_the_boxes_of_a_run_become_labels_that_eval_scores(server, tmp_path):
    server.script = find_red
    write_targets(tmp_path)
    model = ["--base-url", server.url, "--model", "qwen3-vl", "--set", "detector=model"]
    insightsee("eval", "targets.jsonl", "--out", "run", "--min-accuracy", 1, *model, cwd=tmp_path)
    with Review("run", cwd=tmp_path) as review:
        rows = {row["name"]: row for row in review.call("changes")["rows"] if row["need"] != "NONE"}
        assert sorted(rows) == ["loose", "missed", "phantom", "unlabelled"]
        for row in rows.values():
            [found] = review.call(f"rows/{row['key']}")["debates"]
            review.save(row["key"], json.dumps(found["boxes"]), before=row["label"])
        [again] = commands_in(review.stop())
    assert in_a_shell(again, tmp_path).returncode == 0


def test_a_run_whose_dataset_has_moved(evaluate, review, sample, tmp_path, monkeypatch):
    evaluate("bay", "--out", "run")
    sample.rename(tmp_path / "moved")
    monkeypatch.chdir(tmp_path)
    assert "Give its path with --dataset" in insightsee("review", "run").stderr
    shutil.copy(tmp_path / "moved" / "images" / "0.jpg", tmp_path / "moved" / "images" / "1.jpg")
    opened = review(tmp_path / "run", dataset=tmp_path / "moved")
    assert [bool(opened.details(name)["debates"]) for name in ("r0", "r1")] == [True, False]  # r1 has another picture
    [(purpose, command)] = opened.session.next_commands()
    assert (command, "Add the other flags" in purpose) == ("insightsee eval moved --out run", True)


def test_from_a_bag_through_review_to_eval(server, tmp_path):
    write_bag(tmp_path / "bag")
    flags = ["--topic", "/cam", "--every", 5, "--question", "Is it red?", "--out", "-the `bay`"]
    [hint] = commands_in(insightsee("sample", "bag", *flags, cwd=tmp_path).stdout)
    (tmp_path / "server.yaml").write_text(f"base_url: {server.url}\nmodel: scripted\nstrategy: direct\n")
    assert shlex.split(hint) == ["insightsee", "review", "./-the `bay`"]
    with Review(shlex.split(hint)[2], "--config", "server.yaml", cwd=tmp_path) as review:
        for key, label in zip(review.keys().values(), ("yes", "cannot tell"), strict=True):
            review.save(key, label)
        output = review.stop()
    assert '2 of 2 rows are labelled in ./-the `bay`/labels.csv, 1 of them as "cannot tell".' in output
    assert in_a_shell(commands_in(output)[1], tmp_path).returncode == 0
    assert len((tmp_path / "runs" / "the-bay" / "results.jsonl").read_text().splitlines()) == 1


def test_the_suggested_teach_writes_a_classifier_and_replaces_none(review, tmp_path, monkeypatch):
    question = """Is Jo's "bay" clear; $HOME & all?"""
    answers = ["no" if scene % 3 else "yes" for scene in range(36)]
    write_sample(tmp_path / "bay", range(36), question=question, answer=answers, bag=None, topic=None, time=None)
    (tmp_path / "bay.classifier").write_text("in use")
    monkeypatch.chdir(tmp_path)
    done = in_a_shell(review(tmp_path / "bay").session.next_commands()[0].command, tmp_path)
    assert done.returncode == 0, done.stderr
    assert sorted(path.name for path in tmp_path.glob("*.classifier")) == ["bay-2.classifier", "bay.classifier"]


def test_a_port_that_is_taken_is_refused_with_the_cure(sample):
    with Review(sample) as first:
        port = first.address.split(":")[2].partition("/")[0]
        refused = insightsee("review", sample, "--port", port, "--no-browser")
    assert first.address.startswith("http://127.0.0.1:")
    assert (refused.returncode, "Choose another --port" in refused.stderr) == (2, True)


@pytest.mark.parametrize(("inside", "form"), [("old", "{}"), ("", "(cd old && {})")])
def test_a_run_that_cannot_be_resumed_gives_its_flags_to_a_new_run(review, tmp_path, monkeypatch, inside, form):
    shutil.copytree(RELEASES / "0.2.0", tmp_path / "old")
    monkeypatch.chdir(tmp_path / inside)
    command = "insightsee eval bay.jsonl --strategy taught --classifier bay.classifier"
    expected = form.format(f"{command} --out run-taught-2 --baseline run-taught")
    assert review(tmp_path / "old" / "run-taught").session.next_commands()[0].command == expected
