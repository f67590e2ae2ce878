"""What alignment keeps of a picture: a small copy of its local contrast, and its keypoints."""

import hashlib
import math
import threading
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from insightsee_ros.cameras.stations.homography import Matrix, Points, Size, mapped, scaling
from insightsee_ros.cameras.transforms import resized
from insightsee_ros.core import Frame, Pixels

_WORKING_AREA = 640 * 360  # every picture is resized to this many pixels, and this package's distances are in them
_MIN_SIDE = 64
_KEYPOINT_SCALE, _KEYPOINT_SIZE, _MAX_KEYPOINTS = 0.6, 3.5, 800
_FINE, _COARSE = 0.9, 4.0  # the blurs between which detail counts: finer is noise, and coarser is lighting
_FAINTEST = 1.5  # grey levels of detail, below which a surface is bare
_NOISE_MARGIN, _ABOVE_NOISE = 0.7, 0.56
NEUTRAL, SPREAD = 128, 40
"""The value of a bare surface in `Details.contrast`, and the standard deviation of one that has detail."""


class Keypoints(NamedTuple):
    points: Points
    descriptors: Pixels

    def only(self, chosen: NDArray[Any]) -> "Keypoints":
        return Keypoints(*(values[chosen] for values in self))


@dataclass(frozen=True, eq=False)
class Details:
    key: bytes
    """The same for the same picture, however often it is decoded."""
    full_size: Size
    contrast: Pixels
    """The picture at the working size, with its lighting removed."""
    keypoints: Keypoints

    @property
    def size(self) -> Size:
        return self.contrast.shape[1], self.contrast.shape[0]

    @property
    def from_full_size(self) -> Matrix:
        return scaling(self.full_size, self.size)


class SmallFrame(NamedTuple):
    """A frame in grey, at the working size. Making it takes about a millisecond."""

    key: bytes
    full_size: Size
    grey: Pixels

    @classmethod
    def of(cls, frame: Frame) -> "SmallFrame":
        full_size = frame.width, frame.height
        scale = math.sqrt(_WORKING_AREA / (frame.width * frame.height))
        width, height = (min(_WORKING_AREA // _MIN_SIDE, max(_MIN_SIDE, round(side * scale))) for side in full_size)
        grey: Any = cv2.cvtColor(np.ascontiguousarray(resized(frame, width, height)), cv2.COLOR_RGB2GRAY)
        return cls(hashlib.sha256(grey.tobytes() + repr(full_size).encode()).digest(), full_size, grey)


@cached(LRUCache(8), key=lambda small: small.key, lock=threading.Lock())
def details_of(small: SmallFrame) -> Details:
    return Details(small.key, small.full_size, _contrast(small.grey), _keypoints(small.grey))


def has_detail(contrast: Pixels) -> NDArray[np.bool_]:
    """Where there is more to see than the camera's noise."""
    energy = cv2.sqrBoxFilter(contrast.astype(np.float32) - NEUTRAL, -1, (25, 25))
    return np.asarray(energy > (_ABOVE_NOISE * SPREAD) ** 2)


def _contrast(grey: Pixels) -> Pixels:
    levels = grey.astype(np.float32)
    fine = cv2.GaussianBlur(levels, (0, 0), _FINE)
    detail = fine - cv2.GaussianBlur(fine, (0, 0), _COARSE)
    noise = 1.48 * float(np.median(np.abs(levels - fine)[::3, ::3]))
    floor = max(_FAINTEST, _NOISE_MARGIN * noise)
    strength = np.sqrt(cv2.blur(detail * detail, (15, 15)) + floor**2)
    return np.asarray(np.clip(NEUTRAL + 0.5 + SPREAD * detail / strength, 0, 255), np.uint8)


def _keypoints(grey: Pixels) -> Keypoints:
    """SIFT descriptors of corners, all upright and of one size, because a robot returns in nearly the same pose.

    That is three times as fast as SIFT's own detector, and recognises a place better in another light or season.
    """
    small: Any = cv2.resize(grey, None, fx=_KEYPOINT_SCALE, fy=_KEYPOINT_SCALE, interpolation=cv2.INTER_AREA)
    corners = cv2.goodFeaturesToTrack(_contrast(small), _MAX_KEYPOINTS, 0.02, 4, blockSize=5)
    if corners is None:
        return Keypoints(np.empty((0, 2)), np.empty((0, 128), np.uint8))
    places = [cv2.KeyPoint(x, y, _KEYPOINT_SIZE, 0) for x, y in corners.reshape(-1, 2).tolist()]
    _, descriptors = cv2.SIFT.create(nOctaveLayers=1).compute(cv2.createCLAHE(3.0, (8, 8)).apply(small), places)
    points = mapped(scaling(small.shape[::-1], grey.shape[::-1]), corners.reshape(-1, 2))
    return Keypoints(points, descriptors.astype(np.uint8))
