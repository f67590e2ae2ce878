"""Cuts a picture into a grid of patches, and describes each of them."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.transforms import resized
from insightsee_ros.core import Frame
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.networks.dinov2 import PATCH

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
Grid = tuple[int, int]
"""The numbers of rows and of columns."""

_FEWEST_PATCHES, _FEWEST_A_SIDE = 64, 4
_SMALLEST_PATCH = 12  # in the frame's pixels. Enlarging a picture further shows nothing new.
_VISIBLE_SHARE = 0.95
_DARKEST_SHARE = 0.02


class Patches(NamedTuple):
    features: NDArray[np.float16]
    """(row, column, feature)"""
    visible: Mask
    brightness: float
    contrast: float
    """How far the darkest parts lie below the mean, as a share of it. Haze lowers this, and exposure does not."""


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
    grey = cv2.blur(frame.pixels.mean(axis=2, dtype=np.float32), (3, 3))[seen if seen.any() else ~seen]
    brightness = max(float(grey.mean()), 1.0)
    return Patches(
        features=DINOV2.get().patch_features(frame.pixels) if features is None else features,
        visible=_visible_shares(seen, frame.width // PATCH, frame.height // PATCH) >= _VISIBLE_SHARE,
        brightness=brightness,
        contrast=1 - float(np.quantile(grey, _DARKEST_SHARE)) / brightness,
    )


def _visible_shares(visible: Mask, width: int, height: int) -> Floats:
    return np.asarray(cv2.resize(visible.astype(np.float32), (width, height), interpolation=cv2.INTER_AREA), np.float32)
