"""A dataset's file, such as the labels.csv that `insightsee sample` writes."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from insightsee_ros.core import InputError, Question
from insightsee_ros.data.datasets.item import Item, digest_of
from insightsee_ros.data.datasets.one_question import with_question
from insightsee_ros.data.datasets.rows.cannot_tell import with_cannot_tell_left_out
from insightsee_ros.data.datasets.rows.cells import Cells
from insightsee_ros.data.datasets.rows.named_questions import KnownQuestions
from insightsee_ros.data.datasets.rows.positions import CHOICE_AT_POSITION, with_positions_read
from insightsee_ros.data.datasets.rows.raw_row import QUESTION_NAME, RawRow, errors_at
from insightsee_ros.data.datasets.rows.reader import RowReader
from insightsee_ros.data.labels.csv_file import CsvFile
from insightsee_ros.data.labels.label_file import LabelFile
from insightsee_ros.review.entry import Entry
from insightsee_ros.review.forms import form_of
from insightsee_ros.review.sources.run import RunAnswers
from insightsee_ros.review.sources.source import Source
from insightsee_ros.settings.settings import Settings

_LABEL_COLUMNS = ("answer", "answers", "boxes")


class DatasetSource(Source):
    """Unlike `eval`, it opens a picture only when needed, and it accepts a bad label so that it can be corrected."""

    def __init__(
        self, file: LabelFile, run: RunAnswers | None, *, reader: RowReader, settings: Settings, question: str
    ) -> None:
        super().__init__(file, run)
        self._reader, self._known, self._question = reader, KnownQuestions(settings), question
        self._settings, self._indices = settings, dict[str, int]()
        self._answer_column = "answer"

    def _read_entries(self) -> dict[str, Entry]:
        entries, indices, seen = {}, {}, Counter[str]()
        rows = with_cannot_tell_left_out(self._known.rows(with_question(iter(self.file.rows), self._question)))
        for index, row in enumerate(with_positions_read(self.file.path, rows, has_typed_columns=False)):
            with errors_at(f"{self.file.path}: {row.where}"):
                entry = self._entry(row, index + 1, seen)
            entries[entry.key], indices[entry.key] = entry, index
        self._indices, columns = indices, {name for row in self.file.rows for name in row.cells}
        # `answers` is read only where there is no `answer`, and a new column of a sheet would hide it in every row.
        has_only_lists = isinstance(self.file, CsvFile) and columns & {"answer", "answers"} == {"answers"}
        self._answer_column = "answers" if has_only_lists else "answer"
        return entries

    def _entry(self, row: RawRow, number: int, seen: Counter[str]) -> Entry:
        if CHOICE_AT_POSITION in row.cells:
            raise InputError("the labels are positions among the choices. Write the choices' letters or texts instead.")
        read = Cells(row.cells)
        own_id = read.text("id", "question_id")
        name = own_id or str(number)
        cells = self.run.completed(row.cells, name) if self.run else row.cells
        form, pictures = form_of(cells), [cells.get("image") or "", cells.get("images") or ""]
        time = None
        if read.text("bag") or not any(pictures):
            time = read.number("start") if (moment := read.number("time")) is None else moment
        place = pictures if any(pictures) else [read.text("bag"), read.text("topic"), time]
        identity = repr([own_id, form.text, place, cells.get("rois") or cells.get("roi") or ""])
        seen[identity] += 1
        key = digest_of(f"{identity} {seen[identity]}".encode(errors="replace"))
        label, problem = form.read(cells)
        items = partial(self._items, cells, number)
        return Entry(key=key, name=name, form=form, label=label, problem=problem, time=time, items=items)

    def _items(self, cells: dict[str, Any], number: int) -> list[Item]:
        unlabelled = {name: cell for name, cell in cells.items() if name not in _LABEL_COLUMNS}
        # A run's row may have no name, or one that the settings at hand do not declare.
        names = self._settings.names_for(Question(Cells(cells).text(QUESTION_NAME, "question")))
        unlabelled[QUESTION_NAME] = names[0] if len(names) == 1 else ""
        return list(map(self._known.with_regions, self._reader.items(unlabelled, number=number)))

    def _write(self, cells: Mapping[str, Any]) -> None:
        self.file.write({self._indices[key]: {self._column_of(key): cell} for key, cell in cells.items()})

    def _rows_of(self, key: str) -> list[int]:
        return [self._indices[key]]

    def _column_of(self, key: str) -> str:
        column = super()._column_of(key)
        return self._answer_column if column == "answer" else column
