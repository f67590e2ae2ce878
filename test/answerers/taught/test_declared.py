import json
import zipfile

import pytest

from insightsee_ros import Roi, SettingsError
from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from insightsee_ros.confidence.file import Calibration, Curve, Fit
from insightsee_ros.settings.validation import nest
from support.cameras import Cameras
from support.classifiers import SIDEWAYS, taught_settings, write_classifier

pytestmark = pytest.mark.downloads


@pytest.fixture
def file(tmp_path):
    return write_classifier(tmp_path / "bay.classifier")


@pytest.fixture
def start(make_engine, file):
    def make(changes=None, *, sources=Cameras().sources):  # noqa: B008 - no frame is ever sent
        return make_engine(sources=sources, **nest(taught_settings(file) | (changes or {})))

    return make


@pytest.mark.parametrize("damage", [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: b"text"])
def test_a_damaged_file_stops_the_start(start, file, damage):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(SettingsError, match=r"bay\.classifier is damaged.*Copy it again"):
        start()


def test_a_missing_file_stops_the_start(start, file):
    file.unlink()
    with pytest.raises(SettingsError, match=r"bay\.classifier cannot be read: No such file"):
        start()


def test_a_newer_file_stops_the_start(start, file):
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("classifier.json", json.dumps({"format": "insightsee classifier", "format_version": 3}))
    with pytest.raises(SettingsError, match=r"format version 3.*Upgrade insightsee"):
        start()


def test_two_classifiers_for_one_question_stop_the_start(start, file, tmp_path):
    other = write_classifier(tmp_path / "other.classifier", question="is the bay clear")
    with pytest.raises(SettingsError, match=r"bay\.classifier and .*other\.classifier, and both answer.*Keep one"):
        start({"classifiers": [str(file), str(other)]})


@pytest.mark.parametrize("options", [{}, {"sources": {}}], ids=["node", "pictures"])
@pytest.mark.parametrize(
    ("setup", "changes", "cause"),
    [
        ({"rotation": 0}, SIDEWAYS, "rotation 0, but the camera front has rotation 90"),
        ({"rotation": 90}, {}, "rotation 90, but the camera default has rotation 0"),
        ({"rendering": ""}, {"content": "thermal"}, "ordinary pictures, but the camera default has content thermal"),
        ({"rendering": RENDERINGS["depth"]}, {"content": "light"}, "depth pictures, but .* has content light"),
        ({"roi": Roi()}, SIDEWAYS, r"the whole frame, but the question is about the region \[20, 30, 240, 320\]"),
    ],
)
def test_a_classifier_of_another_setup_stops_the_start(start, file, options, setup, changes, cause):
    write_classifier(file, setup=setup)
    with pytest.raises(SettingsError, match=rf"questions\.bay: .*{cause}.*`insightsee teach` again"):
        start(changes, **options)


def test_a_question_that_is_not_named_is_checked_against_the_only_camera(make_engine, file):
    write_classifier(file, setup={"rotation": 0})
    with pytest.raises(SettingsError, match="the camera default has rotation 180"):
        make_engine(sources=Cameras().sources, classifiers=[str(file)], strategy="taught", rotation=180)


def test_a_calibration_that_only_a_classifier_would_get_is_reported_as_unused(start, tmp_path, caplog):
    fit = Fit(strategy="direct", model="scripted", config_id="0" * 16, rows=9, groups=9, curve=Curve(slope=0.5))
    (tmp_path / "fit.json").write_text(Calibration(fits=(fit,)).to_json())
    start({"questions.bay.calibration": str(tmp_path / "fit.json")})
    assert "questions.bay: calibration is not used" in caplog.text


def test_other_choices_stop_the_start(start):
    with pytest.raises(SettingsError, match="answers yes or no, but the question has the answers free or taken"):
        start({"questions.bay.choices": ["free", "taken"]})


@pytest.mark.parametrize(
    ("changes", "warning"),
    [
        ({"questions.bay.strategy": "direct"}, "is used only by a request that asks for the strategy taught"),
        ({"questions.bay.question": "Is the bay free?"}, "no classifier answers 'Is the bay free?'"),
        (SIDEWAYS, "with rotation 90 and a region, but it was taught on pictures as they were"),
    ],
)
def test_a_likely_mistake_gets_a_warning(start, caplog, changes, warning):
    start()
    assert not caplog.text
    start(changes)
    assert warning in caplog.text
