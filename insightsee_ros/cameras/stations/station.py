"""A station: the pictures of one place, and where a region of them lies in a frame."""

from collections.abc import Mapping

import numpy as np

from insightsee_ros.cameras.stations.details import SmallFrame, details_of
from insightsee_ros.cameras.stations.homography import corners
from insightsee_ros.cameras.stations.links import Pictures
from insightsee_ros.cameras.stations.picture import StationPicture
from insightsee_ros.cameras.stations.placement import Placement
from insightsee_ros.core import Failure, Frame, Identity, Roi, SettingsError, Status, digest

IDENTITY_KEY = "the file of the station"
_REVISION = "1"
"""Raise this when a change to this package can change what is cut out of a frame."""
_MAY_LACK, _WHOLE_MAY_LACK = 0.02, 0.35  # the shares of a small region, and of the whole picture
_MIN_ZOOM = 0.45
_ALIKE = 0.3
_TAKE_ANOTHER = "Take one from a little further back, with fixed things such as signs, pipes or door frames in view."
_GO_THERE = "Go there. If the place has changed, make the station a folder, and add a picture of how it looks now."
_MOVE = "Stop closer to the pose in which the station's picture was taken."


class NotAtStation(Failure):
    """The frame shows another place, or not the region. This is a doubt, and no fault of the request."""

    def __init__(self, message: str) -> None:
        super().__init__(Status.UNSURE, message)


class Station:
    """It keeps about 0.5 MB of each picture. Creating it raises SettingsError, and using it is thread-safe."""

    def __init__(self, path: str, pictures: Mapping[str, Frame], digests: list[str]) -> None:
        """The first of the `pictures`, which are given by name, sets the pixels."""
        (first_name, first), *_ = pictures.items()
        self.path, self.size, self.rendering = path, (first.width, first.height), first.rendering
        self.first_picture = first_name
        self.digest = digests[0]
        """That of the first picture. What is taught at the station holds as long as this stays the same."""
        self.identity: Identity = {IDENTITY_KEY: digest([_REVISION, *digests])}
        self.warnings: list[str] = []
        waiting = {name: StationPicture.of(details_of(SmallFrame.of(frame))) for name, frame in pictures.items()}
        if flaw := waiting[first_name].flaw():
            raise SettingsError(f"The station's picture {first_name} {flaw}. {_TAKE_ANOTHER}")
        for name in [name for name, picture in waiting.items() if picture.flaw()]:
            self.warnings.append(f"The station's picture {name} is not used, because it {waiting.pop(name).flaw()}.")
        self._pictures = Pictures(list(waiting.values()))
        self.picture_count = len(self._pictures.linked)
        self.warnings += [
            f"The station's picture {name} is not used, because it cannot be aligned to the others. If it shows the "
            "same place, add a picture whose light or season lies between them. Otherwise remove it."
            for name, picture in waiting.items()
            if picture not in self._pictures.linked
        ]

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
        return next((link.alignment.share for link in self._pictures.links(SmallFrame.of(frame))), 0.0)

    def looks_like(self, other: "Station") -> bool:
        first = next(iter(other._pictures.linked)).details
        return any(link.alignment.share >= _ALIKE for link in self._pictures.align(first))

    def placement(self, frame: Frame, roi: Roi) -> Placement:
        """Raises NotAtStation, or a `bad_request` Failure for a region outside the station's picture."""
        area, doubt = self.area(roi), ""
        share = area.width * area.height / np.prod(self.size)
        outline = corners(area.x_offset, area.y_offset, area.x_offset + area.width, area.y_offset + area.height) - 0.5
        for link in self._pictures.links(SmallFrame.of(frame)):
            own = link.matrix(outline)
            matrix = link.main_matrix if own is None else own
            placement = Placement(self.digest, roi, area, matrix, self.size, (frame.width, frame.height))
            if (lacks := 1 - placement.visible_share) > _MAY_LACK + _WHOLE_MAY_LACK * share:
                what = "the region" if roi != Roi() else "its picture"
                doubt = f", or faces another way: {lacks:.0%} of {what} is out of view. {_MOVE}"
            elif placement.zoom < _MIN_ZOOM:
                cause = f"the frame shows the region at only {placement.zoom:.0%} of its size"
                doubt = f", or has too few pixels: {cause}. {self.other_camera(frame) or _MOVE}"
            elif own is None:
                doubt = f", but near it: from here it is not certain where the region lies. {_MOVE}"
                continue  # another of the station's pictures may tell
            else:
                return placement
            break
        doubt = doubt or f": the frame does not match its picture. {self.other_camera(frame) or _GO_THERE}"
        raise NotAtStation(f"The robot is not at the station {self.path}{doubt}")

    def other_camera(self, frame: Frame) -> str:
        """A cause and a cure, if the frame shows that it is not from the camera that took the station's picture."""
        cure = "so it may be from another camera. Give the station a frame of this one, neither cut nor turned."
        if (frame.width, frame.height) != self.size:
            sizes = f"is {self.size[0]}x{self.size[1]} and the frame is {frame.width}x{frame.height}"
            return f"The station's picture {sizes}, {cure}"
        if frame.rendering != self.rendering:
            return f"The station's picture and the frame differ in content (light, depth or thermal), {cure}"
        return ""
