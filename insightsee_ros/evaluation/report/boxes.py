"""What a report says about rows with a target: how often it is found, and where the boxes lie in a thumbnail."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from insightsee_ros.cameras.scene import rotated
from insightsee_ros.core import Roi
from insightsee_ros.data.datasets.rows.targets import BOXES, NO_BOXES, boxes_of
from insightsee_ros.evaluation.results.row import Row

_HIGHER_MIN_SCORES = (0.1, 0.2, 0.3)


def figures(rows: Sequence[Row]) -> dict[str, Any] | None:
    """A failed request counts as a mistake. Only the best box is scored, so a higher min_score needs no new run."""
    if not (labelled := [row for row in rows if row.answer_kind is BOXES and row.reference is not None]):
        return None
    present = [row for row in labelled if row.reference != NO_BOXES]
    absent = [row for row in labelled if row.reference == NO_BOXES]

    def counts(min_score: float) -> dict[str, int]:
        return {
            "found": sum(row.score == 1 and (row.best_score or 0) >= min_score for row in present),
            "rightly_none": sum(
                row.score == 1 or (not row.failed and (row.best_score or 1) < min_score) for row in absent
            ),
        }

    higher = _HIGHER_MIN_SCORES if any(row.best_score for row in labelled) else ()
    by_min_score = [{"min_score": min_score} | counts(min_score) for min_score in higher]
    return {"present": len(present), "absent": len(absent), **counts(0), "by_min_score": by_min_score}


def warnings(rows: Sequence[Row]) -> Iterator[str]:
    """Labels in another layout, or for a picture of another size, would otherwise look like a poor detector."""
    outside = {
        row.id
        for row in rows
        for box in (boxes_of(row.reference) if row.picture_size and row.answer_kind is BOXES else ())
        if box.x_offset + 0.75 * box.width > row.picture_size[0]
        or box.y_offset + 0.75 * box.height > row.picture_size[1]
    }
    if outside:
        yield (
            f"The boxes of {len(outside)} rows, such as {min(outside)}, reach far outside their pictures. "
            "Check that each is [x, y, width, height], and not two corners, in the pixels of that picture."
        )


class Outlines(NamedTuple):
    """The size of the upright picture, and each box in it as its sort ("region", "label" or "found") and rectangle."""

    width: int
    height: int
    boxes: list[tuple[str, Roi]]


def outlines(row: Row, picture: int) -> Outlines | None:
    """What is drawn on the row's picture with this index."""
    region = next((region for region in row.rois if region["picture"] == picture), None)
    if not (region or (row.picture_size and not picture)):
        return None
    (width, height), rotation = (
        (region["picture_size"], region["rotation"]) if region else (row.picture_size, row.rotation)
    )
    across, down = (height, width) if rotation % 180 else (width, height)

    def upright(box: Roi) -> Roi:
        x, y = box.x_offset / width, box.y_offset / height
        left, top, right, bottom = rotated((x, y, x + box.width / width, y + box.height / height), rotation)
        return Roi(*map(round, (left * across, top * down, (right - left) * across, (bottom - top) * down)))

    boxes = [("region", Roi(*region["roi"]))] if region else []
    boxes += [("label", box) for box in boxes_of(row.reference)] if row.answer_kind is BOXES else []
    found = [row.best_box] if row.best_box else () if picture else row.regions
    boxes += [("found", Roi(*box)) for box in found]
    return Outlines(across, down, [(sort, upright(box)) for sort, box in boxes])
