"""Teaching several questions into a folder. What is learned does not matter here, so one file stands for all."""

import io
import zipfile

import pytest

from insightsee_ros import Settings
from insightsee_ros.answerers.taught.file import read_archive
from insightsee_ros.answerers.taught.questions import Classifiers
from insightsee_ros.answerers.taught.taught_file import TaughtFile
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


def test_normal_is_not_for_a_question_whose_labels_or_expect_have_the_other_answer(teach):
    settings = Settings(question_names=["clear"], questions={"clear": {"question": "Is it clear?", "expect": "yes"}})
    answers = {DOOR: ["no"] * 6 + ["yes"], FLOOR: ["", "no"], "clear": [""]}
    door, floor, clear = teach(answers, normal="no", settings=settings).values()
    assert (door.learner, floor.learner, floor.warnings) == ("classifier", "unusual", [])
    assert "No row has a label" in clear.refusal
    assert all("--normal is not used" in own.warnings[-1] for own in (door, clear))


@pytest.mark.parametrize("flag", ["", "yes"])
def test_a_question_keeps_its_file_and_its_normal_answer_and_then_needs_labels(tmp_path, teach, flag):
    [name] = teach({FLOOR: [""]}, normal="no")
    (tmp_path / "taught" / name).rename(tmp_path / "taught" / "mine")
    settings = Settings(question_names=["floor"], questions={"floor": {"question": FLOOR}})
    floor = teach({FLOOR: ["no", "no", ""], DOOR: ["yes"]}, normal=flag, settings=settings)["mine"]
    assert (floor.learner, floor.pictures) == ("unusual", 2)
    assert TaughtFile(tmp_path / "taught" / "mine").description.normal == "no"


def test_a_station_that_is_missing_does_not_stop_the_others(teach):
    settings = Settings(question_names=["floor"], questions={"floor": {"question": FLOOR, "station": "gone.png"}})
    floor, door = teach({FLOOR: ["yes", "no"], DOOR: ["yes", "no"]}, settings=settings).values()
    assert ("gone.png does not exist" in floor.refusal, door.refusal) == (True, "")


def test_a_named_question_takes_its_choices_from_labels_that_recur(tmp_path, teach):
    settings = Settings(question_names=["lamp"], questions={"lamp": {"question": "Which light is on?"}})
    teach({"lamp": ["red", "green"] * 5 + ["Red"]}, settings=settings)
    assert TaughtFile(tmp_path / "taught" / "lamp.classifier").answers == ("green", "red")


def test_only_the_description_of_an_earlier_file_is_read_and_only_once(tmp_path, teach, monkeypatch):
    [name] = teach({FLOOR: ["yes", "no"]})
    reads, read = [], zipfile.ZipFile.read
    monkeypatch.setattr(
        zipfile.ZipFile, "read", lambda own, entry: reads.append((own.filename, entry)) or read(own, entry)
    )
    monkeypatch.chdir(tmp_path)
    teach({DOOR: ["yes", "no"]}, settings=Settings(classifiers=["taught/"]))
    assert [entry for file, entry in reads if str(file).endswith(name)] == ["classifier.json"]


def test_rows_that_the_dataset_left_out_are_counted_once_for_all_questions(teach, caplog):
    taught = teach({FLOOR: ["yes", "no", "cannot tell"], DOOR: ["yes", "no", "", "cannot tell"]})
    assert caplog.text.count("Rows left out, of all questions together: 2 (cannot tell).") == 1
    assert [own.left_out for own in taught.values()] == [{}, {"without a label": 1}]


def test_a_folder_without_taught_files_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="holds no file from `insightsee teach`"):
        Classifiers(Settings(classifiers=[str(tmp_path)]))
