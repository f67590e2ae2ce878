"""A run folder: run.json says what was run, and results.jsonl grows by a line as each row finishes."""

from __future__ import annotations

import json
import os
import re
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from insightsee_ros.core import Identity, InputError
from insightsee_ros.data.output_files import cannot_write, check_report_path, check_summary_path, write_atomically
from insightsee_ros.evaluation.results.migration import migrated
from insightsee_ros.evaluation.results.row import Key, Row, as_lines, read_rows

FORMAT_VERSION = 2
_SYNC_SECONDS = 1.0
_REMOVED, _BASELINE = "results.removed.jsonl", "results.baseline.jsonl"

Configuration = dict[str, Any]


class Source(NamedTuple):
    """Where a run's data is: the DATASET, `--images` and `--bag` of its latest `eval`."""

    dataset: Path
    images: Path | None = None
    bag: Path | None = None


class Command(NamedTuple):
    """How a run's latest `insightsee eval` was called: the words after `eval`, and the working folder."""

    arguments: Sequence[str]
    folder: Path

    def value_of(self, flag: str) -> str:
        return dict(pairwise(self._words())).get(flag, "")

    def with_path(self, flag: str, path: Path) -> Command:
        """The same command with this flag added, or with its value replaced."""
        others = [word for before, word in pairwise(["", *self._words()]) if flag not in (before, word)]
        return self._replace(arguments=[*others, flag, os.path.relpath(path.resolve(), self.folder)])

    def _words(self) -> list[str]:
        return [part for word in self.arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]


