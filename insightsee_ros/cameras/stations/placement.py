"""Where a region of a station's picture lies in a frame, and cutting it out of that frame."""

from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from insightsee_ros.cameras.stations.homography import Matrix, Points, Size, corners, mapped, scaling, shift
from insightsee_ros.cameras.transforms import resized
from insightsee_ros.core import Frame, Roi

_SAMPLES = 32  # a side
_MAX_CUBIC_PIXELS = 500 * 500  # the sharper interpolation is slow, and matters for small things


@dataclass(frozen=True, eq=False)
class Placement:
    station: str
    """The `digest` of the station."""
    roi: Roi
    """The region as it was asked for, in the station's pixels. All zero is the whole picture."""
    area: Roi
    """The same, but never zero."""
    matrix: Matrix
    """From the station's pixels to the frame's."""
    station_size: Size
    frame_size: Size

    @property
    def visible_share(self) -> float:
        steps = (np.arange(_SAMPLES) + 0.5) / _SAMPLES
        shares = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        points = self._in_the_frame(shares)
        return float(((points >= 0) & (points <= self.frame_size)).all(axis=1).mean())

    @property
    def zoom(self) -> float:
        """How many of the frame's pixels one of the station's is wide."""
        outline = self._in_the_frame(corners(0, 0, 1, 1)).astype(np.float32)
        return float((cv2.contourArea(outline) / (self.area.width * self.area.height)) ** 0.5)

    def cut(self, frame: Frame) -> Frame:
        """The region as the station's picture shows it. What was out of view repeats the frame's edge."""
        size = self.area.width, self.area.height
        matrix = to_frame = self.matrix @ shift(self.area.x_offset, self.area.y_offset)
        source = frame.pixels
        if (zoom := self.zoom) > 1.5:  # or the warp would skip pixels
            smaller = max(1, round(frame.width / zoom)), max(1, round(frame.height / zoom))
            source, matrix = resized(frame, *smaller), scaling(self.frame_size, smaller) @ matrix
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if np.prod(size) <= _MAX_CUBIC_PIXELS else cv2.INTER_LINEAR)
        pixels: Any = cv2.warpPerspective(source, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        seen = np.ones(frame.pixels.shape[:2], np.uint8) if frame.visible is None else frame.visible.astype(np.uint8)
        visible = cv2.warpPerspective(seen, to_frame, size, flags=cv2.WARP_INVERSE_MAP | cv2.INTER_NEAREST).astype(bool)
        return replace(frame, pixels=pixels, visible=None if visible.all() else visible, prepared=True)

    def published(self, box: tuple[float, float, float, float]) -> Roi:
        """A box in shares of the region, as a rectangle in the frame's pixels."""
        left, top, right, bottom = _bounds(self._in_the_frame(_middles_of_sides(*box)))
        x, y = np.clip(np.round([left, top]), 0, np.array(self.frame_size) - 1)
        right, bottom = np.clip(np.round([right, bottom]), (x + 1, y + 1), self.frame_size)
        return Roi(int(x), int(y), int(right - x), int(bottom - y))

    def box(self, roi: Roi) -> tuple[float, float, float, float]:
        """The inverse of `published`."""
        points = _middles_of_sides(roi.x_offset, roi.y_offset, roi.x_offset + roi.width, roi.y_offset + roi.height)
        area = self.area
        inside = mapped(np.linalg.inv(self.matrix), points - 0.5) + 0.5 - (area.x_offset, area.y_offset)
        return _bounds(inside / (area.width, area.height))

    def _in_the_frame(self, shares: Points) -> Points:
        """Here, as in a Roi, whole numbers are the corners of pixels."""
        area = self.area
        return mapped(self.matrix, shares * (area.width, area.height) + (area.x_offset, area.y_offset) - 0.5) + 0.5


def _middles_of_sides(left: float, top: float, right: float, bottom: float) -> Points:
    """The rectangle round a turned box's corners would grow each time that it is converted. This one does not."""
    points = corners(left, top, right, bottom)
    return np.asarray((points + np.roll(points, 1, axis=0)) / 2)


def _bounds(points: Points) -> tuple[float, float, float, float]:
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, top, right, bottom
