import numpy as np
import pytest

from insightsee_ros import Settings
from insightsee_ros.core import InputError, Roi
from support.classifiers import QUESTION, bay_rows, clear_bay, save, write_labels
from support.labels import read_labels


def test_rows_that_teach_nothing_are_left_out_and_counted(labels_of):
    rows = bay_rows(6)
    rows += [rows[0], rows[1] | {"answer": "yes"}]
    rows += [{"pixels": clear_bay(50), "answer": ""}, {"pixels": clear_bay(51), "answer": "cannot tell"}]
    labels = labels_of(rows)
    assert [example.item.id for example in labels.examples] == ["row0", "row2", "row3", "row4", "row5"]
    assert [[example.item.id for example in same] for same in labels.contradictions] == [["row1", "row7"]]
    assert [example.item.id for example in labels.unlabelled] == ["row8"]
    assert sorted(labels.left_out.values()) == [1, 1, 1]


def test_one_of_several_questions_must_be_chosen(labels_of):
    rows = [*bay_rows(4), {"pixels": clear_bay(), "question": "Is it day?", "answer": "yes"}]
    with pytest.raises(InputError, match=r"2 questions.*--question: 'Is the bay clear\?' \(4 rows\), 'Is it day"):
        labels_of(rows)
    labels = labels_of(rows, question="is the BAY clear")
    assert (labels.question, len(labels.examples)) == (QUESTION, 4)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([{"answer": ""}] * 2, "No row has a label"),
        ([{"question": "How many are there?", "answer": "2"}] * 2, "kind count.*only yes_no, choice and a gauge"),
        ([{"choices": ["a", "b"], "answer": "a"}, {"choices": ["a", "c"], "answer": "a"}], "the same choices"),
        ([{"image": None, "images": ["labels-0.png", "labels-1.png"]}, {}], "row0 has 2 pictures"),
    ],
)
def test_labels_that_cannot_be_taught_are_refused(labels_of, changes, cause):
    with pytest.raises(InputError, match=cause):
        labels_of([row | change for row, change in zip(bay_rows(2), changes, strict=True)])


def test_only_the_region_is_taught_and_the_file_remembers_it(labels_of):
    pixels = np.zeros((240, 320, 3), np.uint8)
    pixels[20:80, 100:180] = (200, 10, 10)
    labels = labels_of([{"pixels": pixels, "answer": "yes", "rois": [100, 20, 80, 60]}])
    assert labels.setup.roi == Roi(100, 20, 80, 60)
    assert (labels.examples[0].pixels == (200, 10, 10)).all()


def test_a_folder_of_pictures_joins_a_table_that_has_more_choices(tmp_path):
    asked = {"question": "What is there?", "choices": ["Pallet", "Cart", "Nothing"], "answer": "Cart"}
    table = write_labels(tmp_path / "first.jsonl", [{"pixels": clear_bay(1)} | asked])
    save(clear_bay(2), tmp_path / "more" / "pallet" / "1.png")
    save(clear_bay(3), tmp_path / "more" / "nothing" / "1.png")
    labels = read_labels([table, tmp_path / "more"], Settings(), question="What is there?")
    assert labels.answers == ("Pallet", "Cart", "Nothing")
    assert [example.item.reference for example in labels.examples] == ["Cart", "Nothing", "Pallet"]
