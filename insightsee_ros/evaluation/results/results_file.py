"""results.jsonl, which grows by a line as each row finishes."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from insightsee_ros.core import InputError
from insightsee_ros.data.output_files import cannot_write
from insightsee_ros.evaluation.results.row import Key, Row

_SYNC_SECONDS = 1.0
_REPEATED = (
    *("strategy", "dimension", "status", "answer", "scorer", "question", "kind", "choices", "reference", "group"),
    *("level", "probe", "capabilities", "bag", "pictures", "opening", "model", "config_id", "best_guess"),
    *("answered_by", "name", "configuration"),
)


class ResultsFile:
    """`rows` has the latest row for each key, without its long texts. `full_row(key)` reads the full row from disk."""

    def __init__(self, path: Path) -> None:
        self._results, self._synced = path, 0.0
        self._forget_rows()

    def _forget_rows(self) -> None:
        self.rows: dict[Key, Row] = {}
        self._offsets: dict[Key, int] = {}
        self._shared: dict[Any, Any] = {}
        self._end = 0
        self._cost_of_rows = 0.0  # with the failed attempts that a later row has replaced

    def append(self, row: Row) -> None:
        line = f"{row.to_json()}\n".encode()
        try:
            with self._results.open("ab") as file:
                file.truncate(self._end)  # a kill or a full disk may have left half a line
                file.write(line)
                if time.monotonic() > self._synced + _SYNC_SECONDS:
                    file.flush()
                    os.fsync(file.fileno())
                    self._synced = time.monotonic()
        except OSError as error:
            raise cannot_write(self._results, error) from error
        self._remember(row, len(line))

    def full_row(self, key: Key) -> Row:
        with self._results.open("rb") as file:
            file.seek(self._offsets[key])
            stored = Row.from_json(file.readline())
        return replace(self.rows[key], turns=stored.turns, message=stored.message, note=stored.note)

    def show_as(self, rows: Mapping[Key, Row]) -> None:
        """Puts each of these short copies in the place of the row with the given key, in memory only."""
        self._offsets = {row.key: self._offsets[key] for key, row in rows.items()}
        self.rows = {row.key: row for row in rows.values()}

    def _read_rows(self) -> None:
        self._forget_rows()
        read_rows(self._results, self._remember)

    def _remember(self, row: Row, length: int) -> None:
        """Keeps a short copy of the row in memory. Equal values are shared, because a run may have 100,000 rows."""
        shared = {name: self._shared.setdefault(value := getattr(row, name), value) for name in _REPEATED}
        brief = replace(row, id=sys.intern(row.id), turns=(), message="", note="", **shared)
        key = brief.key
        earlier = self.rows.get(key)
        # A row is written again when it is scored. Its earlier cost must not be counted twice.
        self._cost_of_rows += _cost(row) - (_cost(earlier) if earlier and not earlier.needs_retry else 0)
        self.rows[key], self._offsets[key] = brief, self._end
        self._end += length


def _cost(row: Row) -> float:
    return (row.cost or 0.0) + (row.judge_cost or 0.0)


def as_lines(rows: Iterable[Row]) -> str:
    return "".join(f"{row.to_json()}\n" for row in rows)


def read_rows(path: Path, take: Callable[[Row, int], None]) -> None:
    """Calls `take` with each row and its length in bytes. A missing file has none, and half a last line is ignored."""
    if not path.exists():
        return
    number = 1
    try:
        with path.open("rb") as file:
            for line in file:
                if line.endswith(b"\n"):
                    take(Row.from_json(line), len(line))
                number += 1
    except (ValueError, TypeError, KeyError, AttributeError, OSError) as error:
        cure = "Delete that line, and its question is asked again"
        raise InputError(f"{path}, line {number} is damaged ({error}). {cure}.") from error
