"""Comparing a run's scores with external scores, as in section 3.5 of SSR-VLES."""

import logging
from pathlib import Path
from statistics import StatisticsError, correlation, fmean
from typing import Any

from insightsee_ros.core import InputError
from insightsee_ros.data.datasets.formats.detect import read_rows
from insightsee_ros.data.datasets.rows.cells import Cells
from insightsee_ros.data.datasets.rows.raw_row import errors_at
from insightsee_ros.evaluation.results.row import Key, Row
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.settings.catalog import strategy_name

logger = logging.getLogger(__name__)


def agreement(run: RunFolder, scores: Path) -> dict[str, dict[str, Any]]:
    """Compare the rows that have both scores: all together, those scored by the judge, and each task level."""
    with errors_at(scores):
        given = _read_scores(scores, run)
    rows = [row for key in given if (row := run.rows.get(key)) and row.score is not None and not row.failed]
    if not rows:
        raise InputError(f"{scores} matches no scored row of {run.folder}. Use the ids in the run's results.jsonl.")
    if len(rows) < len(given):
        logger.warning("%d of the given scores match no scored answer, and are left out.", len(given) - len(rows))
    parts = {"all": rows, "judged": [row for row in rows if row.scorer.startswith("judge:")]}
    parts |= grouped((row for row in rows if row.level), lambda row: row.level)
    return {name: _compare(own, given) for name, own in parts.items() if own}


def _read_scores(path: Path, run: RunFolder) -> dict[Key, float]:
    strategies, given = sorted({row.strategy for row in run.rows.values()}), dict[Key, float]()
    for where, row, _ in read_rows(path, "score")[1]:
        cells = Cells(row)
        with errors_at(where):
            score, repeat = cells.share("score"), int(cells.number("repeat") or 0)
        if not cells.text("strategy") and len(strategies) > 1:
            raise InputError(f"{where} needs a strategy, since the run has several: {', '.join(strategies)}.")
        if score is not None and score > 1:
            raise InputError(f"{where}: score is {score:g}. Give scores from 0 to 1.")
        key = cells.text("id"), strategy_name(named := cells.text("strategy")) or named or strategies[0], repeat
        if score is not None and given.setdefault(key, score) != score:
            raise InputError(f"{where} gives {key[0]} a second score. Keep one.")
    return given


def _compare(rows: list[Row], given: dict[Key, float]) -> dict[str, Any]:
    from scipy.stats import rankdata  # type: ignore[import-untyped]  # it is slow to import, and rarely needed

    ours, theirs = [row.score or 0.0 for row in rows], [given[row.key] for row in rows]
    gaps = [abs(a - b) for a, b in zip(ours, theirs, strict=True)]
    return {
        "rows": len(rows),
        "ours": fmean(ours),
        "given": fmean(theirs),
        "mean_absolute_difference": fmean(gaps),
        "within_a_tenth": fmean(round(gap, 6) <= 0.1 for gap in gaps),
        "pearson": _correlation(ours, theirs),
        "spearman": _correlation(rankdata(ours).tolist(), rankdata(theirs).tolist()),
    }


def _correlation(first: list[float], second: list[float]) -> float | None:
    try:
        return correlation(first, second)
    except StatisticsError:  # one row, or scores that are all the same
        return None
