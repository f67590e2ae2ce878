"""Loading an entry's pictures, and encoding them for a browser."""

import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import NamedTuple

from cachetools import LRUCache, cached, cachedmethod

from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.cameras.stations.placement import Placement
from insightsee_ros.cameras.stations.station import NotAtStation
from insightsee_ros.cameras.transforms import cropped, jpeg, upright
from insightsee_ros.core import Frame, Roi
from insightsee_ros.data.bags.bag import BagFrame
from insightsee_ros.data.datasets.item import Item, StoredPicture
from insightsee_ros.review.entry import Entry
from insightsee_ros.review.sources.run import RunAnswers
from insightsee_ros.settings.settings import Settings

_LARGE_SIDE, _THUMBNAIL_SIDE = 2048, 360
_FRAMES_OF_A_RANGE = 4
_CACHE_BYTES = 100_000_000


class Shown(NamedTuple):
    """A picture as it was published, or aligned to its station. The page turns it, and draws the region on it."""

    jpeg: bytes
    width: int
    height: int
    region: Roi
    rotation: int
    caption: str
    aligned: Placement | None
    """That of the station's whole picture."""


class Pictures:
    """Its methods raise Failure, InputError or OSError for a picture that cannot be read. It is thread-safe."""

    def __init__(self, rotation_of: Callable[[Item], int], stations: Stations) -> None:
        self._rotation_of, self._stations = rotation_of, stations
        self._lock, self._cache_lock = threading.RLock(), threading.Lock()  # a bag is not thread-safe
        self._large = LRUCache[str, list[Shown]](_CACHE_BYTES, lambda shown: sum(len(each.jpeg) for each in shown))

    def items(self, entry: Entry) -> list[Item]:
        with self._lock:
            return entry.items()

    @cachedmethod(lambda self: self._large, key=lambda self, entry: entry.key, lock=lambda self: self._cache_lock)
    def large(self, entry: Entry) -> list[Shown]:
        """All pictures of a question, or a few frames from the start to the end of a time range."""
        items, shown = self.items(entry), []
        steps = _FRAMES_OF_A_RANGE - 1
        for item in (items[index] for index in sorted({step * (len(items) - 1) // steps for step in range(steps + 1)})):
            for index, picture in enumerate(item.pictures):
                frame, region = self._frame(picture), item.rois[index] if item.rois else Roi()
                caption, aligned = f"{item.time:.1f} s" if items[1:] else frame.rendering, None
                try:
                    if not index and (found := self._placement(item, frame)):
                        aligned = replace(found, area=Roi(0, 0, *found.station_size))
                        frame = aligned.cut(frame)
                except NotAtStation as doubt:
                    region, caption = Roi(), f"{caption} {doubt}".strip()
                cropped(frame, region)  # this raises for a region outside the picture
                rotation = 0 if index else self._rotation_of(item)
                data = jpeg(frame, max_side=_LARGE_SIDE, quality=92)
                shown.append(Shown(data, frame.width, frame.height, region, rotation, caption, aligned))
        return shown

    def thumbnail(self, entry: Entry) -> bytes:
        item = self.items(entry)[0]
        for other in item.pictures[1:]:
            self._frame(other)  # the grid must not take a label if one of the row's pictures cannot be read
        return jpeg(self.judged_part(item), max_side=_THUMBNAIL_SIDE, quality=80)

    def judged_part(self, item: Item) -> Frame:
        """The region of the first picture, upright. A picture that is not at its station is left whole."""
        frame = self._frame(item.pictures[0])
        with suppress(NotAtStation):
            aligned = self._placement(item, frame)
            frame = aligned.cut(frame) if aligned else cropped(frame, item.rois[0] if item.rois else Roi())
        return upright(frame, self._rotation_of(item))

    def _placement(self, item: Item, frame: Frame) -> Placement | None:
        station = self._stations.of(item.name)
        return station.placement(frame, item.rois[0] if item.rois else Roi()) if station else None

    def _frame(self, picture: StoredPicture) -> Frame:
        with self._lock if isinstance(picture, BagFrame) else nullcontext():
            loaded = picture.load()
        return as_frame(loaded)


def rotations(settings: Settings, run: RunAnswers | None) -> Callable[[Item], int]:
    """A picture is turned as the node would turn it, or as the run did."""
    if not any(camera.rotation for camera in settings.all_cameras().values()):
        return lambda item: run.rotation_of(item.id, _topic_of(item)) if run else 0
    from insightsee_ros.evaluation.running.camera_replay import CameraReplay  # this import takes a second

    @cached({}, key=lambda item: (item.question, item.name, _topic_of(item), bool(item.bag)))
    def rotation_of(item: Item) -> int:
        camera = CameraReplay([item], settings).camera_of(item)
        return camera.rotation if camera else 0

    return rotation_of


def _topic_of(item: Item) -> str:
    return item.pictures[0].topic if isinstance(item.pictures[0], BagFrame) else item.topic
