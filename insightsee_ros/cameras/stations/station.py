"""A station: the pictures of one place, and where a region of them lies in a frame."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from insightsee_ros.cameras.stations.details import Details, SmallFrame, details_of
from insightsee_ros.cameras.stations.homography import Matrix, Points, corners, mapped
from insightsee_ros.cameras.stations.parallax import region_matrix
from insightsee_ros.cameras.stations.picture import Alignment, StationPicture
from insightsee_ros.cameras.stations.placement import Placement
from insightsee_ros.core import Failure, Frame, Identity, Roi, SettingsError, Status, digest

IDENTITY_KEY = "the file of the station"
_REVISION = "1"
"""Raise this when a change to this package can change what is cut out of a frame."""
_MAY_LACK, _WHOLE_MAY_LACK = 0.02, 0.35  # the shares of a small region, and of the whole picture
_MIN_ZOOM = 0.45
_LARGE = 0.5  # a region with this share of the picture has no surroundings, and moves with the main surface
_MAX_PICTURES_CHECKED = 3
_ALIKE = 0.3
_TAKE_ANOTHER = "Take one from a little further back, with fixed things such as signs, pipes or door frames in view."
_GO_THERE = "Go there. If the place has changed, make the station a folder, and add a picture of how it looks now."
_MOVE = "Stop closer to the pose in which the station's picture was taken."


class NotAtStation(Failure):
    """The frame shows another place, or not the region. This is a doubt, and no fault of the request."""

    def __init__(self, message: str) -> None:
        super().__init__(Status.UNSURE, message)


class _Link(NamedTuple):
    """An alignment to one of the station's pictures. Each of those but the first is itself linked to an earlier one."""

    picture: StationPicture
    alignment: Alignment
    earlier: "_Link | None"

    def matrix(self, outline: Points | None) -> Matrix | None:
        """From the first picture's own pixels to the frame's, for the region with these corners or for the whole."""
        if (before := self.earlier.matrix(outline) if self.earlier else np.eye(3)) is None:
            return None
        to_working, alignment = self.picture.details.from_full_size @ before, self.alignment
        own = (
            alignment.fit.matrix
            if outline is None
            else region_matrix(self.picture, alignment, mapped(to_working, outline))
        )
        return None if own is None else np.linalg.inv(alignment.frame.from_full_size) @ own @ to_working


_links = LRUCache[tuple["Station", bytes], _Link | None](128)
_aligning = threading.Lock()  # so that two questions about one frame share the work


