"""Teaching several questions into a folder. What is learned does not matter here, so one file stands for all."""

import io

import pytest

from insightsee_ros import Settings
from insightsee_ros.answerers.taught.file import read_archive
from insightsee_ros.answerers.taught.questions import Classifiers
from insightsee_ros.core import SettingsError
from insightsee_ros.teaching.earlier import Earlier
from insightsee_ros.teaching.files import Teacher
from insightsee_ros.teaching.questions import open_questions
from insightsee_ros.teaching.summary import Summary, Taught
from support.classifiers import clear_bay, write_labels
from support.processes import ROOT

DOOR, FLOOR = "Is the door open?", "Is anything out of place?"


def stored(labels):
    file = ROOT / "test" / "releases" / "0.2.0" / "bay.classifier"
    description, arrays = read_archive(io.BytesIO(file.read_bytes()), file)
    content = labels.file(type(description), arrays, groups=1, thresholds=description.thresholds, learner="classifier")
    return Taught(Summary.of(labels, groups=1), content)


@pytest.fixture
def teach(tmp_path):
    def into_folder(answers, *, normal="", settings=None):
        rows = [{"question": text, "answer": answer} for text, own in answers.items() for answer in own]
        sheet = write_labels(tmp_path / "a.jsonl", [row | {"pixels": clear_bay(n)} for n, row in enumerate(rows)])
        (folder := tmp_path / "taught").mkdir(exist_ok=True)
        teacher = Teacher(settings or Settings(), Earlier(folder, [sheet]), stored)
        with open_questions([sheet], teacher.settings, normal=normal) as questions:
            return {own.file.name: own.summary for own in teacher.into_folder(questions, folder, normal)}

    return into_folder


def test_each_question_gets_a_file_and_the_folder_can_be_loaded(tmp_path, teach):
    settings = Settings(question_names=["left", "right"], questions={n: {"question": DOOR} for n in ("left", "right")})
    answers = {"left": ["yes", "no"], "right": ["yes", "no"], "Is bay 1/2 wet?": ["yes", "no"]}
    assert list(teach(answers, settings=settings)) == [
        "left.classifier",
        "right.classifier",
        "is-bay-1-2-wet.classifier",
    ]
    teach(answers | {"left": ["yes", "no", "no"]}, settings=settings)
    (tmp_path / "taught" / "notes.txt").write_text("mine")
    assert (tmp_path / "taught" / "left.classifier.1").exists()
    loaded = Classifiers(
        settings.changed({"classifiers": [f"{tmp_path}/taught/", f"{tmp_path}/taught/left.classifier"]})
    )
    assert sorted(own.name for own in loaded.all) == ["", "left", "right"]


def test_a_question_that_cannot_be_taught_does_not_stop_the_others(tmp_path, teach):
    taught = teach({"What does the sign say?": ["exit"], FLOOR: [""], DOOR: ["yes", "no"]})
    assert [own.refusal[:20] for own in taught.values()] == ["row0 is a question o", "No row has a label. ", ""]
    assert [file.name for file in (tmp_path / "taught").iterdir()] == ["is-the-door-open.classifier"]


def test_normal_is_only_for_the_questions_that_lack_the_other_answer(teach):
    door, floor = teach({DOOR: ["yes", "no"] * 5, FLOOR: ["", "no", "no", "yes"]}, normal="no").values()
    assert (door.learner, floor.learner) == ("classifier", "unusual")
    assert "--normal was not used" in door.warnings[-1]


def test_a_question_is_taught_again_as_it_was_and_into_the_file_that_has_it(tmp_path, teach):
    [name] = teach({FLOOR: [""]}, normal="no")
    (tmp_path / "taught" / name).rename(tmp_path / "taught" / "floor")
    assert {name: own.learner for name, own in teach({FLOOR: ["no", "no"]}).items()} == {"floor": "unusual"}


def test_a_folder_without_taught_files_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="holds no file from `insightsee teach`"):
        Classifiers(Settings(classifiers=[str(tmp_path)]))
