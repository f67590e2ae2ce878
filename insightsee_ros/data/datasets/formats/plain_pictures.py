"""Pictures without any labels: one file, or a plain folder. `teach --normal` learns from these."""

import re
from pathlib import Path

from insightsee_ros.answers.kinds.yes_no import YES_NO_WORDS
from insightsee_ros.cameras.pictures import PICTURE_SUFFIX
from insightsee_ros.core import InputError
from insightsee_ros.data.datasets.formats import node_records
from insightsee_ros.data.datasets.formats.answer_folders import files_in, natural_order, warn_of_other_files
from insightsee_ros.data.datasets.rows.picture_files import PictureFolder
from insightsee_ros.data.datasets.rows.raw_row import RawRow, folded
from insightsee_ros.data.records.format import LABELS_FILE

NAME = "plain pictures"
_NOT_NORMAL = re.compile(
    r"(?i)(?:abnormal|anomal|defect|unusual|change|fault|broken|damage)\w*"
    r"|bad|ng|nok|not[ _-]?(?:ok|good|normal)|ground[ _-]?truth|masks?"
)


def are_at(path: Path) -> bool:
    """Whether `path` is a picture, or a folder of pictures that nothing labels."""
    if not path.is_dir():
        return path.is_file() and bool(PICTURE_SUFFIX.fullmatch(path.suffix))
    if (path / LABELS_FILE).is_file() or any(node_records.each_folder_at(path)):
        return False
    answers = (own for own in path.iterdir() if own.is_dir() and folded(own.name) in YES_NO_WORDS)
    return _has_a_picture(path) and not any(map(_has_a_picture, answers))


def _has_a_picture(folder: Path) -> bool:
    return any(PICTURE_SUFFIX.fullmatch(file.suffix) for file in files_in(folder))


def read_rows(path: Path) -> list[RawRow]:
    """The rows have no question, and each subfolder is a group."""
    if not path.is_dir():
        return [_row(PictureFolder(path.parent), Path(path.name))]
    files = sorted(files_in(path), key=lambda file: natural_order(file.as_posix()))
    pictures = [file for file in files if PICTURE_SUFFIX.fullmatch(file.suffix)]
    for folder in sorted({file.parent for file in pictures}):
        if any(map(_NOT_NORMAL.fullmatch, folder.parts)):
            raise InputError(
                f"the subfolder {folder} does not seem to hold normal pictures. Give only the folder that does. "
                "To add examples of changes, name the two subfolders after their answers, yes and no."
            )
    warn_of_other_files(path, files)
    folder_of_pictures = PictureFolder(path)
    return [_row(folder_of_pictures, file) for file in pictures]


def _row(folder: PictureFolder, file: Path) -> RawRow:
    name, group = file.as_posix(), file.parent.as_posix() if file.parent.name else ""
    return RawRow(name, {"id": name, "image": folder.picture(name), "group": group})
