"""Computing every figure of a run as plain data, which is stored as summary.json."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from statistics import median
from typing import Any

from insightsee_ros.confidence import reliability
from insightsee_ros.core import Status
from insightsee_ros.data.datasets.formats import seed_bench
from insightsee_ros.evaluation.acceptance.acceptance import Criteria, acceptance
from insightsee_ros.evaluation.acceptance.figures import natural_order
from insightsee_ros.evaluation.calibrating import usable_answers
from insightsee_ros.evaluation.report import boxes, papers
from insightsee_ros.evaluation.report.best import best_strategies
from insightsee_ros.evaluation.results.groups import GroupedRows, grouped_rows
from insightsee_ros.evaluation.results.row import OUTCOMES, Row, total_cost
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.results.statistics import (
    accuracy,
    by_question,
    by_strategy,
    grouped,
    paired,
    why_unpaired,
)

_FORMAT_VERSION = 1
_MAX_MATRICES = 20
_MIN_GROUPS = 10
_SUMMED_USAGE = ("calls", "prompt_tokens", "completion_tokens", "seconds", "judge_calls")

Columns = dict[str, tuple[RunFolder, list[Row]]]


def columns(runs: list[RunFolder]) -> Columns:
    """Return the report's columns by name. There is one column for each strategy of each run."""
    names = [run.name for run in runs]
    prefixes = names if len(set(names)) == len(names) else [str(run.folder) for run in runs]
    return {
        strategy if len(runs) == 1 else f"{prefix}: {strategy}": (run, rows)
        for prefix, run in zip(prefixes, runs, strict=True)
        for strategy, rows in by_strategy(run.rows.values()).items()
    }


def summarise(runs: list[RunFolder], criteria: Criteria | None = None) -> dict[str, Any]:
    """The gates apply to the last run."""
    groups = {run: grouped_rows(run) for run in runs}
    with_runs = {
        name: (run, [row for row in groups[run].rows if row.strategy == rows[0].strategy])
        for name, (run, rows) in columns(runs).items()
    }
    compared = {name: rows for name, (_, rows) in with_runs.items()}
    present = {row.dimension for rows in compared.values() for row in rows if row.dimension}
    nine = [name for name in seed_bench.NINE_DIMENSIONS if name in present]
    is_seed_bench = bool(nine) and all(run.manifest["dataset"]["format"] == seed_bench.NAME for run in runs)
    dimensions = nine + sorted(present - set(nine))
    averaged = nine if is_seed_bench else dimensions
    accepted = acceptance(runs[-1], with_runs, criteria or Criteria())
    return {
        "format_version": _FORMAT_VERSION,
        "verdict": accepted,
        "best": best_strategies(compared, {gate["strategy"] for gate in accepted["gates"] if gate["passed"] is False}),
        "runs": [_about(run) for run in runs],
        "warnings": [
            *(warning for run in runs for warning in _warnings(run, groups[run])),
            *_unpaired(compared),
            *_not_in_baseline(accepted),
        ],
        "dimensions": dimensions,
        "strategies": {name: _figures(run, rows, dimensions, averaged) for name, (run, rows) in with_runs.items()},
        "paired": [
            {"strategy": later, "against": earlier} | change
            for earlier, later in combinations(compared, 2)
            if (change := paired(compared[later], compared[earlier]))
        ],
        "published_table_one": papers.published_table_one() if is_seed_bench else {},
    }


def _figures(run: RunFolder, with_probes: list[Row], dimensions: list[str], averaged: list[str]) -> dict[str, Any]:
    rows = [row for row in with_probes if not row.probe]
    outcomes, by_dimension = Counter(row.outcome for row in rows), grouped(rows, lambda row: row.dimension)
    return accuracy(rows) | {
        "strategy": with_probes[0].strategy,
        "rows": len(rows),
        "outcomes": {name: outcomes[name] for name in OUTCOMES},
        "failures": dict(Counter("unreadable" if row.unreadable else row.status for row in with_probes if row.failed)),
        "scorers": dict(Counter(row.scorer for row in with_probes if row.scorer)),
        "answered_by": _answered_by(rows),
        "models": sorted({row.model for row in with_probes if row.model}),
        "dimensions": {name: accuracy(by_dimension[name]) for name in dimensions if name in by_dimension},
        "table_one": papers.table_one(rows, averaged) if rows and averaged else {},
        "against_opening": _against_opening(rows),
        "ssr_vles": papers.ssr_vles(with_probes),
        "confusion": _confusion(rows),
        "locating": boxes.figures(rows),
        "usage": {
            **{name: sum(getattr(row, name) for row in with_probes) for name in _SUMMED_USAGE},
            "median_seconds": median(row.seconds for row in with_probes),
            "cost": total_cost([row.cost for row in with_probes if not row.failed or row.cost] or [None]),
            "judge_cost": total_cost(row.judge_cost for row in with_probes),
        },
        "confidence": _confidence(run, with_probes),
    }


