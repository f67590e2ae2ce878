"""Reads a run of format version 1. It can be reported, reviewed, calibrated and used as a baseline, but not resumed.

Such a run stored one set of conditions and no identity. Its rows may lack `question_digest`, and then have only the
`item_digest`, which includes the label. That gap can be filled only when there is an item to compare the row with.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from insightsee_ros.data.datasets.item import Item
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.results.statistics import grouped


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    """Gives run.json its `configurations`. The only one has the empty id, because these rows name none."""
    if "configurations" in manifest or "conditions" not in manifest:
        return manifest
    conditions = manifest["conditions"]
    named = conditions.get("the setting questions", {}).values()
    configuration = {
        "incomplete": True,
        "identity": {name: value for name, value in conditions.items() if name.endswith("'s model")},
        "calibration": bool(conditions.get("calibration")),
        "min_confidence": conditions.get("min_confidence") if not any(q.get("min_confidence") for q in named) else None,
        **{name: value for name, value in conditions.items() if name.startswith("the rotation of ")},
    }
    return manifest | {"configurations": {"": configuration}}


def digests_in_dataset(rows: Sequence[Row], items: Mapping[str, Item], digests: Mapping[str, str]) -> list[str]:
    """Each row's `question_digest`. A row without one takes that of the item whose hash it has, under its own label.

    The digest stays empty if there is no such item, or if the question that the item builds on has changed.
    """
    if not (old := {row.item: row for row in rows if not row.question_digest}):
        return [row.question_digest for row in rows]
    distinct = {digests[name]: item for name, item in items.items()}.values()
    alike = grouped(distinct, lambda item: (item.question, item.pictures[0].digest))
    found: dict[tuple[str, str], Item] = {}
    for key, row in old.items():
        candidates = [items[row.id]] if row.id in items else []
        for item in candidates + alike.get((row.question, *row.pictures[:1]), []):  # type: ignore[arg-type]
            if replace(item, reference=row.reference).digest == row.item_digest:
                found[key] = item
                break
    answered = {digests[item.id] for item in found.values()} | {row.question_digest for row in rows}
    known = {key: digests[i.id] for key, i in found.items() if not i.parent or digests[i.parent] in answered}
    return [row.question_digest or known.get(row.item, "") for row in rows]


def digests_in_run(rows: Sequence[Row], others: Mapping[str, Row]) -> tuple[list[str], dict[str, str]]:
    """The digests by which `rows` and `others` can be matched, although either side may lack its `question_digest`."""
    theirs = {name: other.question_digest or other.item_digest for name, other in others.items()}
    by_item_digest = {other.item_digest: theirs[name] for name, other in others.items()}

    def digest(row: Row) -> str:
        other = others.get(row.id)
        if other and not (row.question_digest and other.question_digest) and _differs_only_in_label(row, other):
            return theirs[row.id]
        return by_item_digest.get(row.item_digest, row.question_digest)

    return list(map(digest, rows)), theirs


def _differs_only_in_label(row: Row, other: Row) -> bool:
    asked = ("question", "kind", "choices", "level", "pictures")
    return row.reference != other.reference and all(getattr(row, name) == getattr(other, name) for name in asked)
