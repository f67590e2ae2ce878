"""Where a request's pictures come from: the cameras' newest frames, attached pictures, or an earlier request."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, repeat

from insightsee_ros.answerers.request import Request
from insightsee_ros.cameras.depth_pairing import DepthMaps, no_depth, pair_with_depth
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.scene import Scene, SceneImage
from insightsee_ros.cameras.source import Capture, FrameSource
from insightsee_ros.cameras.stations.station import Station
from insightsee_ros.cameras.sync import Synchroniser
from insightsee_ros.core import SECOND, Failure, Frame, Header, Question, Roi, Status
from insightsee_ros.engine.resolver import Completed
from insightsee_ros.engine.scene_cache import SceneCache
from insightsee_ros.settings.cameras import DEFAULT_CAMERA, CameraOptions

Decode = Callable[[], tuple[Scene, DepthMaps]]
"""Decodes the chosen frames. Call it on a worker thread."""

_MAX_SETTLE = 86_400
_MAX_PICTURES = 16
_MAX_SECONDS_FOR_DEPTH = 1.5
_NO_CAMERA = CameraOptions()
_CAPTION = re.compile(r"Picture \d+(?: \((?P<name>.*)\))?: ?(?P<rendering>.*)", re.DOTALL)


class CameraInput:
    def __init__(self, cameras: dict[str, FrameSource], request: Request | Completed, asked_ns: int) -> None:
        question, settings = request.question, request.settings
        self._cameras, self._question, self._settings = cameras, question, settings
        self._stations = {next(iter(settings.cameras_of(request.name))): request.station} if request.station else {}
        self.sources = list(cameras.values())
        self.frames = Synchroniser(
            self.sources,
            max_age=settings.max_frame_age,
            not_before_ns=question.not_before_ns,
            settled_ns=_settled_ns(question, asked_ns),
            max_skew=settings.max_skew,
        )

    async def wait(self) -> None:
        await self.frames.wait(self._settings.frame_wait)

    async def newest(self, *, seconds_for_depth: float | None = None) -> Decode | None:
        """None if no frame is fresh any more. Depth is waited for only when there are seconds for it."""
        if seconds_for_depth is None:
            captures = self.frames.newest()
            return (lambda: (self.scene(captures), no_depth)) if captures else None
        # Boxes without positions are better than a timeout, so depth gets only a part of the time that is left.
        timeout = min(self._settings.frame_wait, _MAX_SECONDS_FOR_DEPTH, seconds_for_depth / 4)
        sources, max_skew = [source.depth for source in self.sources], self._settings.max_skew
        if not (pairing := await pair_with_depth(self.frames, sources, max_skew=max_skew, timeout=timeout)):
            return None
        return lambda: (scene := self.scene(pairing.pictures), pairing.depth_maps(sources, scene.views, max_skew))

    def close(self) -> None:
        self.frames.release()

    def scene(self, captures: list[Capture]) -> Scene:
        question, images = self._question, []
        for index, ((name, source), capture) in enumerate(zip(self._cameras.items(), captures, strict=True)):
            frame = capture.decode(allow_blank=self._settings.allow_blank_frames)
            title = _title(index, f"camera {name}") if len(captures) + len(question.pictures) > 1 else ""
            roi, station = _roi(question, index), self._stations.get(name)
            image = SceneImage.of(frame, roi, name=name, title=title, rotation=source.rotation, station=station)
            if not station:  # a station's region is found at any size of frame
                source.region_sizes.check(roi, frame, is_declared=self._settings.declares(roi))
            images.append(replace(image, is_from_a_camera=True))
        images += _attached_images(question, after=len(images))
        return Scene(images, taken_ns=max(capture.taken_ns for capture in captures))


@dataclass(frozen=True)
class FixedInput:
    scene: Callable[[], Scene]

    async def wait(self) -> None:
        """There is nothing to wait for, because the pictures are already here."""

    async def newest(self, *, seconds_for_depth: float | None = None) -> Decode:
        return lambda: (self.scene(), no_depth)

    def close(self) -> None:
        """There is nothing to free, because the pictures belong to the caller."""


ImageInput = CameraInput | FixedInput


def select_images(
    request: Request | Completed, cameras: Mapping[str, FrameSource], scenes: SceneCache, *, asked_ns: int
) -> ImageInput:
    """Raises a Failure for options that contradict each other, or that name something that does not exist."""
    question, pictures = request.question, len(request.question.pictures)
    if question.same_frames_as:
        _refuse(question, "same_frames_as", "cameras", "pictures", "rois", "not_before_ns", "settle", "max_frame_age")
        earlier = scenes.recall(question.same_frames_as)
        _check_follow_up(request, earlier)
        return FixedInput(lambda: earlier)
    if pictures > _MAX_PICTURES:
        raise Failure(Status.BAD_REQUEST, f"The question has {pictures} images. Send at most {_MAX_PICTURES}.")
    if pictures and not question.cameras:
        _refuse(question, "an image in place of a camera", "not_before_ns", "settle", "max_frame_age")
        _check_rois(question, pictures)
        station = request.station if request.stands_for else None  # a prepared picture stands for no frame
        return FixedInput(lambda: Scene(_attached_images(question, taken_by=request.stands_for, station=station)))
    if not cameras and not question.cameras:
        raise Failure(Status.NO_FRAME, "There is no picture to ask about. Give the Question an image.")
    named = _named(question.cameras or [DEFAULT_CAMERA], cameras)
    _check_rois(question, len(named), len(named) + pictures)
    return CameraInput(named, request, asked_ns)


def _check_follow_up(request: Request | Completed, earlier: Scene) -> None:
    """Only the region of an earlier frame is kept, and that cannot be aligned."""
    if not (station := request.station) or earlier.not_at_station:
        return
    if not any(image.aligned and image.aligned.station == station.digest for image in earlier.images):
        raise Failure(
            Status.BAD_REQUEST,
            f"{request.name} is asked at the station {station.path}, but the frames of same_frames_as were not aligned "
            "to it. Ask about a new frame, or follow up a request of that station.",
        )


def _settled_ns(question: Question, asked_ns: int) -> int:
    if (settle := question.settle) is None:
        return 0
    if not 0 <= settle <= _MAX_SETTLE:
        raise Failure(Status.BAD_REQUEST, f"settle is {settle}, but must be from 0 to {_MAX_SETTLE} seconds.")
    return asked_ns + round(settle * SECOND)


def _refuse(question: Question, what: str, *options: str) -> None:
    spelled = {"pictures": "images", "not_before_ns": "not_before"}
    unset = Question("")
    if given := [o for o in options if getattr(question, o) not in (getattr(unset, o), [])]:
        names = " and ".join(spelled.get(option, option) for option in given)
        raise Failure(Status.BAD_REQUEST, f"With {what}, the pictures are already chosen. Leave out {names}.")


def _named(names: Sequence[str], cameras: Mapping[str, FrameSource]) -> dict[str, FrameSource]:
    names = [names] if isinstance(names, str) else names
    for index, name in enumerate(names):
        if name not in cameras:
            known = f"The cameras are {', '.join(cameras)}" if cameras else "There are none"
            raise Failure(Status.BAD_REQUEST, f"There is no camera {name!r}. {known}; camera_names adds more.")
        if name in names[:index]:
            raise Failure(Status.BAD_REQUEST, f"cameras has {name!r} twice. Remove one.")
    return {name: cameras[name] for name in names}


def _check_rois(question: Question, *allowed: int) -> None:
    if (count := len(question.rois)) not in (0, *allowed):
        raise Failure(Status.BAD_REQUEST, f"There are {count} rois. Give one for each picture, or none.")


def _attached_images(
    question: Question, *, after: int = 0, taken_by: Sequence[CameraOptions] = (), station: Station | None = None
) -> list[SceneImage]:
    """The station is that of the first picture."""
    images, cameras = [], chain(taken_by, repeat(_NO_CAMERA))
    for index, (picture, camera) in enumerate(zip(question.pictures, cameras, strict=False), after):
        frame = as_frame(picture, camera.content)
        name = frame.header.frame_id
        title = _title(index, f"reference {name}" if after else name) if after + len(question.pictures) > 1 else ""
        roi, rotation = _roi(question, index), 0 if frame.prepared else camera.rotation
        own = None if index or frame.prepared else station
        images.append(SceneImage.of(frame, roi, name=name or "image", title=title, rotation=rotation, station=own))
    return images


def _title(index: int, name: str) -> str:
    """Several pictures get captions, so that a question can name them."""
    return f"Picture {index + 1} ({name.strip()}):" if name else f"Picture {index + 1}:"


def with_caption(frame: Frame, caption: str) -> Frame:
    """The frame, changed so that it gets this caption again when it is attached at its old place in a question."""
    match = _CAPTION.fullmatch(caption)
    name, rendering = (match["name"] or "", match["rendering"]) if match else ("", caption)
    return replace(frame, header=Header(frame_id=name), rendering=rendering)


def _roi(question: Question, index: int) -> Roi:
    return question.rois[index] if index < len(question.rois) else Roi()