def _answered_by(rows: list[Row]) -> dict[str, dict[str, int]]:
    """The outcomes by who answered. Empty when the strategy passed no row on to another."""
    parts = grouped([row for row in rows if row.answered_by], lambda row: row.answered_by)
    is_shared = any(row.answered_by not in ("", row.strategy) for row in rows)
    return {name: dict(Counter(row.outcome for row in own)) for name, own in parts.items()} if is_shared else {}


def _confidence(run: RunFolder, rows: list[Row]) -> dict[str, Any] | None:
    figures = reliability.figures(usable_answers(run, rows))
    return figures and figures | {"calibrated": any(row.calibrated for row in rows)}


def _against_opening(rows: list[Row]) -> dict[str, int] | None:
    """Count the answers that the debate fixed and broke, compared with the first reasoner's opening answer."""
    debated = [
        r for r in rows if r.opening is not None and r.reference and not (r.answer_kind.is_free_text or r.failed)
    ]
    changes = Counter((row.is_right(row.opening or ""), row.is_right(row.answer)) for row in debated)
    return {"rows": len(debated), "fixed": changes[False, True], "broke": changes[True, False]} if debated else None


def _confusion(rows: list[Row]) -> list[dict[str, Any]]:
    """Build a confusion matrix for each closed question that several items ask, the most frequent question first."""
    closed = (row for row in rows if row.answer_kind.has_few_answers and row.reference is not None)
    repeated = [(text, own) for text, own in by_question(closed).items() if len({row.id for row in own}) > 1]
    matrices = []
    for question, own in sorted(repeated, key=lambda pair: (-len(pair[1]), pair[0]))[:_MAX_MATRICES]:
        answers = sorted({text for row in own for text in (row.reference, row.answer) if text}, key=natural_order)
        by_label = grouped(own, lambda row: row.reference)
        lines = {label: _matrix_line(by_label[label], answers) for label in answers if label in by_label}
        matrices.append({"question": question, "answers": answers, "labels": lines})
    return matrices


def _matrix_line(rows: list[Row], answers: list[str]) -> dict[str, Any]:
    said = Counter(row.answer for row in rows)
    unsure, failed = sum(row.status == Status.UNSURE for row in rows), sum(row.failed for row in rows)
    return {"answered": [said[answer] for answer in answers], "unsure": unsure, "failed": failed}


def _unpaired(compared: dict[str, list[Row]]) -> Iterator[str]:
    for earlier, later in combinations(compared, 2):
        if reason := why_unpaired(compared[later], compared[earlier]):
            change = paired(compared[later], compared[earlier])
            extent = f"are compared on only {change['items']} items" if change else "cannot be compared"
            yield f"'{later}' and '{earlier}' {extent}. {reason}"


def _not_in_baseline(accepted: dict[str, Any]) -> Iterator[str]:
    for name, own in accepted["strategies"].items():
        if (since := own["since_baseline"]) and since["not_in_baseline"]:
            yield (
                f"'{name}' is compared with the baseline on {since['compared']} items. {accepted['baseline']} has no "
                f"answer to the other {since['not_in_baseline']}, which are new or have another question or picture."
            )


def _warnings(run: RunFolder, grouping: GroupedRows) -> Iterator[str]:
    rows, judge = grouping.rows, run.manifest.get("judge")
    if (missing := run.manifest["rows"] - len(rows)) > 0:
        yield f"{run.folder.name} is incomplete: {missing} of {run.manifest['rows']} rows were not asked."
    if failed := sum(row.failed for row in rows):
        yield f"{failed} requests failed. They count against accuracy, and are shown apart from wrong answers."
    yield from grouping.notes
    yield from boxes.warnings(rows)
    if 0 < (groups := len({row.group for row in rows if row.score is not None})) < _MIN_GROUPS:
        yield f"The rows form {groups} independent groups, too few to trust the intervals. Label more scenes."
    if judge and judge["objection"]:
        yield f"The judge {judge['model']} failed its check and was not used. {judge['objection']}"
    if run.manifest.get("without_referee"):
        yield "Some rows were reflected on with no usable referee, so their consistency may be too low."
    if unscored := sum(row.outcome == "unscored" for row in rows):
        yield f"{unscored} rows are unscored, and left out. Exact matches are not, so accuracy may look too high."
    if own := {r.scorer for r in rows if r.scorer.removeprefix("judge:") in r.model.split(" + ") and r.scorer}:
        yield f"{min(own).removeprefix('judge:')} judged its own answers."
    if left_out := run.manifest["dataset"]["left_out"]:
        yield "Left out of the dataset: " + ", ".join(f"{n} {form} rows" for form, n in left_out.items()) + "."


def _about(run: RunFolder) -> dict[str, Any]:
    """A summary is often passed on, so it leaves out the command line with its addresses and paths."""
    return {"name": run.name} | {name: value for name, value in run.manifest.items() if name != "command"}
