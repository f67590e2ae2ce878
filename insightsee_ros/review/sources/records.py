"""A folder of the node's records. The node may add and delete records at any time."""

import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from cachetools import LRUCache

from insightsee_ros.common.atomic import write_file, writing_folder
from insightsee_ros.core import Incomplete, InputError, SettingsError
from insightsee_ros.data.datasets.formats import node_records
from insightsee_ros.data.datasets.rows.cells import Cells
from insightsee_ros.data.datasets.rows.raw_row import QUESTION_NAME
from insightsee_ros.data.datasets.rows.reader import RowReader
from insightsee_ros.data.labels.csv_file import CsvFile
from insightsee_ros.data.records.format import LABELS_FILE, RECORD_FILE, time_of
from insightsee_ros.review.entry import Entry, ModelAnswer
from insightsee_ros.review.forms import form_of
from insightsee_ros.review.sources.run import RunAnswers
from insightsee_ros.review.sources.source import Source

_HELD_BYTES = 100_000_000


class _Record(NamedTuple):
    entry: Entry
    """With the label of its record.json, if there is one."""
    request_id: str


class RecordsSource(Source):
    """Labels go to the folder's labels.csv, where the node finds them and then keeps their records.

    The node deletes its oldest records, and a person may be looking at just that one. So the records that were shown
    last are held in memory, and are written back if they get a label.
    """

    is_records = True

    def __init__(self, folder: Path, run: RunAnswers | None, stack: ExitStack) -> None:
        super().__init__(CsvFile(folder / LABELS_FILE, keys=("answer", "id"), content_if_missing="id,answer\r\n"), run)
        self._folder, self._reader = folder, RowReader(folder, stack, images=None, bag=None)
        self._names: set[str] = set()
        self._records: dict[str, _Record] = {}
        self._rows_by_id, self._request_counts = defaultdict[str, list[int]](list), Counter[str]()
        self._held = LRUCache[str, dict[str, bytes]](_HELD_BYTES, lambda files: sum(map(len, files.values())))

    def read_new_rows(self) -> None:
        self._names = {entry.name for entry in os.scandir(self._folder) if entry.is_dir() and entry.name[0] != "."}

    def hold(self, key: str) -> None:
        if self._held.get(key) is None:
            with suppress(OSError, ValueError):  # it is gone already, or too large
                self._held[key] = {file.name: file.read_bytes() for file in (self._folder / key).iterdir()}

    def _reload(self) -> bool:
        has_changed, names = self.file.reload(), self._names
        gone = self._records.keys() - names - self._held.keys()
        for name in gone:
            del self._records[name]
        self.skipped = {name: reason for name, reason in self.skipped.items() if name in names}
        new = names - self._records.keys() - self.skipped.keys()
        for name in new:
            try:
                self._records[name] = self._read_record(name)
            except SettingsError as error:
                if os.path.lexists(self._folder / name / RECORD_FILE):  # else it is no record, or is deleted
                    self.skipped[name] = str(error)
        return has_changed or bool(gone or new & self._records.keys())

    def _read_record(self, name: str) -> _Record:
        document = node_records.read_document(self._folder / name / RECORD_FILE)
        if not (pictures := node_records.picture_names(document)):
            raise InputError("the request ended before it had a picture.")
        if document.get("targets") and pictures[1:]:
            raise InputError("it looks for things in several pictures, and a box would not say which one it is in.")
        cells = node_records.cells_of(document)
        form, time = form_of(cells | {QUESTION_NAME: Cells(document).text("name")}), None
        label, problem = form.read(cells)
        with suppress(ValueError):  # a person has renamed the folder
            time = time_of(name).timestamp()
        asked = cells | {"id": name, form.column: "", "images": [f"{name}/{picture}" for picture in pictures]}
        entry = Entry(
            key=name,
            name=name,
            form=form,
            label=label,
            problem=problem,
            time=time,
            answers=_model_answers(document.get("decision")),
            items=partial(self._reader.items, asked, number=0),
            debates=partial(self._debates, name),
        )
        return _Record(entry, node_records.request_id_of(document))

    def _debates(self, name: str) -> list[dict[str, Any]]:
        with suppress(SettingsError):
            document = node_records.read_document(self._folder / name / RECORD_FILE)
            if isinstance(decision := document.get("decision"), dict):
                return [decision | {"found": document.get("found")}]
        return []

    def _read_entries(self) -> dict[str, Entry]:
        requests = {name: self._records[name].request_id for name in sorted(self._records)}
        entries, self._rows_by_id, self._request_counts = {}, defaultdict(list), Counter(requests.values())
        for index, listed in enumerate(self.file.rows):
            self._rows_by_id[Cells(listed.cells).text("id")].append(index)
        for name, row in node_records.labels_of_records(node_records.labels_by_id(self.file.rows), requests).items():
            entry = self._records[name].entry
            label, problem = entry.form.read(row.cells) if row else ("", "")
            entries[name] = replace(entry, label=label, problem=problem) if label else entry
        return entries

    def _own_label(self, key: str) -> Any:
        return self._records[key].entry.label

    def _rows_of(self, key: str) -> list[int]:
        request = self._records[key].request_id
        return self._rows_by_id[key] + (
            self._rows_by_id[request] if request and self._request_counts[request] == 1 else []
        )

    def _write(self, cells: Mapping[str, Any]) -> None:
        new_index = count(len(self.file.rows))
        edits: dict[int, dict[str, Any]] = {}
        for name, cell in cells.items():
            self._restore(name)
            edit = {self._column_of(name): cell}
            if own := self._rows_of(name):
                edits |= dict.fromkeys(own, edit)
            elif cell != "":
                self._rows_by_id[name].append(index := next(new_index))
                edits[index] = {"id": name} | edit
        self.file.write(edits)
        for name in cells:  # the node may have deleted it just before it could see the label
            self._restore(name)

    def _restore(self, name: str) -> None:
        if (self._folder / name).exists():
            return
        if name not in self._held:
            raise Incomplete(f"The node has deleted the record {name} to make room.")
        with writing_folder(self._folder / name, unfinished=self._folder / f".review-{name}", private=True) as folder:
            for file, data in self._held[name].items():
                write_file(folder / file, data, private=True)


def _model_answers(decision: Any) -> tuple[ModelAnswer, ...]:
    if not isinstance(decision, dict):
        return ()
    strategy, status, answer = (str(decision.get(name) or "") for name in ("strategy", "status", "answer"))
    return (ModelAnswer(strategy, status, answer),)
