"""Which items a run has fixed and broken since its baseline."""

from collections.abc import Sequence
from typing import Any

from insightsee_ros.evaluation.acceptance.figures import natural_order
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.results.statistics import grouped

CHANGES = {
    "broken": "Right in the baseline, and now wrong or failed.",
    "fixed": "Not right in the baseline, and now right.",
    "newly_wrong": "Unsure in the baseline, and now wrong or failed.",
    "newly_unsure": "Right in the baseline, and now unsure.",
}
_NAMES = {
    ("right", "wrong"): "broken",
    ("unsure", "wrong"): "newly_wrong",
    ("right", "unsure"): "newly_unsure",
    ("wrong", "right"): "fixed",
    ("unsure", "right"): "fixed",
}


def changes(rows: Sequence[Row], baseline: Sequence[Row]) -> dict[str, Any]:
    """Compares the labelled items of one strategy. `perhaps_broken` counts those that only a judge can decide."""
    labelled = (row for row in rows if row.reference is not None)
    ours, theirs = (grouped(own, lambda row: row.item) for own in (labelled, baseline))
    found: dict[str, list[dict[str, Any]]] = {name: [] for name in CHANGES}
    shared, perhaps_broken = sorted(ours.keys() & theirs.keys(), key=lambda item: natural_order(item[0])), 0
    for item in shared:
        (before, earlier), (now, row) = _result(theirs[item]), _result(ours[item])
        if name := _NAMES.get((before, now)):
            about = {"id": row.id, "question": row.question, "label": row.label, "pictures": row.pictures}
            found[name].append(about | {"before": earlier.said, "now": row.said})
        elif before in ("right", "unscored") and now in ("wrong", "unscored"):
            perhaps_broken += 1
    return {
        "compared": len(shared),
        "not_in_baseline": len(ours) - len(shared),
        "perhaps_broken": perhaps_broken,
        **{name: len(items) for name, items in found.items()},
        "items": found,
    }


def _result(repeats: Sequence[Row]) -> tuple[str, Row]:
    """An item's result, and a row that shows it. It is right in over half of its repeats, or wrong in at least half."""
    mistakes = ("wrong", "partly right", "failed")
    rows = grouped(repeats, lambda row: "wrong" if row.outcome in mistakes else row.outcome)
    if 2 * len(rows.get("right", ())) > len(repeats):
        return "right", rows["right"][0]
    if 2 * len(rows.get("wrong", ())) >= len(repeats):
        return "wrong", rows["wrong"][0]
    result = "unscored" if "unscored" in rows else "unsure"
    return result, rows[result][0]
