"""A folder with one subfolder of pictures for each answer, such as bay/yes/ and bay/no/."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

from insightsee_ros.answers.kinds.yes_no import YES_NO_WORDS
from insightsee_ros.answers.task import LETTERS
from insightsee_ros.cameras.pictures import PICTURE_SUFFIX
from insightsee_ros.core import InputError
from insightsee_ros.data.datasets.rows.cannot_tell import CANNOT_TELL, is_cannot_tell
from insightsee_ros.data.datasets.rows.cells import Cells
from insightsee_ros.data.datasets.rows.picture_files import PictureFile, PictureFolder
from insightsee_ros.data.datasets.rows.positions import CHOICE_AT_POSITION
from insightsee_ros.data.datasets.rows.raw_row import RawRow, folded

logger = logging.getLogger(__name__)

NAME = "folder of pictures"
# File managers, archivers and network drives leave these behind.
_HIDDEN = re.compile(r"(?is)\..*|thumbs\.db|desktop\.ini|icon\r|__macosx|@eadir|\$recycle\.bin|lost\+found")
_UNREADABLE_SUFFIX = re.compile(r"(?i)\.(?:hei[cf]|hif|jxl|dng)")
_UNLABELLED = re.compile(r"(?i)_?(?:no[ _-]?label|unlabell?ed|untagged|unsorted)")  # CVAT writes no_label
_SPLIT = r"(?:train|test)(?:ing)?|val|valid|validation|eval|holdout"
_MASKS = r"ground[ _-]?truth|gt|masks|segmentation(?:class|object)"
# The folders into which published datasets and labelling tools divide their pictures.
_PART = re.compile(
    rf"(?:{_SPLIT})(?:[ _-]?(?:\d+|set|data|images|public|private\w*))?|{_MASKS}|(?:jpeg)?images|labels|annotations"
)
_MAX_CONFLICTS_SHOWN = 10


class _Picture(NamedTuple):
    folder: str
    """The name of the answer's folder."""
    inside: Path
    """The path inside that folder."""

    def __str__(self) -> str:
        return f"{self.folder}/{self.inside.as_posix()}"


def read_rows(root: Path) -> list[RawRow]:
    """The rows have no question. The list is empty if no subfolder holds a picture."""
    files = list(files_in(root))
    usable = {file for file in files if file.parent.name and PICTURE_SUFFIX.fullmatch(file.suffix)}
    undecided = {file for file in usable if is_cannot_tell({"answer": file.parts[0]})}
    unlabelled = {file for file in usable if _UNLABELLED.fullmatch(file.parts[0])}
    _refuse_unreadable_answers(files, used := {file.parts[0] for file in usable})
    for name in sorted({file.parts[0] for file in unlabelled}):
        logger.warning("%s: the pictures in %s are left out as unlabelled. If it is an answer, rename it.", root, name)
    if not (usable := usable - undecided - unlabelled):
        return []
    # File names usually count up with time, so this order puts the frames of one scene next to each other.
    pictures = [_Picture(file.parts[0], Path(*file.parts[1:])) for file in usable]
    pictures.sort(key=lambda picture: (natural_order(picture.inside.as_posix()), picture))
    try:
        _check_layout(pictures)
        answers, choices = _answers(Counter(picture.folder for picture in pictures))
    except InputError as error:
        raise InputError(f"{error}{label_file_hint(root)}") from error
    folder = PictureFolder(root)
    stored = {picture: folder.picture(str(picture)) for picture in pictures}
    _refuse_two_answers(root, stored, answers)

    rows, groups = [], _groups(pictures)
    uses = Counter(picture.inside for picture in pictures)
    for picture in pictures:
        # An id without the answer stays the same when the user corrects a label by moving the picture.
        name = picture.inside.as_posix() if uses[picture.inside] == 1 else str(picture)
        cells: dict[str, Any] = {"id": name, "image": stored[picture], "group": groups[picture]}
        answer = answers[picture.folder]
        cells |= {"choices": choices, CHOICE_AT_POSITION: answer} if choices else {"kind": "yes_no", "answer": answer}
        rows.append(RawRow(str(picture), cells))
    rows += [RawRow(str(file), {"id": str(file)}, left_out=CANNOT_TELL) for file in undecided]
    rows += [RawRow(str(file), {}, left_out="unlabelled") for file in unlabelled]
    return rows + list(_left_out(root, sorted(set(files) - usable - undecided - unlabelled), used=used))


def label_file_hint(root: Path) -> str:
    """A sentence for an error message, if the folder looks like the export of a labelling tool."""
    for pattern in ("*.json", "annotations/*.json", "*/_annotations.coco.json"):
        for file in sorted(root.glob(pattern)):
            name = file.relative_to(root)
            return f" If {name} holds the labels, as in a COCO or Label Studio export, give that file."
    if any(root.glob("*.xml")) or any(root.glob("*/*.xml")):
        return " Labels in XML, as Pascal VOC and CVAT write them, are not read. Export them as COCO or YOLO."
    return ""


def _refuse_unreadable_answers(files: list[Path], readable_folders: set[str]) -> None:
    """Leaving out all pictures of an answer would change the question."""
    for file in files:
        if file.parent.name and file.parts[0] not in readable_folders and _UNREADABLE_SUFFIX.fullmatch(file.suffix):
            raise InputError(f"{file}: {file.suffix[1:].upper()} pictures cannot be read. Convert them to JPEG or PNG.")


def _is_ignored(path: Path) -> bool:
    """A run that `eval --out` has put among the answers has pictures too."""
    return bool(_HIDDEN.fullmatch(path.name)) or (path / "run.json").is_file()


