"""These tests run the real encoder on drawn pictures."""

import io
import json
import tempfile

import cv2
import numpy as np
import pytest

from insightsee_ros import Frame
from insightsee_ros.answerers.taught.file import read_archive
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from insightsee_ros.evaluation.gate_limits import parse_max_false
from insightsee_ros.teaching.classifier.teach import teach
from support.classifiers import QUESTION, bay_rows, clear_bay, covered_bay, occupied_bay, save

RED, GREEN, AMBER, BLUE = (230, 20, 20), (20, 210, 60), (250, 170, 0), (30, 60, 240)


def classify(file, pixels):
    with tempfile.NamedTemporaryFile(buffering=0) as stored:
        stored.write(file)
        return TaughtFile(stored.name).judge(Frame(pixels))


def lamp(colour, seed):
    """A small signal lamp in front of a fixed camera."""
    scene = np.full((120, 160, 3), 110, np.uint8)
    cv2.rectangle(scene, (60, 30), (100, 100), (40, 40, 40), -1)
    cv2.circle(scene, (80, 55), 12, colour, -1)
    return (scene + np.random.default_rng(seed).normal(0, 3, scene.shape)).clip(0, 255).astype(np.uint8)


def lamp_rows(**counts):
    colours = {"red": RED, "green": GREEN, "amber": AMBER}
    asked = {"question": "Which lamp is on?", "choices": list(colours)}
    return [
        {"pixels": lamp(colours[name], seed), "answer": name} | asked
        for name, count in counts.items()
        for seed in range(count)
    ]


def write_records(folder, pictures, answer):
    for number, pixels in enumerate(pictures):
        save(pixels, folder / f"record{number}" / "1.png")
        record = {"format": "insightsee record", "format_version": 1, "question": QUESTION, "kind": "yes_no"}
        (folder / f"record{number}" / "record.json").write_text(
            json.dumps(record | {"images": ["1.png"], "answer": answer})
        )
    return folder


@pytest.mark.downloads
def test_five_days_are_enough_and_the_summary_says_how_little_they_prove(labels_of):
    summary, file = teach(labels_of(bay_rows()))
    assert file
    assert (summary.pictures, summary.groups, summary.guarantee, summary.suspect_labels) == (30, 5, None, [])
    assert {(own.answer, own.labelled, own.wrong) for own in summary.answers} == {("yes", 15, 0), ("no", 15, 0)}
    assert summary.error_bound == pytest.approx(1 - 0.1 ** (1 / 5))


@pytest.mark.downloads
def test_the_same_labels_give_the_same_file(labels_of):
    assert teach(labels_of(bay_rows())).file == teach(labels_of(bay_rows())).file


@pytest.mark.downloads
def test_a_wrong_label_is_named_and_does_not_stop_the_teaching(labels_of):
    rows = bay_rows()
    rows[4]["answer"] = "no"
    summary, file = teach(labels_of(rows))
    assert [(own.row, own.label) for own in summary.suspect_labels] == [("row4", "no")]
    assert classify(file, clear_bay()).answer == "yes"


@pytest.mark.downloads
def test_labels_that_do_not_follow_from_the_pictures_are_refused(labels_of):
    answers = np.random.default_rng(0).permutation(["yes", "no"] * 15)
    summary, file = teach(labels_of([row | {"answer": own} for row, own in zip(bay_rows(), answers, strict=True)]))
    assert (file, "cannot be told apart" in summary.refusal) == (b"", True)


@pytest.mark.parametrize(
    ("rows", "cause", "cure"),
    [
        (bay_rows()[::2], "Only one answer is labelled, 'yes'", "more pictures of 'no'. It has none"),
        (bay_rows(6), "too few labels", "more pictures of 'yes'. It has 3"),
        ([row | {"group": "monday"} for row in bay_rows()], "too few labels", "from another day or place"),
    ],
)
def test_too_few_labels_are_refused_with_what_would_help(labels_of, rows, cause, cure):
    summary, file = teach(labels_of(rows))
    assert (file, cause in summary.refusal, cure in " ".join(summary.label_next)) == (b"", True, True)


@pytest.mark.downloads
@pytest.mark.parametrize("amber", [0, 2])
def test_a_fixed_camera_gives_the_taught_colours_and_no_other(labels_of, amber):
    summary, file = teach(labels_of(lamp_rows(red=12, green=12, amber=amber)))
    found = {colour: classify(file, lamp(colour, seed=99)) for colour in (RED, GREEN, AMBER, BLUE)}
    assert {colour: own.answer for colour, own in found.items() if not own.doubt} == {RED: "red", GREEN: "green"}
    assert "more pictures of 'amber'" in summary.label_next[0]
    assert "near-identical" in summary.warnings[0]


@pytest.mark.downloads
def test_labelled_records_teach_what_was_doubted(labels_of, tmp_path):
    assert classify(teach(labels_of(bay_rows())).file, covered_bay(50)).doubt
    records = write_records(tmp_path / "records", map(covered_bay, range(8)), "no")
    summary, file = teach(labels_of(bay_rows(), records))
    found = [classify(file, covered_bay(seed)) for seed in range(50, 55)]
    assert sum((own.answer, own.doubt) == ("no", "") for own in found) >= 3
    assert (summary.records, sum(own.labelled for own in summary.answers)) == (8, 30)


@pytest.mark.downloads
def test_the_unlabelled_pictures_that_are_doubted_are_suggested(labels_of):
    unlabelled = [{"pixels": pixels, "answer": ""} for pixels in (clear_bay(), covered_bay())]
    summary, _ = teach(labels_of(bay_rows() + unlabelled))
    assert summary.label_next[-1].endswith("1 of 2 unlabelled pictures that it tried. Label these first: row31.")


@pytest.mark.downloads
def test_a_guarantee_needs_enough_groups(labels_of):
    summary, file = teach(labels_of(bay_rows()), max_error=0.1)
    assert (file, "groups" in summary.refusal) == (b"", True)

    labels = labels_of([row | {"group": f"scene {number}", "bag": "monday"} for number, row in enumerate(bay_rows(60))])
    limit = parse_max_false("yes=0.2", [example.item for example in labels.examples])
    summary, file = teach(labels, max_error=0.1, max_false=[limit])
    stored = read_archive(io.BytesIO(file), "taught")[0].guarantee
    assert stored == summary.guarantee
    assert "from one bag, monday" in summary.warnings[-1]
    assert (stored.max_error, stored.observed_error, stored.max_false[0].answer) == (0.1, 0, "yes")
    assert classify(file, occupied_bay()).answer == "no"


@pytest.mark.downloads
def test_no_guarantee_rests_on_records(labels_of, tmp_path):
    clear = write_records(tmp_path / "clear", map(clear_bay, range(0, 30, 2)), "yes")
    occupied = write_records(tmp_path / "occupied", map(occupied_bay, range(1, 30, 2)), "no")
    summary, file = teach(labels_of([{"pixels": clear_bay(), "answer": ""}], clear, occupied), max_error=0.5)
    assert (file, "needs a fair sample" in summary.refusal) == (b"", True)
    assert "give the earlier labels too" in summary.warnings[0]


@pytest.mark.downloads
def test_mirrored_and_shaken_copies_earn_no_guarantee(labels_of):
    rows = [
        {"pixels": row["pixels"][shift : 220 + shift, shift : 300 + shift][:, ::way], "answer": row["answer"]}
        for row in bay_rows(10)
        for shift, way in ((0, 1), (9, -1), (18, 1))
    ]
    summary, file = teach(labels_of(rows), max_error=0.15)
    assert (summary.groups, file, "too little data" in summary.refusal) == (10, b"", True)
