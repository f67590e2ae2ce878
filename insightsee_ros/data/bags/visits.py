"""Finds the robot's visits to its stations in bags, and the best frame of each visit."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import NamedTuple

import cv2

from insightsee_ros.cameras.decoding.content import base_topic
from insightsee_ros.cameras.stations.details import SmallFrame
from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.cameras.stations.station import NotAtStation, Station
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import Content, Frame, InputError, Roi, listed
from insightsee_ros.data.bags.bag import Bag, BagFrame
from insightsee_ros.data.bags.camera_names import cameras_named_for
from insightsee_ros.data.bags.sampling import (
    Sampled,
    bags_to_sample,
    decoded,
    evenly_spread,
    frames_by_time,
    write_sample,
)
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

_INTERVAL, _FRAMES_OF_A_SHORT_BAG = 0.5, 500  # a long bag is looked at every half second, and a short one more often
_MAX_INTERRUPTION = 2.5  # seconds in which the view may be blocked or blurred within one visit
_MAX_SILENCE = 30.0  # seconds without any frame, after which the robot may have been away

_Questions = dict[Station, list[str]]


class _Candidate(NamedTuple):
    frame: BagFrame
    names: list[str]
    """The questions whose regions are in view."""
    quality: float


@dataclass
class _Visit:
    best: _Candidate
    last_time: float
    was_interrupted: bool = False

    def is_over(self, time: float) -> bool:
        return time - self.last_time > (_MAX_INTERRUPTION if self.was_interrupted else _MAX_SILENCE)

    def add(self, candidate: _Candidate) -> None:
        self.best = max(self.best, candidate, key=lambda own: (len(own.names), own.quality))
        self.last_time, self.was_interrupted = candidate.frame.time, False


class VisitFinder:
    def __init__(self, settings: Settings, *, only: str, topic: str, content: Content, every: float, on: str) -> None:
        """`only` is the name of the one question to look for, if not all. The others are the flags of `sample`."""
        self._settings, self._topic, self._content, self._every, self._on = settings, topic, content, every, on
        self._by_camera: dict[str, _Questions] = {}
        stations, self._hint = Stations(settings), ""
        for name in [only] if only else settings.questions:
            if station := stations.of(name):
                camera = next(iter(settings.cameras_of(name)))
                self._by_camera.setdefault(camera, {}).setdefault(station, []).append(name)
        if not self._by_camera:
            raise InputError(
                "No named question has a station, so there are no visits to find. Set questions.<name>.station, or "
                "give --question with --every or --on."
            )
        if others := [name for name, named in settings.questions.items() if not (only or named.station)]:
            logger.warning("These questions have no station, and get no rows: %s.", ", ".join(others))

    def sample(self, paths: Sequence[Path], out: Path, *, most: int) -> tuple[int, dict[Station, int]]:
        """Write the best frames. Returns the number of pictures, and the number of visits found to each station."""
        found: dict[Station, list[Sampled]] = {station: [] for own in self._by_camera.values() for station in own}
        with bags_to_sample(paths, out) as bags:
            for bag, (camera, questions) in product(bags, self._by_camera.items()):
                for station, best in self._visits(self._frames(bag, camera), questions):
                    found[station].append(Sampled(best.frame, best.names, place=Path(station.path).stem))
            if not (chosen := [sampled for own in found.values() for sampled in evenly_spread(own, most)]):
                cure = self._hint or "Check the topic, and that the stations' pictures are frames of this camera."
                raise InputError(f"No frame shows a station with the region of one of its questions. {cure}")
            return write_sample(bags, chosen, out), {station: len(own) for station, own in found.items()}

    def _frames(self, bag: Bag, name: str) -> list[BagFrame]:
        camera = self._settings.all_cameras()[name]
        frames = bag.frames(self._topic_of(bag, name), camera.content if self._content == "auto" else self._content)
        usual = min(_INTERVAL, (frames[-1].time - frames[0].time) / _FRAMES_OF_A_SHORT_BAG)
        return frames_by_time(bag, frames, every=self._every or max(usual, 0.001), on=self._on)

    def _topic_of(self, bag: Bag, name: str) -> str:
        """`--topic` is that of the default camera, or of the only one. Empty means the bag's only image topic."""
        is_meant = name == DEFAULT_CAMERA or len(self._by_camera) == 1
        if is_meant and self._topic:
            return self._topic
        cameras = self._settings.all_cameras()
        fitting = [topic for topic in bag.image_topics if name in cameras_named_for(topic, cameras)]
        if len(set(map(base_topic, fitting))) == 1:
            return fitting[0]
        if not is_meant:
            raise InputError(
                f"It is not clear which topic of {bag.path} the camera {name} has. "
                f"Set cameras.{name}.topic to {listed(bag.image_topics)}."
            )
        return ""

    def _visits(self, frames: list[BagFrame], questions: _Questions) -> Iterator[tuple[Station, _Candidate]]:
        """A visit ends when the robot is at another station, or has not been at this one for a while."""
        current: dict[Station, _Visit] = {}
        for frame in with_progress(frames, "Looking for stations"):
            seen = self._stations_in(frame, questions)
            for station, visit in list(current.items()):
                visit.was_interrupted |= station not in seen
                has_left = station not in seen and bool(seen.keys() - current.keys())
                if has_left or visit.is_over(frame.time):
                    yield station, current.pop(station).best
            for station, candidate in seen.items():
                current.setdefault(station, _Visit(candidate, frame.time)).add(candidate)
        yield from ((station, visit.best) for station, visit in current.items())

    def _stations_in(self, stored: BagFrame, questions: _Questions) -> dict[Station, _Candidate]:
        if not (frame := decoded(stored)):
            return {}
        seen, sharpness = {}, _sharpness(frame)
        for station, names in questions.items():
            self._hint = self._hint or station.other_camera(frame)
            if in_view := [name for name in names if self._is_in_view(name, station, frame)]:
                seen[station] = _Candidate(stored, in_view, station.resemblance(frame) * sharpness)
        return seen

    def _is_in_view(self, name: str, station: Station, frame: Frame) -> bool:
        with suppress(NotAtStation):
            return bool(station.placement(frame, (self._settings.questions[name].regions or [Roi()])[0]))
        return False


def _sharpness(frame: Frame) -> float:
    """A frame that was taken while the robot still moved has weaker edges. The blur first removes the noise."""
    return float(cv2.Laplacian(cv2.GaussianBlur(SmallFrame.of(frame).grey, (0, 0), 1), cv2.CV_32F).std())
