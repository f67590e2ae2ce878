"""A run folder: run.json says what was run, and results.jsonl grows by a line as each row finishes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from insightsee_ros.core import Identity, InputError
from insightsee_ros.data.output_files import check_report_path, check_summary_path, write_atomically
from insightsee_ros.evaluation.results.migration import migrated
from insightsee_ros.evaluation.results.results_file import ResultsFile, as_lines, read_rows
from insightsee_ros.evaluation.results.row import Row

FORMAT_VERSION = 2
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


class RunFolder(ResultsFile):
    """The results, and the files beside them."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "results.jsonl")
        self.folder, self.manifest = folder, dict[str, Any]()
        if (folder / "run.json").exists():
            self.manifest = _read_manifest(folder)
            self._read_rows()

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
        self._forget_rows()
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
        self._read_rows()
        self.save_manifest(other_cost=max(0.0, spent - self._cost_of_rows))

    def baseline_rows(self) -> list[Row]:
        return self._other_rows(_BASELINE)

    def save_baseline(self, name: str, rows: Sequence[Row]) -> None:
        """Keeps a copy of the baseline's answers, so that the report can be made again without it."""
        self._write_other_rows(_BASELINE, [replace(row, turns=()) for row in rows])
        self.save_manifest(baseline=name)

    def thumbnail_file(self, digest: str) -> Path:
        return self.folder / "pictures" / f"{re.sub('[^0-9a-f]', '', digest)}.jpg"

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


def _read_manifest(folder: Path) -> dict[str, Any]:
    """Other programs also write a run.json. A newer format may have any fields, and is refused for its version."""
    file = folder / "run.json"
    try:
        content = json.loads(file.read_bytes())
    except (ValueError, OSError) as error:
        raise InputError(f"{file} is damaged ({error}). Restore it.") from error
    version = content.get("format_version") if isinstance(content, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"{folder} has format version {version}. Update insightsee_ros to open it.")
    if not (isinstance(version, int) and content.keys() & {"other_cost", "conditions"}):
        raise InputError(f"{file} is not from `insightsee eval`. Choose another folder.")
    return migrated(content)
