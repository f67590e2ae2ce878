"""Which rows `teach --normal` reads, and what it takes them for."""

import pytest

from insightsee_ros import Settings
from insightsee_ros.core import InputError
from support.classifiers import clear_bay, save, write_labels
from support.labels import read_labels


def saved(folder, *names):
    for seed, name in enumerate(names):
        save(clear_bay(seed), folder / name)
    return folder


def read(*paths, settings=None, **options):
    return read_labels(paths, settings or Settings(), **{"normal": "no"} | options)


def rows(labels):
    return sorted((own.item.id, own.item.reference, own.item.group) for own in labels.examples)


@pytest.mark.parametrize(
    ("normal", "question"), [("no", "Is anything unusual here?"), ("yes", "Is everything as usual?")]
)
def test_a_plain_folder_needs_neither_labels_nor_a_question(tmp_path, normal, question):
    labels = read(saved(tmp_path, "a.png", "monday/b.PNG"), normal=normal)
    assert (labels.learner, labels.question, labels.answers) == ("unusual", question, ("yes", "no"))
    assert rows(labels) == [("a.png", normal, ""), ("monday/b.PNG", normal, "monday")]


def test_single_pictures_can_be_named_and_any_wording_is_yes_or_no(tmp_path):
    labels = read(*sorted(saved(tmp_path, "a.png", "b.png").iterdir()), question="Anything odd")
    assert (labels.kind, [own.item.reference for own in labels.examples]) == ("yes_no", ["no", "no"])


def test_rows_of_the_other_answer_stay_what_they_are(tmp_path):
    sheet = [{"pixels": clear_bay(seed), "answer": answer} for seed, answer in enumerate(["", "No", "YES"])]
    assert [row[1] for row in rows(read(write_labels(tmp_path / "a.jsonl", sheet)))] == ["no", "no", "yes"]
    folders = read(saved(tmp_path / "b", "no/a.png", "yes/b.png"), question="Is anything wrong?")
    assert rows(folders) == [("a.png", "no", ""), ("b.png", "yes", "")]


@pytest.mark.parametrize("name", ["bad", "Defects", "test/anomalous", "not_ok"])
def test_a_subfolder_of_changes_is_never_taken_for_normal(tmp_path, name):
    with pytest.raises(InputError, match="does not seem to hold normal pictures"):
        read(saved(tmp_path, "good/a.png", f"{name}/b.png"))


def test_a_question_with_choices_is_refused(tmp_path):
    sheet = write_labels(tmp_path / "a.jsonl", [{"pixels": clear_bay(), "choices": ["red", "green"], "answer": "red"}])
    with pytest.raises(InputError, match="--normal is for a question whose answers are yes and no"):
        read(sheet)


def test_plain_pictures_belong_to_the_only_named_question_or_must_be_given_one(tmp_path):
    questions = {name: {"question": f"Is the {name} untidy?"} for name in ("floor", "shelf")}
    one = Settings(question_names=["floor"], questions={"floor": questions["floor"]})
    assert read(saved(tmp_path, "a.png"), settings=one).name == "floor"
    with pytest.raises(InputError, match=r"--question: .*floor.*shelf"):
        read(tmp_path, settings=Settings(question_names=list(questions), questions=questions))
