"""Chooses the frames of one camera that are worth keeping: one whenever the view has changed."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.transforms import for_opencv
from insightsee_ros.core import SECOND, Frame, Pixels
from insightsee_ros.watches.change import Thumbnail, differs, thumbnails

_INTERVAL_NS = 0.9 * SECOND  # a view that keeps changing is kept about once a second
_SAME_PLACE = 0.7  # a view that correlates less with the kept one is kept at once, as in a fast turn
_SKETCH_SIZE, _SKETCH_STEP = (96, 64), 7  # the step is of 255, and well below the least that counts as a change


class Glimpse(NamedTuple):
    """A frame that may not be decoded yet, and pixels that are enough to tell that it shows nothing new."""

    preview: Pixels
    frame: Callable[[], Frame]

    @classmethod
    def of(cls, frame: Frame) -> "Glimpse":
        return cls(frame.pixels, lambda: frame)

    @classmethod
    def of_message(cls, data: bytes, decode: Callable[[], Frame]) -> "Glimpse":
        """A JPEG is decoded far faster at a quarter of its size. Raises a Failure if `decode` does."""
        if bytes(data[:3]) == b"\xff\xd8\xff":
            with suppress(cv2.error):
                if (preview := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_REDUCED_COLOR_4)) is not None:
                    return cls(cast(Pixels, preview), decode)
        return cls.of(decode())


class Selected(NamedTuple):
    frame: Frame
    follows: bool
    """Whether the previous kept frame stands for all the time up to this one. Otherwise there was a gap."""


class Selector:
    """Give it the frames in the order of their times."""

    def __init__(self, *, max_gap_ns: float = math.inf) -> None:
        self.max_gap_ns = max_gap_ns
        self._seen_ns = self._kept_ns = 0
        self._kept: list[Thumbnail] = []
        self._previous: list[Thumbnail] = []
        self._sketch: Any = None

    def interrupt(self) -> None:
        """A frame was lost, so the time since the last one is a gap."""
        self._kept = []

    def look(self, glimpse: Glimpse, time_ns: int, *, at_once: bool = False) -> Selected | None:
        """None if the frame is not to be kept. With `at_once`, a change is kept however soon it follows another."""
        sketch, follows = _sketch(glimpse.preview), bool(self._kept) and time_ns - self._seen_ns <= self.max_gap_ns
        is_soon = not at_once and time_ns - self._kept_ns < _INTERVAL_NS
        self._seen_ns = time_ns
        if follows and (_are_alike(sketch, self._sketch) or (is_soon and _show_one_place(sketch, self._sketch))):
            return None
        frame = glimpse.frame()
        previous, self._previous, self._sketch = self._previous, thumbnails([frame]), sketch
        if follows and not differs(self._previous, previous=previous, judged=self._kept):
            return None
        self._kept, self._kept_ns = self._previous, time_ns
        return Selected(frame, follows)


def _sketch(pixels: Pixels) -> NDArray[Any]:
    """A blurred thumbnail from a sample of the pixels. It spares a still view the far slower full comparison."""
    width, height = _SKETCH_SIZE
    sample = cv2.resize(for_opencv(pixels), (2 * width, 2 * height))
    return cv2.blur(cv2.resize(sample, _SKETCH_SIZE, interpolation=cv2.INTER_AREA), (3, 3))


def _are_alike(now: NDArray[Any], before: NDArray[Any]) -> bool:
    return cv2.norm(now, before, cv2.NORM_INF) <= _SKETCH_STEP


def _show_one_place(now: NDArray[Any], before: NDArray[Any]) -> bool:
    first, second = (cv2.resize(each, (8, 6), interpolation=cv2.INTER_AREA) for each in (now, before))
    return bool(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0] >= _SAME_PLACE)
