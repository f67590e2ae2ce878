import cv2
import numpy as np
import pytest
from skimage import data

from insightsee_ros import Frame
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from support.classifiers import clear_bay, covered_bay, occupied_bay, write_classifier
from support.rooms import smoky

pytestmark = pytest.mark.downloads


@pytest.fixture
def classify(tmp_path):
    classifier = TaughtFile(write_classifier(tmp_path / "bay.classifier"))
    return lambda pixels: classifier.judge(Frame(pixels))


def with_patch(pixels, colour, *, top, left, height, width):
    pixels[top : top + height, left : left + width] = colour
    return pixels


@pytest.mark.parametrize(("draw", "answer"), [(clear_bay, "yes"), (occupied_bay, "no")])
def test_new_pictures_of_the_taught_scene_are_answered(classify, draw, answer):
    found = [classify(draw(seed, light=0.95)) for seed in range(100, 110)]
    assert {own.answer for own in found} == {answer}
    assert sum(not own.doubt for own in found) >= 8
    assert sum(found[0].probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "pixels",
    [
        pytest.param(covered_bay(), id="a tarpaulin"),
        pytest.param(with_patch(clear_bay(), 135, top=0, left=0, height=240, width=256), id="a cover like the floor"),
        pytest.param(cv2.GaussianBlur(clear_bay(), (0, 0), 20), id="a fogged lens"),
        pytest.param(data.coffee(), id="another scene"),
        pytest.param(np.ascontiguousarray(np.rot90(clear_bay())), id="a camera that has turned"),
        pytest.param(with_patch(clear_bay(), 30, top=110, left=130, height=60, width=60), id="a new dark object"),
        pytest.param(with_patch(clear_bay(), (200, 30, 30), top=130, left=150, height=20, width=20), id="a red spot"),
    ],
)
def test_a_picture_unlike_the_taught_ones_is_doubted(classify, pixels):
    assert classify(pixels).doubt.startswith("The picture ")


@pytest.mark.parametrize(
    ("colour", "height", "width"),
    [((110, 110, 110), 40, 10), ((160, 160, 155), 36, 9), ((105, 105, 100), 20, 20), ((30, 30, 30), 16, 16)],
    ids=["a person in grey", "a person nearly like the floor", "a grey box", "a small dark box"],
)
def test_an_obstacle_of_modest_size_is_doubted_and_boxed(classify, colour, height, width):
    found = classify(with_patch(clear_bay(), colour, top=140, left=150, height=height, width=width))
    assert found.doubt
    left, top, right, bottom = found.boxes[0]
    assert (120 < 320 * left < 155 < 320 * right < 200, 110 < 240 * top < 150 < 240 * bottom < 210) == (True, True)


@pytest.mark.parametrize("share", [0.3, 0.5, 0.8])
def test_haze_and_smoke_are_doubted(classify, share):
    assert classify(smoky(clear_bay(), share)).doubt
