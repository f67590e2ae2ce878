"""A model's stored answer, as the page shows it."""

import math
from operator import mul
from typing import Any

from insightsee_ros.core import Roi
from insightsee_ros.review.pictures import Shown

_TEXTS = ("status", "answer", "best_guess", "message", "strategy", "answered_by", "model")


def debate_for_page(stored: dict[str, Any]) -> dict[str, Any]:
    """`stored` is a record's Decision or a run's row. A person may have edited it, so no field is relied on."""
    listed = stored["turns"] if isinstance(stored.get("turns"), list | tuple) else ()
    turns = [_texts(turn, ("agent", "step", "text", "answer")) for turn in listed if isinstance(turn, dict)]
    confidence = stored.get("confidence")
    is_known = isinstance(confidence, int | float) and math.isfinite(confidence)
    return _texts(stored, _TEXTS) | {"confidence": confidence if is_known else None, "turns": turns}


def boxes_found(stored: dict[str, Any], shown: Shown) -> list[list[int]]:
    """In the pixels of the picture that is shown. Of the boxes round a target, a run has only the best one."""
    try:
        if "found" in stored:  # a record's picture is cut out, so its boxes are stored as shares of that
            shares = stored["found"] or ()
        else:
            boxes = [best] if (best := stored.get("best_box")) else stored.get("regions") or ()
            if not shown.aligned:
                return [list(box) for box in boxes]
            shares = [shown.aligned.box(Roi(*box)) for box in boxes]
        corners = [map(round, map(mul, box, (shown.width, shown.height) * 2)) for box in shares]
        return [[left, top, right - left, bottom - top] for left, top, right, bottom in corners]
    except (TypeError, ValueError, OverflowError):
        return []


def _texts(fields: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: str(fields.get(name) or "") for name in names}
