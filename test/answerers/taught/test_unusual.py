"""What a file from `teach --normal` says about new pictures. These tests run the real network."""

import io
from dataclasses import astuple

import cv2
import numpy as np
import pytest

from insightsee_ros import Frame, Question, Roi, SettingsError, Status
from insightsee_ros.answerers.taught.file import read_archive, to_bytes
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from support.classifiers import write_labels
from support.evaluating import run  # noqa: F401
from support.rooms import HEIGHT, QUESTION, THINGS, WIDTH, room, smoky, taught_room

pytestmark = pytest.mark.downloads

BOX = (70, 96, 16, 16)


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "room.classifier").write_bytes(taught_room().file)
    return path


@pytest.fixture
def judge(file):
    return lambda pixels, **more: TaughtFile(file).judge(Frame(pixels, **more))


def is_tight(found, true):
    """Whether the first box holds the middle of the second, and reaches less than a patch beyond it."""
    (x, y, width, height), (left, top, across, down) = found, true
    holds = x <= left + across / 2 <= x + width and y <= top + down / 2 <= y + height
    return holds and max(left - x, top - y, x + width - left - across, y + height - top - down) < 12


@pytest.mark.parametrize(
    "pixels",
    [
        pytest.param(room(), id="new noise"),
        pytest.param(room(light=0.75), id="darker"),
        pytest.param(room(light=1.2), id="brighter"),
        pytest.param(room(shift=(1.5, -1)), id="a tremble"),
        pytest.param(cv2.resize(room(), (960, 720)), id="a larger frame"),
    ],
)
def test_the_same_scene_passes_although_the_taught_pictures_were_near_identical(judge, pixels):
    found = judge(pixels)
    assert (found.answer, found.doubt, found.boxes) == ("no", "", ())


@pytest.mark.parametrize(
    ("things", "places"),
    [
        pytest.param({"new": (BOX, (100, 100, 100))}, [BOX], id="a grey box appeared"),
        pytest.param({"new": ((70, 96, 6, 6), (30, 60, 200))}, [(70, 96, 6, 6)], id="a small thing appeared"),
        pytest.param({"extinguisher": None}, [THINGS["extinguisher"][0]], id="a thing is missing"),
        pytest.param({"switch": None}, [THINGS["switch"][0]], id="a small grey thing is missing"),
        pytest.param({"lamp": (THINGS["lamp"][0], (220, 90, 50))}, [THINGS["lamp"][0]], id="only a colour changed"),
        pytest.param(
            {"crate": ((60, 104, 26, 22), THINGS["crate"][1])}, [THINGS["crate"][0], (60, 104, 26, 22)], id="moved"
        ),
    ],
)
def test_each_change_gets_a_tight_box(judge, things, places):
    found = judge(room(**things))
    boxes = [(a * WIDTH, b * HEIGHT, (c - a) * WIDTH, (d - b) * HEIGHT) for a, b, c, d in found.boxes]
    assert (found.answer, found.doubt, len(boxes)) == ("yes", "", len(places)), (found, boxes)
    assert all(any(is_tight(box, place) for box in boxes) for place in places), boxes


@pytest.mark.parametrize(
    "pixels",
    [
        pytest.param(room(light=0.2), id="dark"),
        pytest.param(smoky(room(), 0.3), id="haze"),
        pytest.param(smoky(room(), 0.8), id="smoke"),
        pytest.param(np.full((HEIGHT, WIDTH, 3), 130, np.uint8), id="covered"),
        pytest.param(cv2.GaussianBlur(room(), (0, 0), 4), id="fogged"),
        pytest.param(room()[:, :100], id="another shape"),
    ],
)
def test_a_view_that_cannot_be_seen_is_never_normal(judge, pixels):
    found = judge(pixels)
    assert found.doubt or found.answer == "yes"


def test_what_is_out_of_view_is_not_flagged_and_too_little_in_view_is_unsure(judge):
    pixels, columns = room(new=((172, 96, 16, 16), (30, 60, 200))), np.indices((HEIGHT, WIDTH))[1]
    assert judge(pixels).answer == "yes"
    assert judge(pixels, visible=columns < 166)[:2] == ("no", "")
    assert "can be compared" in judge(room(), visible=columns < 60).doubt


@pytest.mark.parametrize(("share", "status"), [(0.1, Status.ANSWERED), (0.25, Status.UNSURE)])
def test_a_decision_says_what_was_not_seen_and_is_unsure_if_that_is_much(make_engine, file, share, status):
    frame = Frame(room(), visible=np.indices((HEIGHT, WIDTH))[1] >= share * WIDTH)
    decision = make_engine(classifiers=[str(file)], strategy="taught").ask(Question(QUESTION, image=frame))
    assert (decision.status, decision.best_guess) == (status, "no")
    assert f"{share:.0%} of the station's view was not seen" in decision.message


def test_the_boxes_are_in_the_pixels_of_the_whole_picture(make_engine, file, run, tmp_path):  # noqa: F811
    pixels, roi = np.pad(room(new=(BOX, (30, 60, 200))), ((20, 0), (100, 0), (0, 0))), [100, 20, WIDTH, HEIGHT]
    settings = {"classifiers": [str(file)], "strategy": "taught"}
    decision = make_engine(**settings).ask(Question(QUESTION, image=Frame(pixels), rois=(Roi(*roi),)))
    [region] = decision.regions
    assert (decision.status, decision.answer, region.label) == (Status.ANSWERED, "yes", "unusual")
    assert is_tight(astuple(region.roi), (170, 116, 16, 16))
    rows = [{"pixels": pixels, "question": QUESTION, "answer": "yes", "rois": roi}]
    assert run(write_labels(tmp_path / "test.jsonl", rows), settings).lines[-1]["regions"] == [[*astuple(region.roi)]]


@pytest.mark.parametrize("name", ["centre", "whitening", "codes", "scales"])
def test_a_bank_of_the_wrong_shape_is_refused(file, name):
    description, arrays = read_archive(io.BytesIO(file.read_bytes()), file)
    file.write_bytes(to_bytes(description, arrays | {name: arrays[name][1:]}))
    with pytest.raises(SettingsError, match="is damaged"):
        TaughtFile(file)
