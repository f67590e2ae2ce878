"""How much a picture differs from the taught ones, compared with how much they differ from each other, and where."""

from typing import Annotated, NamedTuple

import cv2
import numpy as np
from pydantic import BaseModel, Field

from insightsee_ros.answerers.taught.learned import Floats
from insightsee_ros.answerers.taught.unusual.patches import Light, Patches
from insightsee_ros.cameras.scene import Box

Positive = Annotated[float, Field(gt=0)]

MAX_LEVEL = 1.5
"""A picture whose level is more than this many times the usual one does not pass."""

_LEVEL_SHARE = 0.3  # so the level stays that of the background until most of the picture has changed
_LEAST_BRIGHTNESS = 0.4
_LEAST_CONTRAST, _CONTRAST_NOISE, _DETAIL_NOISE = 0.75, 0.02, 0.002
_STEPS = 4  # a box is placed to this fraction of a patch
_FOOT, _EDGE = 0.35, 0.65  # shares of the highest excess nearby: where a difference ends, and where its box does
_ECHO = 0.25  # a difference with less than this share of the highest score is only a side effect of that one


class Usual(BaseModel, frozen=True, allow_inf_nan=False):
    """What normal pictures are like when they are compared with those of other groups."""

    spot: Positive
    area: Positive
    level: Positive
    """Nine in ten of them stay under these three."""
    median_level: Positive
    light: Light
    """The lowest values of any taught picture."""


class Difference(NamedTuple):
    level: float
    """The distance of an ordinary place. Other light raises it, and so does a change of the whole view."""
    excess: Floats
    """For each place, how far its distance is above the level. A change of the light counts for less here."""
    light: Light

    @classmethod
    def of(cls, patches: Patches, distances: Floats, median_level: float) -> "Difference":
        level = level_of(distances)
        excess = np.nan_to_num(distances - level) / max(1.0, level / median_level) ** 0.5
        return cls(level, excess.astype(np.float32), patches.light)

    @property
    def spot(self) -> float:
        """A small thing shows best in a single patch."""
        return float(self.excess.max())

    @property
    def area(self) -> float:
        """A larger thing shows best in three by three patches, where specks and thin shadows average out."""
        return float(self._areas().max())

    def score(self, usual: Usual) -> float:
        """The strongest difference, as a multiple of the usual one."""
        return max(self.spot / usual.spot, self.area / usual.area)

    def is_dark(self, usual: Usual) -> bool:
        return self.light.brightness < _LEAST_BRIGHTNESS * usual.light.brightness

    def doubt_about_the_whole(self, usual: Usual) -> str:
        """The end of a sentence that starts with "The picture". Empty if the picture as a whole is as usual."""
        if self.is_dark(usual):
            return f"is much darker than those taught: its brightness is {self.light.brightness:.0f} of 255"
        if (
            self.light.contrast < _LEAST_CONTRAST * usual.light.contrast - _CONTRAST_NOISE
            or self.light.detail < _LEAST_CONTRAST * usual.light.detail - _DETAIL_NOISE
        ):
            return "has much less contrast than those taught, as with smoke, haze or a covered lens"
        if self.level > MAX_LEVEL * usual.level:
            return f"differs nearly everywhere from those taught, {self.level / usual.level:.1f} times as much as usual"
        return ""

    def boxes(self, usual: Usual, limit: float) -> tuple[Box, ...]:
        """A box round each difference whose score reaches the limit, the strongest first."""
        scores = np.maximum(self.excess / usual.spot, self._areas() / usual.area)
        size = self.excess.shape[1] * _STEPS, self.excess.shape[0] * _STEPS
        # The network spreads a change over the patches beside it, and faintly over the whole picture.
        excess, nearby = (cv2.resize(own, size) for own in (self.excess, cv2.dilate(self.excess, np.ones((3, 3)))))
        peaks = (scores >= max(limit, _ECHO * scores.max())).repeat(_STEPS, axis=0).repeat(_STEPS, axis=1)
        inside = excess >= np.maximum(_FOOT * nearby, min(limit * min(usual.area, usual.spot), _EDGE * excess.max()))
        _, labels = cv2.connectedComponents(inside.astype(np.uint8))
        found = [labels == label for label in np.unique(labels[inside & peaks])]
        boxes = []
        for part in sorted(found, key=lambda part: -excess[part].max()):
            least = np.maximum(_EDGE * nearby.clip(max=excess[part].max()), _FOOT * excess[part].max())
            x, y, width, height = cv2.boundingRect((part & (excess >= least)).astype(np.uint8))
            boxes.append((x / size[0], y / size[1], (x + width) / size[0], (y + height) / size[1]))
        return tuple(boxes)

    def _areas(self) -> Floats:
        return np.asarray(cv2.blur(self.excess, (3, 3), borderType=cv2.BORDER_CONSTANT), np.float32)


def level_of(distances: Floats) -> float:
    known = distances[~np.isnan(distances)]
    return float(np.quantile(known, _LEVEL_SHARE)) if known.size else 0.0
