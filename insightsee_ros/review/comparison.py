"""Comparing the pictures with each other. It reads every picture, so it runs in the background."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.confidence.groups.similar_pictures import group_similar, signature
from insightsee_ros.core import Failure, Pixels, SettingsError
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.review.entry import Entry
from insightsee_ros.review.forms import Form
from insightsee_ros.review.pictures import Pictures

_COMPARED_SIDE = 256
_VECTOR_SIZE = (6, 6)
_STEP_SECONDS = 0.5
_REST_SECONDS = 0.06
_SHARE_FOR_GROUPING, _LEAST_PAUSE_WHILE_COMPARING = 0.1, 10.0  # each grouping sends the page a new order


class Likeness(NamedTuple):
    groups: dict[str, str]
    """For each key, the name of its group of near-duplicates. A group holds one question."""
    vectors: dict[str, NDArray[np.float32]]
    """A few mean colours of each picture. Their distance says how unlike two pictures are."""
    waiting: int
    """How many pictures have not been compared yet."""


class Comparison:
    """One thread calls `step`. Any thread may call `give_way` or read `likeness`, which is only ever replaced."""

    def __init__(self, pictures: Pictures, on_opened: Callable[[Entry, Sequence[Item]], None]) -> None:
        self._pictures, self._on_opened = pictures, on_opened
        self.likeness = Likeness({}, {}, 0)
        self._seen: dict[str, tuple[bytes, NDArray[np.float32]] | None] = {}
        self._ungrouped, self._next_grouping, self._resting_until = 0, 0.0, 0.0

    def give_way(self) -> None:
        """Rest for a moment, so that the person's next picture comes first."""
        self._resting_until = time.monotonic() + _REST_SECONDS

    def step(self, entries: Mapping[str, Entry]) -> bool:
        """Work for a moment, and say whether more work is waiting. The entries that come first are compared first."""
        waiting, pause = [key for key in entries if key not in self._seen], time.monotonic() + _STEP_SECONDS
        done = 0
        while done < len(waiting) and time.monotonic() < pause:
            self._rest()
            self._seen[waiting[done]] = self._features_of(entries[waiting[done]])
            done += 1
        self._ungrouped += done
        left = len(waiting) - done
        is_worthwhile = self._ungrouped >= len(self.likeness.groups) or time.monotonic() > self._next_grouping
        if self._ungrouped and (is_worthwhile or (self.likeness.waiting and not left)):
            self._group(entries, left)
        return left > 0

    def _rest(self) -> None:
        while (seconds := self._resting_until - time.monotonic()) > 0:
            time.sleep(seconds)

    def _features_of(self, entry: Entry) -> tuple[bytes, NDArray[np.float32]] | None:
        with suppress(Failure, SettingsError, OSError):  # the page reports a bad picture when it shows the entry
            items = self._pictures.items(entry)
            self._on_opened(entry, items)
            pixels = np.ascontiguousarray(self._pictures.judged_part(items[0]).pixels)
            if min(pixels.shape[:2]) > _COMPARED_SIDE:
                pixels = cast(Pixels, cv2.resize(pixels, (_COMPARED_SIDE,) * 2, interpolation=cv2.INTER_AREA))
            wide = np.ascontiguousarray(np.broadcast_to(pixels, np.maximum(pixels.shape, 2)))  # for OpenCV 4.5.4
            colours = cv2.resize(wide, _VECTOR_SIZE, interpolation=cv2.INTER_AREA)
            return signature(pixels), np.asarray(colours / 255, np.float32).ravel()
        return None

    def _group(self, entries: Mapping[str, Entry], left: int) -> None:
        started = time.monotonic()
        self._seen = {key: seen for key, seen in self._seen.items() if key in entries}
        signatures, vectors, groups = defaultdict[Form, dict[str, bytes]](dict), {}, dict[str, str]()
        for key, seen in self._seen.items():
            if seen:
                signatures[entries[key].form][key], vectors[key] = seen
        for of_one_question in signatures.values():
            groups |= group_similar(of_one_question)
        self.likeness, self._ungrouped = Likeness(groups, vectors, left), 0
        pause = (time.monotonic() - started) / _SHARE_FOR_GROUPING
        self._next_grouping = started + max(pause, _LEAST_PAUSE_WHILE_COMPARING if left else 0)
