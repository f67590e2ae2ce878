"""Cuts a picture into a grid of patches, and describes each of them."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.answerers.taught.learned import Floats, Mask
from insightsee_ros.cameras.transforms import resized
from insightsee_ros.core import Frame
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.networks.dinov2 import PATCH, WIDTH

Grid = tuple[int, int]
"""The numbers of rows and of columns."""

COLOURS = 2
FEATURES = WIDTH + COLOURS

_DIM = 20  # of 255. The colour of anything darker is mostly noise.
_FEWEST_PATCHES, _FEWEST_A_SIDE = 64, 4
_SMALLEST_PATCH = 12  # in the frame's pixels. Enlarging a picture further shows nothing new.
_VISIBLE_SHARE = 0.95
_DARKEST_SHARE = 0.02
_DETAIL_SIZE = 4  # pixels


class Light(NamedTuple):
    """The feature extractor pays little attention to haze and darkness, so they are measured in the pixels."""

    brightness: float
    contrast: float
    """How far the darkest parts lie below the mean, as a share of it. Haze lowers this, and exposure does not."""
    detail: float
    """How far a pixel lies from those around it on average, as the same share."""


class Patches(NamedTuple):
    features: NDArray[np.float16]
    """(row, column, FEATURES): the feature extractor's, and then the colour, to which it pays little attention."""
    visible: Mask
    light: Light


def grid_for(width: float, height: float, most: int) -> Grid:
    """A grid of at most `most` patches that are about square."""
    count = min(most, max(_FEWEST_PATCHES, round(width * height / _SMALLEST_PATCH**2)))
    short = max(_FEWEST_A_SIDE, round((count * min(width, height) / max(width, height)) ** 0.5))
    return (short, count // short) if width >= height else (count // short, short)


def fitted(frame: Frame, grid: Grid) -> Frame:
    """The frame, stretched to the size at which the feature extractor gives this grid."""
    width, height = grid[1] * PATCH, grid[0] * PATCH
    visible = None if frame.visible is None else _visible_shares(frame.visible, width, height) > 0.5
    return replace(frame, pixels=resized(frame, width, height), visible=visible)


def no_larger_than(frame: Frame, most: int) -> Frame:
    """The frame without the detail that `most` patches cannot show."""
    is_small = frame.width * frame.height <= most * PATCH**2
    return frame if is_small else fitted(frame, grid_for(frame.width, frame.height, most))


def patches_of(frame: Frame, features: NDArray[np.float16] | None = None) -> Patches:
    """`frame` must be `fitted`. Without `features`, this runs the feature extractor."""
    seen = np.ones((frame.height, frame.width), bool) if frame.visible is None else frame.visible
    features = DINOV2.get().patch_features(frame.pixels) if features is None else features
    return Patches(
        features=np.concatenate([features, _colours(frame)], axis=2),
        visible=_visible_shares(seen, frame.width // PATCH, frame.height // PATCH) >= _VISIBLE_SHARE,
        light=_light(frame, seen if seen.any() else ~seen),
    )


def _colours(frame: Frame) -> NDArray[np.float16]:
    """Red against green, and yellow against blue, as shares of the patch's brightness."""
    size = frame.width // PATCH, frame.height // PATCH
    means = cv2.resize(frame.pixels.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    red, green, blue = np.moveaxis(np.asarray(means, np.float32), 2, 0)
    opposed = np.dstack([red - green, (red + green) / 2 - blue])
    return np.asarray(opposed / ((red + green + blue) / 3 + _DIM)[..., None], np.float16)


def _light(frame: Frame, seen: Mask) -> Light:
    grey = np.asarray(cv2.blur(frame.pixels.mean(axis=2, dtype=np.float32), (3, 3)), np.float32)
    mean, darkest = max(float(grey[seen].mean()), 1.0), float(np.quantile(grey[seen], _DARKEST_SHARE))
    detail = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), _DETAIL_SIZE))[seen].mean()
    return Light(mean, 1 - darkest / mean, float(detail) / mean)


def _visible_shares(visible: Mask, width: int, height: int) -> Floats:
    return np.asarray(cv2.resize(visible.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA), np.float32)
