"""Prepares a dataset's pictures as the node would: with the settings of their camera, or their recorded captions."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, repeat
from typing import Any, NamedTuple

from insightsee_ros.cameras.blank import blank_colour
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.scene import Scene, SceneImage
from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.cameras.stations.station import NotAtStation, Station
from insightsee_ros.core import Decision, Encoded, Failure, Frame, InputError, Question, Region, Roi, Status
from insightsee_ros.data.bags.bag import BagFrame
from insightsee_ros.data.datasets.formats.node_records import RecordedPicture
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.data.datasets.rows.named_questions import AsTaught
from insightsee_ros.engine.image_input import with_caption
from insightsee_ros.evaluation.running.camera_topics import camera_changes, cameras_by_topic, topic_of
from insightsee_ros.settings.cameras import DEFAULT_CAMERA, NamedCamera
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

_PLAIN = NamedCamera()


class QuestionImages(NamedTuple):
    """The `images` and `rois` of an item's Question."""

    images: tuple[Frame | Encoded, ...]
    rois: tuple[Roi, ...]
    turned: SceneImage | None = None
    """Where the first image lies in the dataset's picture, if it was cut out and turned."""
    rotation: int = 0
    """That of the first image's camera, whether the image has been turned or the engine is going to turn it."""

    def published_regions(self, decision: Decision) -> Sequence[Region]:
        """The regions of a Decision about one image, in the pixels of the dataset's picture."""
        if not (turned := self.turned):
            return decision.regions
        sent, published = Scene([replace(turned, view=decision.views[0], rotation=0, aligned=None)]), Scene([turned])
        return [published.region(0, sent.box(r), label=r.label, confidence=r.confidence) for r in decision.regions]


