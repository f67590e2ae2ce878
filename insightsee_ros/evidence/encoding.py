"""A frame as the bytes that a model is sent."""

import base64
from typing import Any

import cv2

from insightsee_ros.core.frame import Frame

_JPEG_QUALITY = 90


def data_url(frame: Frame, *, max_side: int) -> str:
    """A JPEG of the frame, shrunk but never enlarged."""
    scale = min(1.0, max_side / max(frame.width, frame.height))
    width, height = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
    pixels: Any = frame.pixels
    # INTER_AREA is fast only when halving, and INTER_LINEAR skips no pixel over the rest of the way.
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_AREA)
    pixels = cv2.cvtColor(cv2.resize(pixels, (width, height)), cv2.COLOR_RGB2BGR)
    _, jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.tobytes()).decode()
