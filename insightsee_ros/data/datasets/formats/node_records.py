"""The node's records as a dataset. Each record is a folder. Its label is in record.json or in a shared labels.csv."""

import logging
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import InputError, Roi, SettingsError
from insightsee_ros.data.datasets.formats import detect
from insightsee_ros.data.datasets.rows.cells import Cells
from insightsee_ros.data.datasets.rows.picture_files import PictureFile, PictureFolder
from insightsee_ros.data.datasets.rows.raw_row import RawRow, errors_at, parse_json
from insightsee_ros.data.records.format import FORMAT, FORMAT_VERSION, LABELS_FILE, RECORD_FILE

logger = logging.getLogger(__name__)

NAME = "records"
_LABEL_FIELDS = ("answer", "boxes", "tolerance", "dimension", "group")
_QUESTION_FIELDS = ("question", "choices", "kind", "context")


@dataclass(frozen=True)
class RecordedPicture(PictureFile):
    """A picture as the node sent it: already cropped and upright."""

    caption: str
    name: str = ""
    """The named question for which it was taken. The settings at hand may not declare it."""
    frame_size: tuple[int, int] | None = None
    """The width and height of the frame as its camera published it, if the record says."""
    camera: str = ""
    region: Roi = field(default_factory=Roi)
    station: str = ""
    """The digest of the station that it was aligned to. `region` is then in that station's pixels."""


def each_folder_at(path: Path) -> Iterator[Path]:
    """The record folders at `path`. Any other kind of dataset has none. Their names sort from oldest to newest."""
    folder = (path.parent if path.name in (RECORD_FILE, LABELS_FILE) and path.is_file() else path).resolve()
    if (folder / RECORD_FILE).is_file() and path.name != LABELS_FILE:
        return iter([folder])
    return (child for child in folder.glob("[!.]*") if (child / RECORD_FILE).is_file())


def read_rows(folders: list[Path], stack: ExitStack) -> Iterator[RawRow]:
    """The node may delete old records at any time, so a temporary folder holds their pictures until `stack` closes."""
    temporary = Path(stack.enter_context(TemporaryDirectory(prefix="insightsee-records-")))
    pictures, rows, requests = PictureFolder(temporary), dict[str, dict[str, Any]](), dict[str, str]()
    for folder in with_progress(folders, "Reading records"):
        try:
            document = read_document(folder / RECORD_FILE)
            captions = _captions(document)
            names = [_link_or_copy(folder, name, temporary) for name in picture_names(document)]
        except (SettingsError, OSError) as error:
            if isinstance(error, FileNotFoundError) or not (folder / RECORD_FILE).exists():
                yield RawRow(folder.name, {}, left_out="deleted")
                continue
            raise InputError(f"{folder.name}/{RECORD_FILE}: {error}") from error
        if not names:
            yield RawRow(folder.name, {}, left_out="pictureless")
            continue
        if document.get("not_at_station"):  # its picture is a whole frame of another place
            yield RawRow(folder.name, {}, left_out="not-at-the-station")
            continue
        if document.get("targets") and names[1:]:  # a box would not say which picture it is in
            yield RawRow(folder.name, {}, left_out="multi-picture locate")
            continue
        view = Cells(document).text("name"), *_only_view(document)
        shown = [RecordedPicture(pictures, name, captions.get(Path(name).name, ""), *view) for name in names]
        rows[folder.name] = cells_of(document) | {"id": folder.name, "images": shown}
        requests[folder.name] = request_id_of(document)

    sheet = folders[0].parent / LABELS_FILE
    labels = labels_by_id(_sheet_rows(sheet))
    for name, label in labels_of_records(labels, requests).items():
        row = rows[name]
        yield RawRow(f"{name} and {label.where}", row | label.cells) if label else RawRow(f"{name}/{RECORD_FILE}", row)
    if folders[1:] and (unused := labels.keys() - rows.keys() - set(requests.values())):
        logger.warning("%s: %d ids match no record with a picture, such as %r.", LABELS_FILE, len(unused), min(unused))