def files_in(root: Path, inside: Path = Path()) -> Iterator[Path]:
    """Every file's path inside `root`. Links are followed, except those that lead back to a folder above them."""
    above = {(root / folder).resolve() for folder in (inside, *inside.parents)}
    for path in sorted((root / inside).iterdir()):
        if _HIDDEN.fullmatch(path.name):
            continue
        if not path.is_dir():
            yield inside / path.name
        elif not _is_ignored(path) and path.resolve() not in above:
            yield from files_in(root, inside / path.name)


def natural_order(name: str) -> list[Any]:
    """A sort key that puts frame2 before frame10."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]


def _check_layout(pictures: list[_Picture]) -> None:
    """Refuse folders that are not answers. One such name among others, as in train and bus, is taken for an answer."""
    outer = {folded(picture.folder) for picture in pictures}
    inner = {folded(picture.inside.parts[0]) if picture.inside.parent.name else "" for picture in pictures}
    if outer <= YES_NO_WORDS.keys():
        return
    for picture in pictures:
        if mvtec := re.match(r"(?i)(.*?/)??ground_truth/[^/]+/|(.+/)train/good/", str(picture)):
            raise InputError(
                "this is MVTec's layout, whose folders train, test and ground_truth are not answers. "
                f"Give the folder {mvtec[1] or mvtec[2] or ''}test, which has a subfolder for each answer."
            )
    parts = {name for name in outer if _PART.fullmatch(name)}
    if "" not in inner and (parts == outer or inner <= YES_NO_WORDS.keys()):
        first, second = pictures[0].folder, pictures[0].inside.parts[0]
        raise InputError(
            f"the answers seem to be one level further down, as in {first}/{second}. "
            f"Give the folder {first}, or put the answers first, as in {second}/{first}."
        )
    if outer & {"good", "normal", "abnormal"} and (masks := {n for n in outer if re.fullmatch(f"{_MASKS}|mask", n)}):
        raise InputError(f"the subfolder {min(masks)} seems to hold the masks of defects. Move it out, or rename it.")
    if len(parts) > 1:
        raise InputError(
            f"the subfolders {' and '.join(sorted(parts))} are parts of a dataset, and not answers. "
            "Give a folder that has one subfolder for each answer, or a table of labels."
        )


def _answers(sizes: Counter[str]) -> tuple[dict[str, str], list[str]]:
    """Return the answer of each folder, and the choices. A yes/no question has no choices."""
    texts = {name: Cells({"answer": name}).text("answer") for name in sizes}
    if all(folded(text) in YES_NO_WORDS for text in texts.values()):
        return {name: YES_NO_WORDS[folded(text)] for name, text in texts.items()}, []
    usual = {folded(texts[name]): texts[name] for name in sorted(sizes, key=lambda name: (sizes[name], name))}
    choices = sorted(usual.values(), key=natural_order)
    if len(choices) == 1:
        raise InputError(
            f"only the subfolder {choices[0]!r} has pictures. "
            "Make a subfolder for each answer, such as yes and no, or give a table of labels."
        )
    if len(choices) > len(LETTERS):
        raise InputError(f"{len(choices)} subfolders have pictures. Keep {len(LETTERS)} at most, one for each choice.")
    return {name: usual[folded(text)] for name, text in texts.items()}, choices


def _refuse_two_answers(root: Path, stored: dict[_Picture, PictureFile], answers: dict[str, str]) -> None:
    """Only files of equal size can be copies of each other, so most files need not be read here."""
    by_size, conflicts = defaultdict(list), []
    for picture in stored:
        by_size[(root / str(picture)).stat().st_size].append(picture)
    for equal in by_size.values():
        first_copy: dict[str, _Picture] = {}
        for picture in equal if len({answers[picture.folder] for picture in equal}) > 1 else ():
            first = first_copy.setdefault(stored[picture].digest, picture)
            if answers[first.folder] != answers[picture.folder]:
                conflicts.append(f"{first} and {picture} are the same picture, under two answers. Remove one.")
    if conflicts:
        more = [f"there are {len(conflicts)} such pairs."] * (len(conflicts) > _MAX_CONFLICTS_SHOWN)
        raise InputError("\n".join(conflicts[:_MAX_CONFLICTS_SHOWN] + more))


def _groups(pictures: list[_Picture]) -> dict[_Picture, str]:
    """A folder inside an answer's folder, such as a day's, is a group. A level that all pictures share is skipped."""
    folders = {picture: picture.inside.parent.parts for picture in pictures}
    shared = len(list(takewhile(lambda level: len(set(map(folded, level))) == 1, zip(*folders.values(), strict=False))))
    return {picture: "/".join(names[: shared + 1]) if names[shared:] else "" for picture, names in folders.items()}


def _left_out(root: Path, files: list[Path], *, used: set[str]) -> Iterator[RawRow]:
    """Warn of everything that the user may have meant to be part of the dataset."""
    for path in sorted(root.iterdir()):
        if path.is_dir() and path.name not in used and not _is_ignored(path):
            logger.warning("%s: the subfolder %r has no pictures, so it is not one of the answers.", root, path.name)
    warn_of_other_files(root, [file for file in files if file.parent.name])
    if loose := [file for file in files if PICTURE_SUFFIX.fullmatch(file.suffix)]:
        message = "%s: pictures in no subfolder are left out, such as %s (%d in all). Move each to its answer's folder."
        logger.warning(message, root, loose[0], len(loose))
    yield from (RawRow(file.name, {}, left_out="unsorted") for file in loose)


def warn_of_other_files(root: Path, files: list[Path]) -> None:
    if others := [file for file in files if not PICTURE_SUFFIX.fullmatch(file.suffix)]:
        message = "%s: files that are not pictures are left out, such as %s (%d in all). Save pictures as JPEG or PNG."
        logger.warning(message, root, others[0], len(others))
