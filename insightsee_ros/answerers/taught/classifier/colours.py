"""Finds colours that a classifier was never taught.

The feature extractor pays little attention to colour. Without this check, a blue lamp would pass as a taught red one.
"""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.core import Pixels

HUES = 24
"""The colour circle is cut into this many sectors. The first begins at red."""

_VIVID, _FAINT = 60, 30  # a pixel's brightest channel minus its darkest one
_ALLOWANCE = 2


def vivid_shares(pictures: Iterable[Pixels]) -> NDArray[np.float32]:
    """For each picture and hue, the share of the pixels that clearly have that hue."""
    return np.array([_shares(pixels, _VIVID) for pixels in pictures], np.float32).reshape(-1, HUES)


def usual_shares(pictures: Iterable[Pixels]) -> NDArray[np.float32]:
    """For each picture and hue, the largest share that could still be the same scene in another light.

    Faint pixels and the neighbouring hues count too, and there is room for twice as much.
    """
    shares = np.array([_shares(pixels, _FAINT) for pixels in pictures], np.float32).reshape(-1, HUES)
    return _ALLOWANCE * (shares + np.roll(shares, 1, axis=1) + np.roll(shares, -1, axis=1))


def _shares(pixels: Pixels, min_chroma: int) -> NDArray[np.float64]:
    hues = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)[..., 0].astype(np.intp) * HUES // 256
    return np.asarray(np.bincount(hues[np.ptp(pixels, axis=2) >= min_chroma], minlength=HUES) / hues.size)