def cells_of(document: dict[str, Any]) -> dict[str, Any]:
    """The question and the label of a record, as the cells of a dataset's row."""
    if targets := Cells(document).values("targets"):
        asked = {"target": "|".join(map(str, targets)), "context": document.get("context")}
    else:
        asked = {name: document.get(name) for name in _QUESTION_FIELDS}
    return asked | {name: document.get(name) for name in _LABEL_FIELDS}


def request_id_of(document: dict[str, Any]) -> str:
    decision = document.get("decision")
    return str(decision.get("request_id", "")) if isinstance(decision, dict) else ""


def picture_names(document: dict[str, Any]) -> list[str]:
    for name in (names := Cells(document).values("images")):
        if not isinstance(name, str) or not name.isprintable() or Path(name).name != name:
            raise InputError(f'images has {name!r}. List only files inside the record folder, such as "1.jpg".')
    return names


def labels_of_records(labels: dict[str, RawRow], requests: dict[str, str]) -> dict[str, RawRow | None]:
    """Find each record's row in labels.csv. `requests` has the request_id of each record, by its folder's name."""
    found, request_counts = {}, Counter(requests.values())
    for name in requests:
        own_label, by_request = labels.get(name), labels.get(requests[name])
        if by_request and not own_label and (count := request_counts[requests[name]]) > 1:
            raise InputError(f"{by_request.where}: {count} records have this request_id. Use their folders' names.")
        if by_request and own_label and by_request.cells != own_label.cells:
            raise InputError(f"{by_request.where} gives {name} a second label. Keep one.")
        found[name] = own_label or by_request
    return found


def read_document(file: Path) -> dict[str, Any]:
    document = parse_json(detect.text_of(file))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f'the file has no "format": "{FORMAT}". If the node did not write the file, rename it.')
    if (version := document.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"its format_version is {version!r}, and this version reads {FORMAT_VERSION}. Upgrade insightsee."
        )
    return document


def _captions(document: dict[str, Any]) -> dict[str, str]:
    """What the agents were told about each picture file. A classifier makes no call, so `captions` has its own."""
    try:
        shown = [image for call in document.get("calls", ()) for image in call.get("images", ())]
        judged = {name: str(caption) for name, caption in document.get("captions", {}).items()}
        return {image["file"]: str(image.get("caption") or "") for image in shown} | judged
    except (TypeError, KeyError, AttributeError) as error:
        raise InputError("calls or captions is not as the node wrote it. Restore it, or remove it.") from error


def _only_view(document: dict[str, Any]) -> tuple[tuple[int, int] | None, str, Roi, str]:
    """The `frame_size`, `camera`, `region` and `station` of a record that has one picture."""
    with suppress(LookupError, TypeError, ValueError):
        [view] = document["decision"]["views"]
        size, region = (view["width"], view["height"]), Roi(**view["roi"])
        if station := document.get("station"):  # the view has where the region was found, which differs each time
            return size, view.get("camera", ""), Roi(*station["roi"]), str(station["digest"])
        return size, view.get("camera", ""), Roi() if region == Roi(0, 0, *size) else region, ""
    return None, "", Roi(), ""


def _link_or_copy(folder: Path, name: str, temporary: Path) -> str:
    (copy := temporary / folder.name / name).parent.mkdir(exist_ok=True)
    try:
        copy.hardlink_to((folder / name).resolve())
    except FileExistsError:
        pass
    except OSError:  # a hard link cannot cross file systems
        shutil.copyfile(folder / name, copy)
    return f"{folder.name}/{name}"


def _sheet_rows(sheet: Path) -> Iterator[RawRow]:
    if sheet.is_file():
        yield from detect.read_rows(sheet, "answer", "boxes")[1]


def labels_by_id(rows: Iterable[RawRow]) -> dict[str, RawRow]:
    labels: dict[str, RawRow] = {}
    with errors_at(LABELS_FILE):
        for where, row, _ in rows:
            cells = Cells(row)
            if not (given := {name: text for name in _LABEL_FIELDS if (text := cells.text(name))}):
                continue
            if not (key := cells.text("id")):
                raise InputError(f"{where} has no id. Give a column id, with a record's folder name or request_id.")
            if labels.setdefault(key, RawRow(f"{LABELS_FILE} {where}", given)).cells != given:
                raise InputError(f"{where} gives {key} a second label. Keep one.")
    return labels
