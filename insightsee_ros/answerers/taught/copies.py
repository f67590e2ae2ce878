"""How a classifier recognises a copy of a picture that it was taught, and tells it from a new frame of the same view.

A copy that was saved again or resized can differ more from its original than the next frame of a fixed camera does.
But only a copy shares what is unique to the original, such as the noise of the sensor.
"""

from typing import cast

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.transforms import for_opencv
from insightsee_ros.core import Pixels

Fingerprints = NDArray[np.float16]

_SIDE = 32
FINGERPRINT_LENGTH = _SIDE * _SIDE
_BLOCK = 4  # resizing changes single cells of a small picture, but hardly a block of them
_MAX_DIFFERENCE = 3.0  # the root mean square over the blocks, in grey levels of 255
_MAX_CELL_DIFFERENCE = 1.5
_NEIGHBOURS = 48
_LEAST_WEIGHT = 0.5


def fingerprint(pixels: Pixels) -> Fingerprints:
    """The mean grey of each cell of a grid. It is not rounded to whole levels, because that would remove the noise."""
    grey = cv2.cvtColor(np.ascontiguousarray(for_opencv(pixels)), cv2.COLOR_RGB2GRAY).astype(np.float32)
    cells = cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    return cast(Fingerprints, (cells - 128).astype(np.float16).ravel())


def is_copy(own: Fingerprints, taught: Fingerprints, *, in_every_cell: bool = False) -> bool:
    """Fits the picture as a weighted sum of the nearest taught ones.

    A new frame is best explained by an average of many, which cancels their noise. A copy puts its weight on one.
    So does a new frame with a needle where only one taught picture has it, or with a small change. Where such frames
    are what is tested, a copy must match `in_every_cell`.
    """
    picture, known = own.astype(np.float64), taught.astype(np.float32)
    nearest = known[np.argsort(np.square(known - own).sum(axis=1))[:_NEIGHBOURS]].astype(np.float64)
    blocks = (nearest - picture).reshape(-1, _SIDE // _BLOCK, _BLOCK, _SIDE // _BLOCK, _BLOCK).mean(axis=(2, 4))
    is_close = np.sqrt(np.square(blocks).mean(axis=(1, 2))) <= _MAX_DIFFERENCE
    if in_every_cell:
        is_close &= np.abs(nearest - picture).max(axis=1) <= _MAX_CELL_DIFFERENCE
    if not is_close.any():
        return False
    weights = np.linalg.lstsq(nearest.T, picture, rcond=None)[0]
    return bool(np.array_equal(nearest[0], picture) or weights[is_close].max() >= _LEAST_WEIGHT)
