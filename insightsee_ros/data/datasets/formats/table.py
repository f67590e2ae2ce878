"""Finding the header and the rows of a table that a person saved, and the separator of a CSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from insightsee_ros.core import InputError
from insightsee_ros.data.datasets.rows.labels import FAILED_FORMULAS
from insightsee_ros.data.datasets.rows.raw_row import RawRow, close_match, column_name

TITLE_ROWS = 30
"""The header must be among this many rows at the top of a table."""

_SEPARATORS = ",;\t|"
_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


class Table:
    """The header is the first row with the column `key`, which is the first of `keys` that a row of `top` has.

    The header and the places fill as the rows are read. A place counts every row from 0, also an empty one.
    """

    def __init__(self, top: Sequence[Iterable[str]], keys: Sequence[str]) -> None:
        found = (key for key in keys if any(_is_header(row, key) for row in top))
        self.key = next(found, "answer" if "answer" in keys else keys[0])
        self.header: list[str] = []
        self.header_places: list[int] = []
        self.row_places: list[int] = []

    def is_header(self, row: Iterable[str]) -> bool:
        return _is_header(row, self.key)

    def read(self, rows: Iterable[list[str]]) -> Iterator[RawRow]:
        hint = "If all rows ask the same, give --question. " if self.key == "question" else ""
        hint += "docs/reference/dataset-formats.md shows the formats."
        for place, row in enumerate(rows):
            where, cells = f"row {place + 1}", [cell.strip() for cell in row]
            if not self.header and self.is_header(cells):
                self.header, self.header_places = list(map(column_name, cells)), [place]
                if duplicates := [name for name, count in Counter(self.header).items() if name and count > 1]:
                    raise InputError(f"{where}: the column {duplicates[0]!r} appears twice. Remove one.")
            elif not self.header:
                words = re.split(f"[{_SEPARATORS}]", ",".join(cells)) if place < TITLE_ROWS else []
                if (typo := close_match(self.key, map(column_name, words))) not in ("", self.key):
                    hint = f"Row {place + 1} has {typo!r}: did you mean {self.key!r}?"
            elif self._has_extra_cells(cells):
                raise InputError(f"{where} has more cells than the header. Put quotes around text with a separator.")
            elif self._repeats_header(cells):
                self.header_places.append(place)
            elif set(cells) - {"", *FAILED_FORMULAS}:
                self.row_places.append(place)
                yield RawRow(where, dict(zip(self.header, map(_without_apostrophe, cells), strict=False)))
        if not self.header:
            raise InputError(f"no header with a column {self.key!r} was found. {hint}")

    def _has_extra_cells(self, cells: list[str]) -> bool:
        """Empty cells after the last column are harmless, unless an unquoted separator has split the question."""
        if len(cells) <= len(self.header):
            return False
        question, *later = cells[self.header.index(self.key) :]
        is_split = not question.endswith("?") and any(cell.endswith("?") for cell in later)
        return is_split or any(cells[len(self.header) :])

    def _repeats_header(self, cells: list[str]) -> bool:
        """Sheets that were joined into one file each bring their header."""
        pairs = zip(cells, self.header, strict=False)
        return len(cells) == len(self.header) and all(column_name(cell) == name for cell, name in pairs)


class CsvTable(Table):
    """The separator is the one that gives the widest header."""

    def __init__(self, text: str, keys: Sequence[str]) -> None:
        self._text = text.replace("\0", "")  # Python 3.10's csv module rejects NUL characters
        tops = {separator: list(islice(self._reader(separator), TITLE_ROWS)) for separator in _SEPARATORS}
        super().__init__(list(chain(*tops.values())), keys)
        self.separator = max(tops, key=lambda separator: len(next(filter(self.is_header, tops[separator]), [])))
        self.last_lines: list[int] = []
        """For each place, the number of its last line. A quoted cell may span several lines."""

    def rows(self) -> Iterator[RawRow]:
        return self.read(self._cells())

    def _cells(self) -> Iterator[list[str]]:
        reader = self._reader(self.separator, strict=True)
        try:
            for cells in reader:
                self.last_lines.append(reader.line_num)
                yield cells
        except csv.Error as error:
            cause = f"row {len(self.last_lines) + 1}: a quote is unclosed or out of place ({error})"
            raise InputError(f"{cause}. Correct the quote, or save the file as CSV again.") from error

    def _reader(self, separator: str, *, strict: bool = False) -> Any:
        lines = io.StringIO(self._text, newline="")
        return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def as_text_cell(text: str) -> str:
    """Add an apostrophe if a spreadsheet would run the text as a formula. Reading removes the apostrophe again."""
    return f"'{text}" if text.startswith(_FORMULA_PREFIXES) else text


def _without_apostrophe(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and cell[1:].startswith(_FORMULA_PREFIXES) else cell


def _is_header(row: Iterable[str], key: str) -> bool:
    names = [name for name in map(column_name, row) if name]
    return key in names and len(names) > 1
