"""VLMEvalKit's TSV files. They contain their pictures as base64, so they can be gigabytes in size."""

import base64
import csv
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from insightsee_ros.common.progress import with_progress
from insightsee_ros.common.text_file import NOT_UNICODE
from insightsee_ros.core import Encoded, Failure, InputError, Status
from insightsee_ros.data.datasets.item import PackedPicture, digest_of
from insightsee_ros.data.datasets.rows.raw_row import RawRow, column_name

_LONGEST_INDEX = 64  # a shorter `image` is the index of the row that holds the picture
# How JPEG, PNG, BMP, GIF, WebP and TIFF begin in base64.
_PICTURE = re.compile(rb"""(?:^|[\t'"])(?:/9j/|iVBOR|Qk|R0lGOD|UklGR|SUkq|TU0A)[A-Za-z0-9+/]{56}""")


def recognises(path: Path, head: bytes) -> bool:
    """Any table may have a column `index`. A VLMEvalKit table also has base64 pictures, or only `image_path`."""
    names = set(head.removeprefix(b"\xef\xbb\xbf").split(b"\n")[0].replace(b'"', b"").strip().lower().split(b"\t"))
    if not {b"index", b"question"} <= names:
        return False
    if b"image" not in names:
        return b"image_path" in names and b"images" not in names
    with path.open("rb") as file:
        return any(map(_PICTURE.search, file))


def read_rows(path: Path) -> Iterator[RawRow]:
    found: list[dict[str, Any]] = []
    with path.open("rb") as file:
        rows = _tsv_rows(file)
        header, offset = [column_name(name) for name in next(rows)], file.tell()
        for row in with_progress(rows, f"Reading {path.name}"):
            cells: dict[str, Any] = dict.fromkeys(header, "") | dict(zip(header, row, strict=False))
            if len(image := cells.get("image", "")) > _LONGEST_INDEX:
                load, parts = partial(_picture, path, offset, header.index("image")), enumerate(_listed(image))
                cells["image"] = [PackedPicture(digest_of(part.encode()), partial(load, n)) for n, part in parts]
            if any(row):
                found.append(cells)
            offset = file.tell()

    pictures_by_index = {cells["index"]: cells["image"] for cells in found if isinstance(cells.get("image"), list)}
    for cells in found:
        where, image = f"index {cells['index']}", cells.get("image")
        if isinstance(image, str):  # another row's index, or a file
            image = pictures_by_index.get(image, image)
        name = cells["index"] if pictures_by_index else cells.get("id") or cells["index"]
        own = {"id": name, "context": cells.get("hint") or cells.get("context")}
        yield RawRow(where, cells | own | {"image": image or _listed(cells.get("image_path", ""))})


def _picture(path: Path, offset: int, column: int, place: int) -> Encoded:
    with path.open("rb") as file:
        file.seek(offset)
        encoded = _listed(next(_tsv_rows(file))[column])[place]
    try:
        return Encoded(base64.b64decode(encoded))
    except ValueError as error:
        raise Failure(Status.BAD_FRAME, f"the image cell is not base64 ({error}).") from error


def _tsv_rows(file: BinaryIO) -> Iterator[list[str]]:
    """Read line by line, so that `file.tell()` gives the start of the next row."""
    try:
        yield from csv.reader((line.decode("utf-8-sig") for line in file), delimiter="\t")
    except UnicodeDecodeError as error:
        raise InputError(f"the file {NOT_UNICODE}") from error
    except csv.Error as error:
        raise InputError(f"the file is not TSV ({error}). Use it as published.") from error


def _listed(cell: str) -> list[str]:
    """A row with several pictures has them as a Python list."""
    return re.findall(r"""['"]([^'"]+)['"]""", cell) if cell.startswith("[") else [cell]