class Station:
    """It keeps about 0.5 MB of each picture. Creating it raises SettingsError, and using it is thread-safe."""

    def __init__(self, path: str, pictures: Mapping[str, Frame], digests: list[str]) -> None:
        """The first of the `pictures`, which are given by name, sets the pixels."""
        (first_name, first), *_ = pictures.items()
        self.path, self.size, self.rendering = path, (first.width, first.height), first.rendering
        self.digest = digests[0]
        """That of the first picture. What is taught at the station holds as long as this stays the same."""
        self.identity: Identity = {IDENTITY_KEY: digest([_REVISION, *digests])}
        self.warnings: list[str] = []
        waiting = {name: StationPicture.of(details_of(SmallFrame.of(frame))) for name, frame in pictures.items()}
        if flaw := waiting[first_name].flaw():
            raise SettingsError(f"The station's picture {first_name} {flaw}. {_TAKE_ANOTHER}")
        self._pictures: list[tuple[StationPicture, _Link | None]] = [(waiting.pop(first_name), None)]
        self._add(waiting)

    def _add(self, waiting: dict[str, StationPicture]) -> None:
        for name in [name for name, picture in waiting.items() if picture.flaw()]:
            self.warnings.append(f"The station's picture {name} is not used, because it {waiting.pop(name).flaw()}.")
        for picture, link in self._pictures:  # the list grows meanwhile, so that a picture may link to a later one
            for name, other in list(waiting.items()):
                if alignment := picture.aligned(other.details, *picture.guesses(other.details)):
                    self._pictures.append((waiting.pop(name), _Link(picture, alignment, link)))
        self.warnings += [
            f"The station's picture {name} is not used, because it cannot be aligned to the others. If it shows the "
            "same place, add a picture whose light or season lies between them. Otherwise remove it."
            for name in waiting
        ]

    @property
    def picture_count(self) -> int:
        return len(self._pictures)

    def area(self, roi: Roi) -> Roi:
        """The region, with zero spelled out. Raises a `bad_request` Failure if it is not inside the picture."""
        (width, height), right, bottom = self.size, roi.x_offset + roi.width, roi.y_offset + roi.height
        if roi != Roi() and not (0 <= roi.x_offset < right <= width and 0 <= roi.y_offset < bottom <= height):
            raise Failure(
                Status.BAD_REQUEST,
                f"The region {roi.width}x{roi.height} at ({roi.x_offset}, {roi.y_offset}) is empty or not inside the "
                f"{width}x{height} picture of the station {self.path}. Give rois in the pixels of that picture.",
            )
        return Roi(0, 0, width, height) if roi == Roi() else roi

    def resemblance(self, frame: Frame) -> float:
        """0 for a frame of another place. Otherwise the share of the station's detail that the frame shows."""
        link = self._linked(frame)
        return link.alignment.share if link else 0.0

    def looks_like(self, other: "Station") -> bool:
        link = self._align(other._pictures[0][0].details)
        return bool(link and link.alignment.share >= _ALIKE)

    def placement(self, frame: Frame, roi: Roi) -> Placement:
        """Raises NotAtStation, or a `bad_request` Failure for a region outside the station's picture."""
        area, away = self.area(roi), f"The robot is not at the station {self.path}"
        if not (link := self._linked(frame)):
            cure = self.other_camera(frame) or _GO_THERE
            raise NotAtStation(f"{away}: the frame does not match its picture. {cure}")
        share = area.width * area.height / np.prod(self.size)
        outline = corners(area.x_offset, area.y_offset, area.x_offset + area.width, area.y_offset + area.height) - 0.5
        own, main = link.matrix(outline if share < _LARGE else None), link.matrix(None)
        assert main is not None
        placement = Placement(
            self.digest, roi, area, main if own is None else own, self.size, (frame.width, frame.height)
        )
        if (lacks := 1 - placement.visible_share) > _MAY_LACK + _WHOLE_MAY_LACK * share:
            what = "the region" if roi != Roi() else "its picture"
            raise NotAtStation(f"{away}, or faces another way: {lacks:.0%} of {what} is out of view. {_MOVE}")
        if own is None:
            raise NotAtStation(f"{away}, but near it: from here it is not certain where the region lies. {_MOVE}")
        if placement.zoom < _MIN_ZOOM:
            cause = f"the frame shows the region at only {placement.zoom:.0%} of its size"
            raise NotAtStation(f"{away}, or has too few pixels: {cause}. {self.other_camera(frame) or _MOVE}")
        return placement

    def other_camera(self, frame: Frame) -> str:
        """A cause and a cure, if the frame shows that it is not from the camera that took the station's picture."""
        cure = (
            "so it may be from another camera. Use a frame of this camera, as it is published, neither cut nor turned."
        )
        if (frame.width, frame.height) != self.size:
            sizes = f"is {self.size[0]}x{self.size[1]} and the frame is {frame.width}x{frame.height}"
            return f"The station's picture {sizes}, {cure}"
        if frame.rendering != self.rendering:
            return f"The station's picture and the frame differ in content (light, depth or thermal), {cure}"
        return ""

    def _linked(self, frame: Frame) -> _Link | None:
        small = SmallFrame.of(frame)
        with _aligning:
            if (key := (self, small.key)) not in _links:
                _links[key] = self._align(details_of(small))
            return _links[key]

    def _align(self, frame: Details) -> _Link | None:
        guessed = [(picture, link, *picture.guesses(frame)) for picture, link in self._pictures]
        guessed.sort(key=lambda each: -sum(len(guess.matches.sources) for guess in each[3][:1]))
        for picture, link, matches, guesses in guessed[:_MAX_PICTURES_CHECKED]:
            if alignment := picture.aligned(frame, matches, guesses):
                return _Link(picture, alignment, link)
        return None
