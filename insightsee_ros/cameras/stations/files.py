"""The stations that the settings name, each read from its picture or its folder of pictures."""

import hashlib
import threading
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakValueDictionary

from insightsee_ros.cameras.pictures import PICTURE_SUFFIX, read_picture
from insightsee_ros.cameras.stations.station import Station
from insightsee_ros.core import Content, Failure, Question, Roi, SettingsError, Status, user_path
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.settings import Settings

_MAX_PICTURES = 16  # each makes every alignment a little slower
_WHAT_TO_GIVE = "Give a frame that the camera took there, or a folder of such frames."

_in_use = WeakValueDictionary[tuple[str, ...], Station]()  # an evaluation opens the same stations in several places


class Stations:
    """Each station is read once, so that editing its files cannot change the answers of a running node."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._lock = settings, threading.Lock()
        self._opened: dict[tuple[Path, Content], Station] = {}
        self._of_question: dict[str, Station] = {}

    def of(self, name: str) -> Station | None:
        """The station of the named question, if it has one. Raises SettingsError if that cannot be used."""
        if not (name and (named := self._settings.questions[name]).station):
            return None
        with self._lock:
            if name not in self._of_question:
                content = next(iter(self._settings.cameras_of(name).values())).content
                try:
                    if (key := (user_path(named.station).absolute(), content)) not in self._opened:
                        self._opened[key] = _read(named.station, content)
                    self._opened[key].area(named.regions[0] if named.regions else Roi())
                except (SettingsError, Failure) as error:
                    raise SettingsError(f"questions.{name}: {error}") from None
                self._of_question[name] = self._opened[key]
            return self._of_question[name]

    def asked_at(self, name: str, question: Question) -> Station | None:
        """Like `of`, for a complete question. Raises a `bad_request` Failure if its cameras or rois do not fit."""
        if (station := self.of(name)) and (question.cameras or not (question.pictures or question.same_frames_as)):
            cameras = [question.cameras] if isinstance(question.cameras, str) else question.cameras or [DEFAULT_CAMERA]
            if (own := next(iter(self._settings.cameras_of(name)))) not in cameras:
                raise Failure(
                    Status.BAD_REQUEST,
                    f"The station of {name} is a picture of the camera {own}, but cameras is {', '.join(cameras)}. "
                    "Leave cameras out, or declare another question with a station for that camera.",
                )
            station.area(dict(zip(cameras, question.rois, strict=False)).get(own, Roi()))
        return station

    def read_all(self) -> dict[Station, list[str]]:
        """Each station, with the names of its questions. Raises SettingsError."""
        found: dict[Station, list[str]] = {}
        for name in self._settings.questions:
            if station := self.of(name):
                found.setdefault(station, []).append(name)
        return found


def picture_files(path: str) -> list[Path]:
    """A station's files, in the order of their names. Raises SettingsError if it has none."""
    if not (place := user_path(path)).exists():
        start = "" if place.is_absolute() else f" A relative path starts in the working directory, {Path.cwd()}."
        raise SettingsError(f"The station's picture {path} does not exist.{start} {_WHAT_TO_GIVE}")
    try:
        files = sorted(_pictures_in(place), key=lambda file: file.name) if place.is_dir() else [place]
    except OSError as error:
        raise SettingsError(f"The station {path} cannot be read: {error.strerror}. Check its permissions.") from None
    if not files:
        raise SettingsError(f"The station's folder {path} has no picture, such as a JPEG or a PNG. {_WHAT_TO_GIVE}")
    return files


def _pictures_in(folder: Path) -> Iterator[Path]:
    return (file for file in folder.iterdir() if PICTURE_SUFFIX.fullmatch(file.suffix) and file.name[0] != ".")


def _read(path: str, content: Content) -> Station:
    files = (found := picture_files(path))[:_MAX_PICTURES]
    try:
        pictures = {str(file): read_picture(file, content) for file in files}
    except Failure as failure:
        raise SettingsError(f"The station's picture cannot be read. {failure}") from None
    digests = [hashlib.sha256(file.read_bytes()).hexdigest()[:16] for file in files]
    if not (station := _in_use.get(key := (path, content, *map(str, found), *digests))):
        _in_use[key] = station = Station(path, pictures, digests)
        if found != files:
            station.warnings.append(
                f"The station {path} has {len(found)} pictures, and only the first {len(files)} by name are used. "
                "Keep a few that differ in light or season."
            )
    return station
