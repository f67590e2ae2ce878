"""What the HTML report shows beyond its tables: the rows, the remarks on each, and the timelines."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from insightsee_ros.core import Roi
from insightsee_ros.core.locating import MIN_OVERLAP, overlap
from insightsee_ros.data.datasets.rows.targets import boxes_of
from insightsee_ros.evaluation.report.summary import Columns, columns
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.results.statistics import by_question, grouped

MAX_ROWS = 1500
"""A page with more rows would be slow to open."""
MAX_CHANGES = 70
"""How many pictures the page shows of each sort of change since the baseline."""
_MAX_TIMELINES, _MAX_MARKS = 24, 400
_WORST_FIRST = ("failed", "wrong", "partly right", "unsure", "unscored", "right", "unlabelled")
_REASONERS = ("reasoner_a", "reasoner_b")


@dataclass(frozen=True)
class Entry:
    column: str
    run: RunFolder
    row: Row
    change: str
    """How the score differs from the first column's: "fixed", "broke", or empty."""


class ShownRows:
    """The rows that the page has room for."""

    def __init__(self, runs: list[RunFolder], acceptance: dict[str, Any]) -> None:
        self.runs, compared = runs, columns(runs)
        self.gallery = _gallery(compared, acceptance)
        self.entries = _entries(compared, self.gallery)
        self.pictures = [digest for entry in self.entries for digest in entry.row.pictures]


def _gallery(compared: Columns, acceptance: dict[str, Any]) -> dict[tuple[str, str], Row]:
    """By column and id, the row behind each picture of a change since the baseline."""
    found = {}
    for column, own in acceptance["strategies"].items():
        if since := own["since_baseline"]:
            repeats = grouped(compared[column][1], lambda row: row.id)
            for item in (item for items in since["items"].values() for item in items[:MAX_CHANGES]):
                found[column, item["id"]] = next(row for row in repeats[item["id"]] if row.said == item["now"])
    return found


def _entries(compared: Columns, gallery: dict[tuple[str, str], Row]) -> list[Entry]:
    """Choose the rows to show, mistakes first. Each category gets a share of MAX_ROWS, so no filter is empty.

    The gallery's rows are always among them, because it links to them.
    """
    linked = []
    first = {(row.item, row.repeat): row.score for row in next(iter(compared.values()))[1]}
    categories: dict[tuple[str, str, str], list[Entry]] = defaultdict(list)
    for column, (run, rows) in compared.items():
        for row in rows:
            before, change = first.get((row.item, row.repeat)), ""
            if before is not None and row.score is not None and row.score != before:
                change = "fixed" if row.score > before else "broke"
            if gallery.get((column, row.id)) is row:
                linked.append(Entry(column, run, row, change))
            elif len(category := categories[column, row.outcome, change]) < MAX_ROWS:
                category.append(Entry(column, run, row, change))
    round_robin = [entry for turn in zip_longest(*categories.values()) for entry in turn if entry is not None]
    return sorted(
        linked + round_robin[:MAX_ROWS], key=lambda entry: (_WORST_FIRST.index(entry.row.outcome), entry.row.key)
    )


def timelines(runs: list[RunFolder]) -> Iterator[dict[str, Any]]:
    """Yield a timeline for each bag, question and strategy. Where marks overlap, the worst outcome is shown."""
    lanes = defaultdict(list)
    ends: dict[str, float] = defaultdict(float)
    for column, (_, rows) in columns(runs).items():
        for question, own in by_question(row for row in rows if row.time is not None and not row.probe).items():
            for row in own:
                lanes[row.bag, question, column].append(row)
                ends[row.bag] = max(ends[row.bag], row.time or 0.0)
    for (bag, question, column), rows in sorted(lanes.items())[:_MAX_TIMELINES]:
        best_first = sorted(rows, key=lambda row: -_WORST_FIRST.index(row.outcome))
        marks = {round(_MAX_MARKS * (row.time or 0.0) / (ends[bag] or 1)) / _MAX_MARKS: row for row in best_first}
        yield {"bag": bag, "question": question, "column": column, "end": ends[bag], "marks": marks}


def remarks(row: Row) -> Iterator[str]:
    """The sentences that explain a result. `row` must be a full row, with its turns."""
    for region in row.rois:
        of_picture = f" of picture {region['picture'] + 1}" * (len(row.pictures) > 1)
        yield f"Region{of_picture}: {region['roi']}."
    if row.best_box and (true_boxes := boxes_of(row.reference)):
        best = max(overlap(Roi(*row.best_box), box) for box in true_boxes)
        rounded_down = math.floor(round(100 * best, 9)) / 100  # so that a near miss is not shown as enough
        yield f"Overlap with the label: {rounded_down:.2f} ({MIN_OVERLAP:g} is needed)."
    if dissent := _dissent(row):
        yield dissent


def _dissent(row: Row) -> str:
    """What the decider said, if the row has the answer of both reasoners instead."""
    kind, given = row.answer_kind, row.answer or row.best_guess
    # As the referee of free text, the decider also has turns without an answer.
    last = {turn["agent"]: turn["answer"] for turn in row.turns if turn["answer"] or not kind.is_free_text}
    if not (given and last.keys() >= {"decider", *_REASONERS}) or kind.same(decided := last["decider"], given):
        return ""
    if kind.is_free_text:  # the row does not store whether the referee took the two wordings for one answer
        return f"The decider's own answer was “{decided}”."
    if not all(kind.same(last[name], given) for name in _REASONERS):
        return ""
    return f"The decider {f'said “{decided}”' if decided else 'could not tell'}, but was outvoted by the two reasoners."
