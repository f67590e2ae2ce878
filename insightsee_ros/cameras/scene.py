"""The pictures of one request: where each picture came from, and the JPEG data that was sent to the models."""

import base64
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.stations.placement import Placement
from insightsee_ros.cameras.stations.station import NotAtStation, Station
from insightsee_ros.cameras.transforms import cropped, jpeg_for_model, placement, upright
from insightsee_ros.core import Encoded, Frame, PromptImage, Region, Roi, View

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, as fractions of an upright frame's width and height."""

_Pictures = tuple[PromptImage, ...]

_DATA_URL = "data:image/jpeg;base64,"
_KEPT_SIDE, _PIXELS_PER_BYTE = 1024, 3
_ENCODING_THREAD = ThreadPoolExecutor(1, thread_name_prefix="insightsee-jpeg")


@dataclass(frozen=True)
class SceneImage:
    view: View
    caption: str
    rotation: int
    frame: Frame | None
    """The cropped, upright frame at full resolution. None in a scene that keeps only what was sent."""
    is_from_a_camera: bool = False
    aligned: Placement | None = None
    """Where the station's region lies in the published picture, if the frame was aligned to a station."""
    not_at_station: str = ""
    """Why the frame could not be aligned. It is then whole, and only kept to show where the robot was."""

    @classmethod
    def of(
        cls, frame: Frame, roi: Roi, *, name: str, title: str = "", rotation: int = 0, station: Station | None = None
    ) -> "SceneImage":
        """With a station, `roi` is in the pixels of the station's picture."""
        try:
            aligned = station.placement(frame, roi) if station else None
        except NotAtStation as doubt:
            return replace(cls.of(frame, Roi(), name=name, title=title, rotation=rotation), not_at_station=str(doubt))
        shown = aligned.published((0, 0, 1, 1)) if aligned else roi
        view = View(camera=name, header=frame.header, width=frame.width, height=frame.height, roi=shown)
        cut = upright(aligned.cut(frame) if aligned else cropped(frame, roi), rotation)
        return cls(view, f"{title} {frame.rendering}".strip(), rotation, cut, aligned=aligned)

    @property
    def roi(self) -> Roi:
        """The region as it was asked for. At a station, the view has where it was found."""
        return self.aligned.roi if self.aligned else self.view.roi

    @property
    def area(self) -> Roi:
        """The same, but never zero. It has the size of the frame before its rotation."""
        if self.aligned:
            return self.aligned.area
        return self.view.roi if self.view.roi.width else Roi(0, 0, self.view.width, self.view.height)


class Scene:
    def __init__(self, images: Sequence[SceneImage], *, taken_ns: int = 0) -> None:
        self.images, self.taken_ns = tuple(images), taken_ns
        self._sent: dict[int, _Pictures | Future[_Pictures]] = {}
        self.views = tuple(image.view for image in images)
        self._captions = [image.caption for image in images]

    @property
    def not_at_station(self) -> str:
        return "".join(image.not_at_station for image in self.images)

    def frames(self) -> list[Frame]:
        if frames := [image.frame for image in self.images if image.frame]:
            return frames
        return [_as_it_was_sent(*each, max_side=max(self._sent)) for each in zip(self.images, self.kept(), strict=True)]

    def searched_frames(self) -> dict[int, Frame]:
        """The frames in which a detector searches, by view. An attached picture is not in front of the camera."""
        of_cameras = [view for view, image in enumerate(self.images) if image.is_from_a_camera]
        return {view: frame for view, frame in enumerate(self.frames()) if view in of_cameras or not of_cameras}

    def encoded(self, max_side: int) -> _Pictures:
        if max_side not in self._sent:
            self._sent[max_side] = _encoded(self.frames(), self._captions, max_side)
        return pictures.result() if isinstance(pictures := self._sent[max_side], Future) else pictures

    def encode_later(self) -> None:
        """Keep the pictures of a request that sends them to no model. Nothing waits for this until it needs them."""
        if not self._sent:
            # The pixels of an attached picture belong to the caller, who may overwrite them once the request has ended.
            pairs = zip(self.images, self.frames(), strict=True)
            frames = [own if image.is_from_a_camera else replace(own, pixels=own.pixels.copy()) for image, own in pairs]
            self._sent[_KEPT_SIDE] = _ENCODING_THREAD.submit(_encoded, frames, self._captions, _KEPT_SIDE)

    def kept(self) -> _Pictures:
        """The largest pictures that were encoded. This may wait for `encode_later`."""
        return self.encoded(max(self._sent)) if self._sent else ()

    def as_sent(self) -> "Scene":
        """A copy without the full frames, which are too large to keep."""
        copy = Scene([replace(image, frame=None) for image in self.images])
        copy._sent = dict(self._sent)
        return copy

    def release(self) -> None:
        """Free the full frames now. Otherwise a traceback could keep them until the next garbage collection."""
        self.images = self.as_sent().images

    @property
    def bytes_sent(self) -> int:
        """For pictures from `encode_later` this is an estimate, so that it need not wait for them."""
        pixels = sum(min(image.area.width * image.area.height, _KEPT_SIDE**2) for image in self.images)
        return sum(
            pixels // _PIXELS_PER_BYTE if isinstance(pictures, Future) else sum(len(p.data_url) for p in pictures)
            for pictures in self._sent.values()
        )

    def region(self, index: int, box: Box, *, label: str, confidence: float | None = None) -> Region:
        """Convert a box in the frame that the agents saw into a region in the pixels of the camera's original image."""
        image = self.images[index]
        left, top, right, bottom = box = rotated(box, -image.rotation)
        if image.aligned:
            return Region(view=index, label=label, roi=image.aligned.published(box), confidence=confidence)
        area = image.area
        x, y = round(left * area.width), round(top * area.height)
        roi = Roi(area.x_offset + x, area.y_offset + y, round(right * area.width) - x, round(bottom * area.height) - y)
        return Region(view=index, label=label, roi=roi, confidence=confidence)

    def box(self, region: Region) -> Box:
        """The inverse of `region`."""
        image, roi = self.images[region.view], region.roi
        if image.aligned:
            return rotated(image.aligned.box(roi), image.rotation)
        area = image.area
        left, top = (roi.x_offset - area.x_offset) / area.width, (roi.y_offset - area.y_offset) / area.height
        return rotated((left, top, left + roi.width / area.width, top + roi.height / area.height), image.rotation)


def prompt_image(jpeg: bytes, caption: str) -> PromptImage:
    return PromptImage(_DATA_URL + base64.b64encode(jpeg).decode(), caption)


def jpeg_of(picture: PromptImage) -> bytes:
    return base64.b64decode(picture.data_url.removeprefix(_DATA_URL))


def _encoded(frames: list[Frame], captions: list[str], max_side: int) -> _Pictures:
    return tuple(map(prompt_image, (jpeg_for_model(frame, max_side=max_side) for frame in frames), captions))


def _as_it_was_sent(image: SceneImage, sent: PromptImage, *, max_side: int) -> Frame:
    """Without any borders, so that a box in this frame is a box in the original one."""
    area, frame = image.area, as_frame(Encoded(jpeg_of(sent)))
    width, height = (area.height, area.width) if image.rotation % 180 else (area.width, area.height)
    place, size = placement(width, height, max_side=max_side)
    return cropped(frame, place) if size == (frame.width, frame.height) else frame


def rotated(box: Box, degrees: int) -> Box:
    for _ in range(degrees % 360 // 90):
        left, top, right, bottom = box
        box = 1 - bottom, left, 1 - top, right
    return box
