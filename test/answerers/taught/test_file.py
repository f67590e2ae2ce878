import io
import json
import tracemalloc
import zipfile

import numpy as np
import pytest

from insightsee_ros import SettingsError
from insightsee_ros.answerers.taught.file import is_classifier, read_archive, to_bytes
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from support.classifiers import write_classifier

pytestmark = pytest.mark.downloads


@pytest.fixture
def file(tmp_path):
    return write_classifier(tmp_path / "bay.classifier")


def entries(file):
    with zipfile.ZipFile(file) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def replace_entry(file, name, content):
    changed = entries(file) | {name: content}
    with zipfile.ZipFile(file, "w") as archive:
        for own, data in changed.items():
            archive.writestr(own, data)


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def refusal(file):
    with pytest.raises(SettingsError) as error:
        TaughtFile(file)
    assert str(file) in str(error.value)
    assert "insightsee teach" in str(error.value)
    return str(error.value)


def test_a_file_is_written_again_byte_for_byte(file):
    assert to_bytes(*read_archive(io.BytesIO(file.read_bytes()), file)) == file.read_bytes()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 3}, "has format version 3"),
        ({"learner": "oracle"}, "the learner 'oracle'"),
        ({"encoder": "another/encoder"}, "the encoder 'another/encoder'"),
        ({"format": "insightsee calibration"}, "is not a classifier"),
        ({"answers": ["yes", "no", "maybe"]}, "do not fit together"),
        ({"thresholds": {}}, "is damaged"),
    ],
)
def test_a_description_that_cannot_be_used_is_refused(file, change, cause):
    replace_entry(file, "classifier.json", json.dumps(json.loads(entries(file)["classifier.json"]) | change))
    assert cause in refusal(file)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[: len(data) // 2], lambda data: data[:9000] + b"\xff" * 9 + data[9009:]],
    ids=["empty", "cut off", "changed bytes"],
)
def test_a_damaged_file_is_refused(file, damage):
    file.write_bytes(damage(file.read_bytes()))
    assert "is damaged" in refusal(file)


@pytest.mark.parametrize(
    "array", [np.array([{}], object), np.zeros(3), np.array(["a"])], ids=["pickle", "shape", "text"]
)
@pytest.mark.parametrize("name", ["answer_weights", "examples", "example_answers", "usual_colours"])
def test_only_arrays_of_numbers_in_the_right_shape_are_read(file, name, array):
    replace_entry(file, f"{name}.npy", npy(array))
    assert "is damaged" in refusal(file)


@pytest.mark.parametrize("is_archive", [False, True])
def test_a_large_file_of_another_sort_is_refused_without_being_read(tmp_path, is_archive):
    with (bag := tmp_path / "monday.mcap").open("wb") as file:
        file.truncate(200_000_000)
    if is_archive:
        with zipfile.ZipFile(bag, "a") as archive:
            archive.writestr("notes.txt", "mine")
    tracemalloc.start()
    try:
        assert "is not a classifier" in refusal(bag)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_a_missing_file_is_refused(tmp_path):
    assert "No such file" in refusal(tmp_path / "gone.classifier")


def test_our_file_is_known_even_when_it_was_cut_off(file, tmp_path):
    file.write_bytes(file.read_bytes()[:500])
    with zipfile.ZipFile(other := tmp_path / "photos.zip", "w") as archive:
        archive.writestr("notes.txt", "mine")
    assert (is_classifier(file), is_classifier(other)) == (True, False)
