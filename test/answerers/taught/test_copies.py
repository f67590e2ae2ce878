import cv2
import numpy as np
import pytest

from insightsee_ros.answerers.taught.copies import fingerprint, is_copy
from support.classifiers import clear_bay, occupied_bay


def still_view(seed):
    """The frames of this camera differ by nothing but noise."""
    view = cv2.resize(np.random.default_rng(0).integers(40, 200, (12, 16, 3), np.uint8), (320, 240))
    return (view + np.random.default_rng(seed).normal(0, 3, view.shape)).clip(0, 255).astype(np.uint8)


def as_jpeg(pixels):
    return cv2.imdecode(cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 1)[..., ::-1]


def smaller(pixels):
    return cv2.resize(pixels, (160, 120), interpolation=cv2.INTER_AREA)


def stretched(pixels):
    return as_jpeg(cv2.resize(pixels, (640, 640)))


@pytest.mark.parametrize("draw", [still_view, clear_bay, occupied_bay])
@pytest.mark.parametrize("change", [np.copy, as_jpeg, smaller, stretched])
def test_copies_are_recognised_and_new_frames_of_the_same_view_are_not(draw, change):
    taught = np.array([fingerprint(draw(seed)) for seed in range(1, 11)])
    assert [is_copy(fingerprint(change(draw(seed))), taught) for seed in range(6, 16)] == [True] * 5 + [False] * 5


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3)])
def test_a_flat_picture_is_a_copy_only_of_its_own_shade(shape):
    taught = np.array([fingerprint(np.full(shape, shade, np.uint8)) for shade in (0, 128, 200)])
    assert [is_copy(fingerprint(np.full(shape, shade, np.uint8)), taught) for shade in (128, 90)] == [True, False]


def test_a_small_change_to_a_taught_picture_is_no_copy_where_every_cell_counts():
    taught = np.array([fingerprint(clear_bay(seed)) for seed in range(5)])
    changed = clear_bay(0)
    changed[100:112, 100:112] = 60
    assert is_copy(fingerprint(changed), taught)
    assert not is_copy(fingerprint(changed), taught, in_every_cell=True)
    assert is_copy(fingerprint(clear_bay(0)), taught, in_every_cell=True)
