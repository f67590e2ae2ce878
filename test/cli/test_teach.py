import csv
import json
import subprocess
import sys

import cv2
import pytest

from insightsee_ros import Frame
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from support.classifiers import QUESTION, bay_rows, clear_bay, occupied_bay, write_classifier, write_labels
from support.datasets import write_bag
from support.processes import ROOT, insightsee


@pytest.mark.downloads
def test_the_example_of_the_guide(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples" / "draw_bay.py", "bay"], cwd=tmp_path, check=True)
    done = insightsee("teach", "bay/labelled", "--question", QUESTION, "--out", "bay.classifier", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "80 labelled pictures in 5 groups" in done.stdout
    assert "This is no guarantee" in done.stdout

    def ask(name):
        flags = ["--strategy", "taught", "--classifier", "bay.classifier", "--json"]
        decision = json.loads(insightsee("ask", f"bay/new/{name}.png", QUESTION, *flags, cwd=tmp_path).stdout)
        return decision["status"], decision["answer"]

    assert [ask(name) for name in ("clear", "pallet")] == [("answered", "yes"), ("answered", "no")]
    assert ask("tarpaulin") == ("unsure", "")


@pytest.mark.downloads
def test_a_sample_of_a_camera_that_never_moves_can_be_taught(tmp_path):
    def is_occupied(second):
        return second % 10 >= 7

    bag = write_bag(
        tmp_path / "bag", seconds=range(50), rate=1, frame=lambda n: (occupied_bay if is_occupied(n) else clear_bay)(n)
    )
    insightsee("sample", bag, "--topic", "/cam", "--every", 1, "--question", QUESTION, "--out", tmp_path / "bay")
    with (sheet := tmp_path / "bay" / "labels.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    with sheet.open("w") as file:
        (writer := csv.DictWriter(file, rows[0])).writeheader()
        writer.writerows(row | {"answer": "no" if is_occupied(float(row["time"])) else "yes"} for row in rows)

    done = insightsee("teach", tmp_path / "bay", "--out", tmp_path / "bay.classifier")
    assert done.returncode == 0, done.stderr
    classifier = TaughtFile(tmp_path / "bay.classifier")
    found = [classifier.judge(Frame(draw())) for draw in (clear_bay, occupied_bay)]
    assert [(own.answer, own.doubt) for own in found] == [("yes", ""), ("no", "")]


@pytest.mark.downloads
def test_teaching_again_encodes_only_the_new_pictures(tmp_path):
    def encoded(count):
        labels = write_labels(tmp_path / "bay.jsonl", bay_rows(count))
        done = insightsee("teach", labels, "--out", tmp_path / "out", "--json", env={"HF_ASSETS_CACHE": str(tmp_path)})
        return json.loads(done.stdout)["encoded"]

    assert [encoded(12), encoded(15)] == [12, 3]


def test_a_refusal_exits_with_1_and_keeps_the_earlier_file(tmp_path):
    (out := tmp_path / "bay.classifier").write_bytes(earlier := b"PK classifier.json")
    done = insightsee("teach", write_labels(tmp_path / "bay.jsonl", bay_rows(4)), "--out", out)
    assert (done.returncode, out.read_bytes()) == (1, earlier)
    assert "too few labels" in done.stderr
    assert "Label more pictures of 'yes'" in done.stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--out", "bay.jsonl"], "bay.jsonl"),
        (["--out", "new", "--max-error", "5"], "15% is 0.15"),
        (["--out", "new", "--max-false", "perhaps=0.1"], "perhaps"),
        (["--out", "new", "--question", "Is it day?"], "Is it day?"),
    ],
)
def test_bad_input_exits_with_2_and_changes_nothing(tmp_path, flags, cause):
    before = write_labels(tmp_path / "bay.jsonl", bay_rows(4)).read_text()
    done = insightsee("teach", "bay.jsonl", *flags, cwd=tmp_path)
    assert (done.returncode, cause in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert ((tmp_path / "bay.jsonl").read_text(), (tmp_path / "new").exists()) == (before, False)


@pytest.mark.downloads
def test_every_classifier_that_is_replaced_is_kept(tmp_path):
    (out := tmp_path / "bay.classifier").write_bytes(damaged := b"PK classifier.json")
    contents = [damaged]
    for count in (12, 14, 14):
        done = insightsee("teach", write_labels(tmp_path / "bay.jsonl", bay_rows(count)), "--out", out)
        assert done.returncode == 0, done.stderr
        contents.append(out.read_bytes())
    assert [file.read_bytes() for file in sorted(tmp_path.glob("bay.classifier.*"))] == contents[:2]


@pytest.mark.downloads
def test_the_classifier_of_another_question_is_not_replaced(tmp_path):
    before = write_classifier(out := tmp_path / "door.classifier", question="Is the door open?").read_bytes()
    done = insightsee("teach", write_labels(tmp_path / "bay.jsonl", bay_rows(12)), "--out", out)
    assert (done.returncode, "'Is the door open?'" in done.stderr, out.read_bytes()) == (2, True, before)


@pytest.mark.downloads
def test_the_pictures_may_be_in_another_folder(tmp_path):
    (tmp_path / "media").mkdir()
    write_labels(tmp_path / "media" / "bay.jsonl", bay_rows(12)).rename(tmp_path / "export.jsonl")
    done = insightsee("teach", "export.jsonl", "--images", "media", "--out", "bay.classifier", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    origin = TaughtFile(tmp_path / "bay.classifier").description.origin
    assert (origin.labels, origin.images) == (("export.jsonl",), "media")


@pytest.mark.downloads
def test_eval_leaves_out_the_taught_pictures_and_counts_them(tmp_path):
    write_classifier(tmp_path / "bay.classifier")
    copies = [row | {"pixels": cv2.resize(row["pixels"], (240, 180))} for row in bay_rows(4)]
    copies[0]["pixels"] = copies[0]["pixels"][:, ::-1]
    new = [{"pixels": clear_bay(), "answer": "yes"}, {"pixels": occupied_bay(), "answer": "no"}]

    def evaluate(name, rows):
        labels = write_labels(tmp_path / f"{name}.jsonl", rows)
        return insightsee("eval", labels, "--classifier", "bay.classifier", "--out", name, cwd=tmp_path)

    assert "4 already taught rows" in " ".join(evaluate("mixed", copies + new).stdout.split())
    rows = map(json.loads, (tmp_path / "mixed" / "results.jsonl").read_text().splitlines())
    assert sorted(row["id"] for row in rows) == ["row4", "row5"]
    done = evaluate("copies", copies)
    assert (done.returncode, "All 4 rows of copies.jsonl are left out" in done.stderr) == (2, True)
