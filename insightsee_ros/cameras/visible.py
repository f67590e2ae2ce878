"""Keeps `Frame.visible` in a picture file's comment, so that it survives in records and in attached pictures.

The comment has the corners of the visible part, as shares of the picture's size. That part is convex.
"""

import re

import cv2
import numpy as np

from insightsee_ros.core import Frame
from insightsee_ros.core.frame import Mask

_START = "insightsee:visible"
_COMMENT = re.compile(rf"{_START}(?: [01]\.\d+ [01]\.\d+){{3,200}}")
_ROUGHLY = 0.7  # pixels


def visible_as_comment(frame: Frame) -> str:
    """Empty if all is visible."""
    if frame.visible is None or not frame.visible.any():
        return ""
    outlines, _ = cv2.findContours(frame.visible.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = cv2.approxPolyDP(cv2.convexHull(np.vstack(outlines)), _ROUGHLY, closed=True).reshape(-1, 2)
    return " ".join([_START, *(f"{share:.5f}" for share in ((hull + 0.5) / (frame.width, frame.height)).ravel())])


def visible_from_comment(comment: object, width: int, height: int) -> "Mask | None":
    text = comment.decode("latin-1") if isinstance(comment, bytes) else str(comment)
    if not _COMMENT.fullmatch(text):
        return None
    hull = np.array(text.split()[1:], float).reshape(-1, 2) * (width, height) - 0.5
    return cv2.fillConvexPoly(np.zeros((height, width), np.uint8), hull.round().astype(np.int32), (1,)).astype(bool)
