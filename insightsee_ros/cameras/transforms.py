"""Crops, rotates and JPEG-encodes a frame for a model."""

from dataclasses import replace
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.visible import visible_as_comment
from insightsee_ros.core import Failure, Frame, Pixels, Roi, Status

_ROTATIONS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
_MIN_SIDE, _MAX_ASPECT_RATIO = 32, 200  # servers of Qwen-VL models fail on a thinner picture


def cropped(frame: Frame, roi: Roi) -> Frame:
    if roi == Roi():
        return frame
    right, bottom = roi.x_offset + roi.width, roi.y_offset + roi.height
    if not (0 <= roi.x_offset < right <= frame.width and 0 <= roi.y_offset < bottom <= frame.height):
        raise Failure(
            Status.BAD_REQUEST,
            f"The region {roi.width}x{roi.height} at ({roi.x_offset}, {roi.y_offset}) is empty or not inside the "
            f"{frame.width}x{frame.height} picture. Give it in the picture's own pixels, or all zero for the whole.",
        )
    area = np.s_[roi.y_offset : bottom, roi.x_offset : right]
    visible = None if frame.visible is None or frame.visible[area].all() else frame.visible[area]
    return replace(frame, pixels=frame.pixels[area], visible=visible)


def upright(frame: Frame, rotation: int) -> Frame:
    """`rotation` is in degrees, clockwise."""
    if not rotation:
        return frame
    visible = None if frame.visible is None else np.rot90(frame.visible, -rotation // 90)
    return replace(frame, pixels=cast(Pixels, cv2.rotate(frame.pixels, _ROTATIONS[rotation])), visible=visible)


def jpeg(frame: Frame, *, max_side: int, quality: int = 90) -> bytes:
    """Encode the frame, scaled down to at most `max_side` pixels a side. A smaller frame is not enlarged."""
    scale = min(1.0, max_side / max(frame.width, frame.height))
    return _encoded(resized(frame, max(1, round(frame.width * scale)), max(1, round(frame.height * scale))), quality)


def jpeg_for_model(frame: Frame, *, max_side: int) -> bytes:
    """Like `jpeg`, but a thin frame is enlarged in proportion. If `max_side` prevents that, it gets grey borders."""
    area, (width, height) = placement(frame.width, frame.height, max_side=max_side)
    pixels = resized(frame, area.width, area.height)
    if (area.width, area.height) != (width, height):
        canvas = np.full((height, width, 3), 128, np.uint8)
        cropped(Frame(canvas), area).pixels[:] = pixels
        return _encoded(canvas, 90)
    return _with_comment(_encoded(pixels, 90), visible_as_comment(frame))


def _with_comment(data: bytes, comment: str) -> bytes:
    """A comment segment may follow the JFIF segment, with which OpenCV begins every JPEG."""
    end = 4 + int.from_bytes(data[4:6], "big")
    segment = b"\xff\xfe" + (len(comment) + 2).to_bytes(2, "big") + comment.encode()
    return data[:end] + segment + data[end:] if comment else data


def placement(width: int, height: int, *, max_side: int) -> tuple[Roi, tuple[int, int]]:
    """Where a frame of this size lies in the picture that a model is sent, and that picture's width and height."""
    scale = min(max(1.0, _MIN_SIDE / min(width, height)), max_side / max(width, height))
    width, height = max(1, round(width * scale)), max(1, round(height * scale))
    least = max(_MIN_SIDE, max(width, height) // _MAX_ASPECT_RATIO + 1)
    size = max(width, least), max(height, least)
    return Roi((size[0] - width) // 2, (size[1] - height) // 2, width, height), size


def resized(frame: Frame, width: int, height: int) -> Pixels:
    """The result is the frame's own array if that has this size already, so do not write to it."""
    if (frame.width, frame.height) == (width, height):
        return frame.pixels
    pixels: Any = for_opencv(frame.pixels)
    # Halve with INTER_AREA, which is fast only for that factor. INTER_LINEAR then does the rest and skips no pixel.
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2), interpolation=cv2.INTER_AREA)
    return cast(Pixels, cv2.resize(pixels, (width, height)))


def for_opencv(pixels: Pixels) -> Pixels:
    """A colour picture of one pixel becomes 2x2, because Ubuntu 22.04's OpenCV 4.5.4 cannot resize or convert it."""
    return np.tile(pixels, (2, 2, 1)) if pixels.shape == (1, 1, 3) else pixels


def red_and_blue_swapped(pixels: NDArray[Any]) -> Pixels:
    """RGB from BGR, or BGR from RGB."""
    return cast(Pixels, cv2.cvtColor(for_opencv(pixels), cv2.COLOR_RGB2BGR)[: pixels.shape[0], : pixels.shape[1]])


def _encoded(pixels: Pixels, quality: int) -> bytes:
    return cv2.imencode(".jpg", red_and_blue_swapped(pixels), [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def use_one_opencv_thread() -> None:
    """OpenCV's idle threads busy-wait and double its CPU time. Call this in our programs, never in library code."""
    cv2.setNumThreads(1)
