"""The answers of a run, which are shown beside the rows of its dataset."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from insightsee_ros.data.datasets.rows.cells import Cells
from insightsee_ros.data.datasets.rows.raw_row import QUESTION_NAME
from insightsee_ros.data.datasets.rows.targets import has_target
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.review.entry import Entry, ModelAnswer

_MAX_DEBATES = 8
_WORST_FIRST = ("wrong", "partly right", "unsure", "unscored", "unlabelled", "right", "failed")


class RunAnswers:
    """A row may have several answers, from strategies, repeats or the frames of a time range. The worst leads."""

    def __init__(self, folder: Path) -> None:
        self._path, self._version = folder, -1
        self._other_pictures: set[str] = set()
        self.reload()

    def reload(self) -> bool:
        results = self._path / "results.jsonl"
        if (version := results.stat().st_mtime_ns if results.exists() else 0) == self._version:
            return False
        self.folder, self._rows = RunFolder.finished(self._path), defaultdict[str, list[Row]](list)
        for row in sorted(self.folder.rows.values(), key=lambda row: _WORST_FIRST.index(row.outcome)):
            self._rows[row.id].append(row)
            if row.time is not None and row.id.endswith(frame := f"@{row.time:.3f}"):
                self._rows[row.id.removesuffix(frame)].append(row)
        # It is also the question of the rows that were not asked, such as those labelled "cannot tell".
        questions = {(row.question, row.name): row for row in self.folder.rows.values() if not row.probe}
        self._only_question = list(questions.values()) if len(questions) == 1 else []
        self._version = version
        self._other_pictures.clear()
        return True

    def completed(self, cells: dict[str, Any], name: str) -> dict[str, Any]:
        """Add the question that the run had from `--question`, or from the settings if the row only names it."""
        read = Cells(cells)
        rows = self._rows.get(name) or ([] if read.text("question") else self._only_question)
        if " " in read.text("question") or has_target(read) or not rows:
            return cells
        choices = {} if any(read.choices()) else {"choices": list(rows[0].choices)}
        return cells | {"question": rows[0].question, QUESTION_NAME: rows[0].name, "kind": rows[0].kind} | choices

    def added_to(self, entry: Entry) -> Entry:
        rows, form = self._rows.get(entry.name, []), entry.form
        is_same = rows and form.question in rows[0].question and len({form.name, rows[0].name} - {""}) < 2
        if not is_same or entry.key in self._other_pictures:
            return replace(entry, answers=(), debates=list)
        answers = tuple(
            ModelAnswer(
                row.strategy,
                row.status,
                row.answer,
                (row.reference, row.score),
                row.pictures,
                row.tolerance,
                row.period,
            )
            for row in rows
        )
        return replace(entry, answers=answers, debates=partial(self._debates, self.folder, rows))

    def rotation_of(self, name: str, topic: str) -> int:
        """How the run turned the picture of a row. Format version 1 stored that for each topic."""
        stored = self.folder.configuration_of(rows[0]) if (rows := self._rows.get(name)) else {}
        return int(stored.get("rotation") or stored.get(f"the rotation of {topic}") or 0)

    def without_answer(self, entry: Entry) -> Entry:
        """For an entry whose pictures have turned out not to be those that the run asked about."""
        self._other_pictures.add(entry.key)
        return self.added_to(entry)

    @staticmethod
    def _debates(folder: RunFolder, rows: list[Row]) -> list[dict[str, Any]]:
        with suppress(OSError, json.JSONDecodeError, TypeError, AttributeError):  # `eval` is rewriting the results
            alike = grouped(rows, lambda row: (row.strategy, row.status, row.answer)).values()
            keys = list(dict.fromkeys(row.key for row in (*(same[0] for same in alike), *rows)))[:_MAX_DEBATES]
            return [asdict(full) for key in keys if (full := folder.full_row(key)).key == key]
        return []
