"""Saving a camera's frame as a station, and writing the settings of a question that is asked there."""

import json
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

from insightsee_ros.cameras.decoding.picture_files import as_png
from insightsee_ros.cameras.pictures import PICTURE_SUFFIX, as_frame, read_picture
from insightsee_ros.cameras.stations.files import picture_files
from insightsee_ros.cameras.stations.station import Station
from insightsee_ros.common.atomic import write_file
from insightsee_ros.core import Encoded, Failure, InputError, Status, printable
from insightsee_ros.core.activity import Snapshot
from insightsee_ros.nodes.live.own_requests import comma_separated
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.validation import NAME

_FOLDER = Path("stations")


class NewStation(BaseModel):
    name: str
    camera: str = ""


def save_station(name: str, snapshot: Snapshot) -> None:
    """It refuses a stale frame and one that the node could not start with, and it never replaces a file."""
    path = _path_of(name)
    if snapshot.message:
        raise Failure(Status.STALE_FRAME, f"Nothing was saved. {snapshot.message}")
    if taken := _existing(name):
        raise InputError(
            f"{taken} exists already, and what was taught there depends on it. Open it, or choose another name."
        )
    image = snapshot.pictures[0].image
    Station(str(path), {path.name: as_frame(image)}, [""])  # this raises for a view without enough detail
    path.parent.mkdir(exist_ok=True)
    write_file(path, image.data)


def saved_station(name: str) -> tuple[Path, Encoded]:
    """The station's file or folder, and its picture in the pixels that the node reads."""
    if not (path := _existing(name)):
        raise InputError(f"{_path_of(name)} does not exist. Check the name, or save the frame as a new station.")
    return path, Encoded(as_png(read_picture(picture_files(str(path))[0])), format="png")


def _existing(name: str) -> Path | None:
    """A station that was not made on the page may be a JPEG, or a folder of pictures."""
    new = _path_of(name)
    pictures = [file for file in sorted(new.parent.glob(f"{new.stem}.*")) if PICTURE_SUFFIX.fullmatch(file.suffix)]
    return next(filter(Path.exists, [*pictures, new.with_suffix("")]), None)


def _path_of(name: str) -> Path:
    return (_FOLDER / f"{_checked_name(name, 'station')}.png").absolute()


class NewQuestion(BaseModel):
    name: str
    question: str
    choices: str = ""
    camera: str = ""
    station: str
    region: tuple[int, int, int, int] | None = None

    def as_yaml(self) -> str:
        """A whole parameter file. Raises SettingsError for what the node would refuse."""
        name, cameras = _checked_name(self.name, "question"), [self.camera] * (self.camera not in ("", DEFAULT_CAMERA))
        if not (question := _one_line(self.question)):
            raise InputError("Type the question, such as 'Which light is on?'.")
        given = {"question": question, "choices": comma_separated(_one_line(self.choices)), "cameras": cameras}
        fields = {
            key: value for key, value in (given | {"station": self.station, "rois": self.region}).items() if value
        }
        Settings().changed({"camera_names": cameras, "question_names": [name], "questions": {name: fields}})
        lines = [
            "/**:",
            "  ros__parameters:",
            "    # Keep your other names in this list.",
            f"    question_names: [{_quoted(name)}]",
            "    questions:",
            f"      {name if yaml.safe_load(name) == name else _quoted(name)}:",
            *(f"        {key}: {_quoted(value)}" for key, value in fields.items()),
        ]
        return "".join(f"{line}\n" for line in lines)


def _checked_name(name: str, of: str) -> str:
    if not NAME.fullmatch(name := name.strip()):
        raise InputError(f"Give the {of} a name of letters, digits and _ that begins with a letter, such as pump_1.")
    return name


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def _quoted(value: Any) -> str:
    """JSON is YAML with every string quoted, so ROS does not read any string as a number or a boolean."""
    return json.dumps(value, ensure_ascii=False)
