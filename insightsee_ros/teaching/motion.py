"""Notices that the taught pictures show one scene from a view that moves, which a station would undo."""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.transforms import resized
from insightsee_ros.core import Frame
from insightsee_ros.teaching.examples import Labels

STATION_ADVICE = (
    "give the question a `station`, a picture of the place to which every frame is aligned, and teach with --config."
)
_AT_A_STATION = (
    "They are aligned to the station, so the subject is probably much nearer than its background. Stop the robot "
    "closer to one pose, or take the station's picture so that the subject fills more of it."
)

_SIDE, _MARGIN = 96, 20
_MOST_PICTURES = 30
_LEAST_MATCH, _LEAST_GAIN = 0.4, 0.2  # correlations
_LEAST_SHIFT = 0.02  # of the picture. Less is a tremble.
_MOVED_SHARE = 0.3


def moving_view(labels: Labels) -> str:
    """Sentences with the cause and the cure, or nothing if the view is not seen to move."""
    details = [_details(own.frame) for own in labels.examples[:: len(labels.examples) // _MOST_PICTURES + 1]]
    shifts = np.array([_shift(*pair) for pair in pairwise(details)])
    if len(moved := shifts[shifts > _LEAST_SHIFT]) <= _MOVED_SHARE * len(shifts):
        return ""
    return f"The view moves between the pictures, by about {np.median(moved):.0%}. {cure_for_motion(labels)}"


def cure_for_motion(labels: Labels) -> str:
    return _AT_A_STATION if labels.setup.station else f"If the robot moves, {STATION_ADVICE}"


def _details(frame: Frame) -> NDArray[np.float32]:
    grey = resized(frame, _SIDE, _SIDE).mean(axis=2, dtype=np.float32)
    return np.asarray(cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 4), np.float32)


def _shift(first: NDArray[np.float32], second: NDArray[np.float32]) -> float:
    """How far the middle of one picture lies from its place in the other. Zero unless it fits much better there."""
    fits = cv2.matchTemplate(first, second[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], cv2.TM_CCOEFF_NORMED)
    _, best, _, (x, y) = cv2.minMaxLoc(fits)
    has_moved = best >= max(_LEAST_MATCH, fits[_MARGIN, _MARGIN] + _LEAST_GAIN)
    return float(np.hypot(x - _MARGIN, y - _MARGIN)) / _SIDE if has_moved else 0.0
