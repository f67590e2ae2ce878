"""Recognises what a path holds: bags, memories, records and pictures, at any depth."""

import re
from contextlib import ExitStack
from pathlib import Path

from insightsee_ros.cameras.pictures import PICTURE_SUFFIX
from insightsee_ros.core import InputError
from insightsee_ros.data.bags.folder import METADATA_FILE, looks_like_a_bag
from insightsee_ros.data.datasets.formats.answer_folders import files_in, natural_order
from insightsee_ros.data.records.format import RECORD_FILE
from insightsee_ros.memory.indexes.bag import BagIndex, is_bag_name
from insightsee_ros.memory.indexes.files import FileIndex
from insightsee_ros.memory.source import PICTURES_FOLDER, MemoryFolder, Source
from insightsee_ros.memory.store import STORE_FILE
from insightsee_ros.settings.cameras import CameraOptions

_OTHER_PICTURES = re.compile(r"(?i)\.(?:hei[cf]|hif|jxl|dng)")  # these are tried, so that none is left out in silence


def sources_at(path: Path, stack: ExitStack, *, topic: str, camera: CameraOptions) -> list[Source]:
    """Nothing is indexed yet. Raises InputError."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a bag, a folder of pictures, records or a memory.")
    if path.is_file() and path.name != STORE_FILE and (is_bag_name(path) or looks_like_a_bag(path)):
        return [BagIndex(path, stack, topic, camera)]
    folder = path if path.is_dir() else path.parent
    files = list(files_in(path)) if path.is_dir() else [Path(path.name)]
    memories = [file.parent for file in files if file.name == STORE_FILE]
    memories = [own for own in memories if (folder / own / PICTURES_FOLDER).is_dir()]  # other programs use that name
    bag_folders = {file.parent for file in files if file.name == METADATA_FILE}
    bag_folders = {own for own in bag_folders if any(map(is_bag_name, (folder / own).iterdir()))}
    bags = [*sorted(bag_folders), *(file for file in files if is_bag_name(file) and file.parent not in bag_folders)]
    taken = {memory / PICTURES_FOLDER for memory in memories} | {own.parent for own in files if own.name == RECORD_FILE}
    pictures = [own for own in files if own.name == RECORD_FILE or (_is_a_picture(own) and own.parent not in taken)]
    pictures.sort(key=lambda file: natural_order(file.as_posix()))
    sources = [
        *(MemoryFolder(folder / memory) for memory in memories),
        *(BagIndex(folder / bag, stack, topic, camera) for bag in bags),
        *([FileIndex(path, pictures)] if pictures else []),
    ]
    if not sources:
        raise InputError(f"{path} holds no bag, picture, record or memory. Check the path. A video cannot be searched.")
    return sources


def _is_a_picture(file: Path) -> bool:
    return bool(PICTURE_SUFFIX.fullmatch(file.suffix) or _OTHER_PICTURES.fullmatch(file.suffix))