class CameraReplay:
    """Warns when it is created if it cannot be sure which camera took a picture. Like Bag, it is not thread-safe."""

    def __init__(self, items: Iterable[Item], settings: Settings, as_taught: AsTaught | None = None) -> None:
        items = list(items)
        self._questions = {item.id: (item.question, item.name) for item in items}
        self._of_question = {
            (text, name): list(settings.cameras_of(name).values())
            for text, name in set(self._questions.values())
            if name or (as_taught and as_taught(Question(text), name))
        }
        self._stations = Stations(settings)
        self._at_stations = {name for name, own in settings.questions.items() if own.station}
        self._loaded: dict[str, Frame | Encoded] = {}
        self._warn_once, self._warn_of_blank = cache(logger.warning), not settings.allow_blank_frames
        self._cameras = cameras_by_topic(items, settings)
        self._captions = any(_caption_of(picture) for item in items for picture in item.pictures)
        if changes := camera_changes(settings.all_cameras()[DEFAULT_CAMERA]):
            _warn_of_plain_files([item for item in items if not self._cameras_of_question(item)], changes)

    def preparation(self, item: Item) -> dict[str, Any]:
        """The rotation and the content that each of the item's pictures gets."""
        return {
            f"{setting} of picture {index + 1}" if index else setting: getattr(camera, setting)
            for index, camera in enumerate(self._cameras_of_pictures(item))
            for setting in ("rotation", "content")
        }

    def camera_of(self, item: Item) -> NamedCamera | None:
        """The camera whose rotation and content the item's first picture gets.

        A record has none. A picture file without a topic has one only if its question is named or taught.
        """
        return self._cameras.get(topic_of(item)) or next(iter(self._cameras_of_question(item)), None)

    def station_of(self, item: Item) -> Station | None:
        """The station of the item's question. Raises SettingsError if it cannot be used."""
        return self._stations.of(self._question_of(item)[1])

    def _question_of(self, item: Item) -> tuple[str, str]:
        original = self._questions.get(item.id.rpartition("#")[0]) if item.probe else None  # a probe rewords it
        return original or (item.question, item.name)

    def _cameras_of_question(self, item: Item) -> list[NamedCamera]:
        is_record = isinstance(item.pictures[0], RecordedPicture)
        return [] if is_record else self._of_question.get(self._question_of(item), [])

    def _cameras_of_pictures(self, item: Item) -> list[NamedCamera]:
        """After the first picture come those of a named question's other cameras, if it has any."""
        cameras = [self.camera_of(item) or _PLAIN, *self._cameras_of_question(item)[1:]]
        return (cameras + [_PLAIN] * len(item.pictures))[: len(item.pictures)]

    def images_for(self, item: Item) -> QuestionImages | Failure:
        """The engine aligns the frame of a question that it is asked by name, on whichever machine it runs."""
        # A level changes the wording, and a region of zeros would say that the picture is prepared.
        is_left_to_the_engine = item.name in self._at_stations and not item.level and set(item.rois) != {Roi()}
        is_left_to_the_engine &= not isinstance(item.pictures[0], RecordedPicture)
        return self._images(item, as_published=True) if is_left_to_the_engine else self.prepared(item)

    def prepared(self, item: Item) -> QuestionImages | Failure:
        """Like `images_for`, but a frame is aligned here. The Failure is NotAtStation for one of another place."""
        station, first = self.station_of(item), item.pictures[0]
        if station and isinstance(first, RecordedPicture) and first.station != station.digest:
            cure = "To use it, put its own picture back, as the first by name." if first.station else "Use newer ones."
            return NotAtStation(f"The record was not aligned to the picture of the station {station.path}. {cure}")
        return self._images(item, station=station)

    def _images(
        self, item: Item, *, station: Station | None = None, as_published: bool = False
    ) -> QuestionImages | Failure:
        first, *others = item.pictures
        camera = self.camera_of(item)
        if camera and isinstance(first, BagFrame) and first.content == "auto":  # a row's own content wins
            item = replace(item, pictures=(replace(first, content=camera.content), *others))
        try:  # the last item's pictures are kept, because the next item often uses them too
            self._loaded = {p.digest: self._loaded.get(p.digest) or p.load() for p in item.pictures}
        except (Failure, InputError, OSError) as error:
            return Failure(Status.BAD_FRAME, f"The picture of {item.id} cannot be used: {error}")
        images = tuple(self._loaded[picture.digest] for picture in item.pictures)
        try:
            if camera:
                published = QuestionImages(images, item.rois, rotation=camera.rotation)
                frame = self._checked_frame(camera, item, images[0])
                return published if as_published else self._through(camera, item, published, frame, station)
            if self._captions:
                captions = map(_caption_of, item.pictures)
                images = tuple(map(with_caption, map(as_frame, images), captions))
            if isinstance(first, RecordedPicture):  # the node has cropped and turned it already
                return QuestionImages(_as_prepared(map(as_frame, images)), ())
        except Failure as failure:
            return failure
        return QuestionImages(images, item.rois)

    def whole_pictures(self, item: Item) -> tuple[Frame | Encoded, ...]:
        """The item's pictures, upright but neither aligned nor cropped. Empty if they cannot be read."""
        prepared = self._images(replace(item, rois=()))
        return () if isinstance(prepared, Failure) else prepared.images

    def _checked_frame(self, camera: NamedCamera, item: Item, picture: Frame | Encoded) -> Frame:
        frame = as_frame(picture, "auto" if (topic := topic_of(item)) else camera.content)
        if topic and not isinstance(item.pictures[0], BagFrame):
            self._check_rendering(frame, camera, topic)
        if self._warn_of_blank and (colour := blank_colour(frame)):
            self._warn_of_blank = False
            logger.warning(
                "The frame of %s is all %s, and others may be too. The evaluation asks about such frames, but the node "
                "would refuse them as bad_frame. Remove their rows, or set allow_blank_frames as on the robot.",
                *(item.id, colour),
            )
        return frame

    def _through(
        self, camera: NamedCamera, item: Item, published: QuestionImages, frame: Frame, station: Station | None
    ) -> QuestionImages:
        if not (station or camera.rotation or any(map(camera_changes, self._cameras_of_question(item)))):
            return published
        cameras, rois = self._cameras_of_pictures(item), chain(published.rois, repeat(Roi()))
        prepared: list[SceneImage] = []
        for picture, own, roi in zip(published.images, cameras, rois, strict=False):
            whole, at = (as_frame(picture, own.content), None) if prepared else (frame, station)
            prepared.append(SceneImage.of(whole, roi, name="", rotation=own.rotation, station=at))
        if doubt := prepared[0].not_at_station:
            raise NotAtStation(doubt)
        return QuestionImages(_as_prepared(Scene(prepared).frames()), (), prepared[0], camera.rotation)

    def _check_rendering(self, sampled: Frame, camera: NamedCamera, topic: str) -> None:
        fits = not sampled.rendering if camera.content == "light" else camera.content in sampled.rendering
        if camera.content != "auto" and not fits:
            self._warn_once(
                "The camera of %s has content %s, but its picture files were not rendered that way, and are sent as "
                "they are. Write them again with `insightsee sample --content %s`.",
                *(topic, camera.content, camera.content),
            )


def _as_prepared(frames: Iterable[Frame]) -> tuple[Frame, ...]:
    return tuple(replace(frame, prepared=True) for frame in frames)


def is_camera_known(item: Item, settings: Settings) -> bool:
    """Whether the settings describe the item's camera. Otherwise its file may be cropped and upright already."""
    return bool(topic_of(item)) or settings.describes_a_camera(item.name)


def _caption_of(picture: object) -> str:
    return picture.caption if isinstance(picture, RecordedPicture) else ""


def _warn_of_plain_files(items: list[Item], changes: str) -> None:
    if plain := [item for item in items if not (topic_of(item) or isinstance(item.pictures[0], RecordedPicture))]:
        logger.warning(
            "The camera has %s, but %d questions, such as %s, are about picture files, which are sent as they are. "
            "If the files hold frames as the camera published them, declare a named question, or fill in the "
            "columns bag and topic.",
            *(changes, len(plain), plain[0].id),
        )