class RunFolder:
    """`rows` has the latest row for each key, without its long texts. `full_row(key)` reads the full row from disk."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._results = folder, folder / "results.jsonl"
        self.manifest: dict[str, Any] = {}
        self.rows: dict[Key, Row] = {}
        self._offsets: dict[Key, int] = {}
        self._shared: dict[Any, Any] = {}
        self._end, self._synced = 0, 0.0
        self._cost_of_rows = 0.0  # with the failed attempts that a later row has replaced
        if (folder / "run.json").exists():
            self._read()

    @classmethod
    def finished(cls, folder: Path) -> RunFolder:
        if not (run := cls(folder)).rows:
            raise InputError(f"{folder} holds no results. Give the --out folder of an `insightsee eval`.")
        return run

    @classmethod
    @contextmanager
    def for_writing(cls, folder: Path) -> Iterator[RunFolder]:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            _check_no_foreign_files(folder)
            lock = FileLock(folder / ".lock").acquire(timeout=0)
        except Timeout as error:
            raise InputError(f"Another run is using {folder}. Wait for it, or choose another --out.") from error
        except OSError as error:
            raise InputError(f"{folder} cannot be used: {error.strerror}. Choose another --out.") from error
        with lock:
            yield cls(folder)

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    @property
    def spent(self) -> float:
        """All that the run has cost. `other_cost` in run.json is the part that no present row accounts for."""
        return self._cost_of_rows + float(self.manifest.get("other_cost", 0))

    def add_cost(self, cost: float | None) -> None:
        self.save_manifest(other_cost=self.manifest.get("other_cost", 0) + (cost or 0))

    @property
    def is_complete(self) -> bool:
        return len(self.rows) >= self.manifest["rows"] and not any(row.needs_retry for row in self.rows.values())

    @property
    def configurations(self) -> dict[str, Configuration]:
        return self.manifest.get("configurations") or {}

    @property
    def can_be_resumed(self) -> bool:
        """Whether the run has stored all that its answers depend on."""
        return not any(own.get("incomplete") for own in self.configurations.values())

    def configuration_of(self, row: Row) -> Configuration:
        return self.configurations[row.configuration]

    @property
    def identities(self) -> list[Identity]:
        return [own["identity"] for own in self.configurations.values()]

    @property
    def source(self) -> Source | None:
        """None for a run that did not store it."""
        paths = self.manifest.get("source")
        return paths and Source(**{name: (self.folder / path).resolve() for name, path in paths.items()})

    def save_source(self, source: Source) -> None:
        """The paths are relative, so that a run and its data can be moved together."""
        here, given = self.folder.resolve(), {name: path for name, path in source._asdict().items() if path}
        self.save_manifest(source={name: os.path.relpath(path.resolve(), here) for name, path in given.items()})

    @property
    def command(self) -> Command | None:
        """None for a run that did not store it, such as one of the evaluation node."""
        stored = self.manifest.get("command")
        return stored and Command(stored["arguments"], (self.folder / stored["folder"]).resolve())

    def save_command(self, arguments: Sequence[str]) -> None:
        folder = os.path.relpath(Path.cwd(), self.folder.resolve())
        self.save_manifest(command={"arguments": list(arguments), "folder": folder} if arguments else None)

    def save_manifest(self, **changes: Any) -> None:
        self.manifest |= {"format_version": FORMAT_VERSION} | changes
        write_atomically(self.folder / "run.json", json.dumps(self.manifest, indent=1))

    def discard_rows(self) -> None:
        """Deletes the results. Their cost still counts towards max_cost."""
        self.save_manifest(other_cost=self.spent)
        self.rows, self._offsets, self._end, self._cost_of_rows = {}, {}, 0, 0.0
        self._delete("results.jsonl", _REMOVED, "summary.json", "report.html")

    def stored_rows(self) -> list[Row]:
        """The short copies in `rows`, followed by the full rows whose items are no longer in the dataset."""
        return [*self.rows.values(), *self._other_rows(_REMOVED)]

    def rewrite(self, rows: Sequence[Row], removed: Sequence[Row]) -> None:
        """Replaces all stored rows. At every moment, each answer is in at least one of the two files."""
        spent = self.spent
        self._delete("summary.json", "report.html")  # they would show the old labels if we were killed
        self._write_other_rows(_REMOVED, [*self._other_rows(_REMOVED), *removed])
        write_atomically(self._results, as_lines(rows))
        self._write_other_rows(_REMOVED, removed)
        self.rows, self._offsets, self._end, self._cost_of_rows = {}, {}, 0, 0.0
        self._read()
        self.save_manifest(other_cost=max(0.0, spent - self._cost_of_rows))

    def show_as(self, rows: Mapping[Key, Row]) -> None:
        """Puts each of these short copies in the place of the row with the given key, in memory only."""
        self._offsets = {row.key: self._offsets[key] for key, row in rows.items()}
        self.rows = {row.key: row for row in rows.values()}

    def baseline_rows(self) -> list[Row]:
        return self._other_rows(_BASELINE)

    def save_baseline(self, name: str, rows: Sequence[Row]) -> None:
        """Keeps a copy of the baseline's answers, so that the report can be made again without it."""
        self._write_other_rows(_BASELINE, [replace(row, turns=()) for row in rows])
        self.save_manifest(baseline=name)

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

    def thumbnail_file(self, digest: str) -> Path:
        return self.folder / "pictures" / f"{re.sub('[^0-9a-f]', '', digest)}.jpg"

    def _read(self) -> None:
        file = self.folder / "run.json"
        try:
            self.manifest = json.loads(file.read_bytes())
        except (ValueError, OSError) as error:
            raise InputError(f"{file} is damaged ({error}). Restore it.") from error
        if not _is_manifest(self.manifest):
            raise InputError(f"{file} is not from `insightsee eval`. Choose another folder.")
        if (version := self.manifest["format_version"]) > FORMAT_VERSION:
            raise InputError(f"{self.folder} has format version {version}. Update insightsee_ros to open it.")
        self.manifest = migrated(self.manifest)
        read_rows(self._results, self._remember)

    def _other_rows(self, name: str) -> list[Row]:
        rows: list[Row] = []
        read_rows(self.folder / name, lambda row, _: rows.append(row))
        return rows

    def _write_other_rows(self, name: str, rows: Sequence[Row]) -> None:
        if rows:
            write_atomically(self.folder / name, as_lines(rows))
        else:
            self._delete(name)

    def _delete(self, *names: str) -> None:
        for name in names:
            (self.folder / name).unlink(missing_ok=True)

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


def _check_no_foreign_files(folder: Path) -> None:
    """Raises if a run would replace or delete a file that it did not write. Taking the lock empties the lock file."""
    if not (folder / "run.json").exists():
        ours = ("run.json", "results.jsonl", _REMOVED, _BASELINE, "report.html", "pictures/signatures.json")
        taken = [name for name in ours if os.path.lexists(folder / name)]
        if (folder / ".lock").exists() and (folder / ".lock").stat().st_size:
            taken.append(".lock")
        if taken:
            raise InputError(
                f"{folder} holds another program's results: it has {taken[0]} but no run.json. Choose another --out."
            )
    check_summary_path(folder / "summary.json")
    check_report_path(folder / "report.html")


def _is_manifest(content: Any) -> bool:
    """Other programs also write a run.json. A newer format may have any fields, and is refused for its version."""
    if not (isinstance(content, dict) and isinstance(version := content.get("format_version"), int)):
        return False
    return version > FORMAT_VERSION or "other_cost" in content or "conditions" in content


def _cost(row: Row) -> float:
    return (row.cost or 0.0) + (row.judge_cost or 0.0)


_REPEATED = (
    *("strategy", "dimension", "status", "answer", "scorer", "question", "kind", "choices", "reference", "group"),
    *("level", "probe", "capabilities", "bag", "pictures", "opening", "model", "config_id", "best_guess"),
    *("answered_by", "name", "configuration"),
)
