"""Scoring stored answers again, under the labels that a dataset has now."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from insightsee_ros.evaluation.results.matching import Match, match_to_run
from insightsee_ros.evaluation.results.row import Row, labels_of
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.scoring.scorer import scored_by_rule

logger = logging.getLogger(__name__)


def relabelled(match: Match, row: Row | None = None) -> Row:
    """The matched row with its item's id, label and tags. If only a judge can score it now, it is unscored.

    `row` is the same row in full, if the match has only its short copy.
    """
    before = row or match.row
    row = replace(before, **labels_of(match.labels)) if match.labels else before
    row = replace(row, period=row.period or before.period)  # only a run that asks the taught gauge knows it
    if not match.labels or (row.reference == before.reference and row.scorer.startswith(("judge:", "unscored"))):
        return row
    return scored_by_rule(replace(row, score=None, scorer="", note="", judge_spread=None, judge_reasks=0))


def relabel_run(run: RunFolder, matches: Sequence[Match]) -> None:
    """Makes results.jsonl follow the dataset. `matches` are those of the run's `stored_rows`."""
    present, earlier = matches[: len(run.rows)], matches[len(run.rows) :]
    changed = [match for match in present if _has_changed(match)]
    dropped, restored = [m for m in present if not m.labels], [m for m in earlier if m.labels]
    if not (changed or dropped or restored):
        return
    counts = {
        "with a new label": _items([match for match in changed if _has_new_label(match)]),
        "no longer in the data": _items([match for match in dropped if not match.row.needs_retry]),
        "back in the data, with their stored answers": _items(restored),
    }

    def whole(match: Match) -> Row:
        return relabelled(match, run.full_row(match.row.key))

    kept = [*(whole(match) for match in present if match.labels), *map(relabelled, restored)]
    removed = [*(whole(m) for m in dropped if not m.row.needs_retry), *(m.row for m in earlier if not m.labels)]
    run.rewrite(kept, removed)
    if said := "; ".join(f"{count} item{'s' * (count > 1)} {what}" for what, count in counts.items() if count):
        logger.info("The data has changed: %s.", said)


def relabel_for_comparison(run: RunFolder, latest: RunFolder) -> str:
    """Gives a run the ids and labels of a later one, in memory only. Returns a note if any label differs."""
    matches = match_to_run(list(run.rows.values()), latest.rows.values())
    rows = {match.row.key: relabelled(match) for match in matches if match.labels}
    taken = {row.id for row in rows.values()}
    for row in (match.row for match in matches if not match.labels):
        rows[row.key] = replace(row, id=f"{row.id} of {run.name}") if row.id in taken else row
    run.show_as(rows)
    if count := _items([match for match in matches if _has_new_label(match)]):
        return f"{run.name} is scored with the labels of {latest.name}. Items whose labels differ: {count}."
    return ""


def _has_changed(match: Match) -> bool:
    return bool(match.labels and labels_of(match.labels) != labels_of(match.row))


def _has_new_label(match: Match) -> bool:
    row = relabelled(match) if _has_changed(match) else match.row
    return (row.reference, row.score) != (match.row.reference, match.row.score)


def _items(matches: Sequence[Match]) -> int:
    return len({match.row.id for match in matches if not match.row.probe})
