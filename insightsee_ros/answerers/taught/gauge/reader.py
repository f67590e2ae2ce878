"""Looks at a picture of a gauge: where its needle points, and the signs that it must not be read."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from pydantic import BaseModel

from insightsee_ros.answerers.taught.gauge import face as faces
from insightsee_ros.answerers.taught.gauge.disc import (
    INSIDE,
    MIDDLE,
    RADII,
    TIP,
    Floats,
    blurred,
    circles,
    disc_of,
    magnitude,
    sampled,
    turned,
)
from insightsee_ros.answerers.taught.gauge.needle import Peak, peak_of, round_the_dial, spectrum_of, standardised
from insightsee_ros.core import Frame, Pixels

LOOK_SIDE = 20
_RAYS = MIDDLE + MIDDLE * circles(np.linspace(0.3, 0.85, 24) * TIP, 240)
_PARTS = [(low * TIP <= RADII) & (high * TIP > RADII) for low, high in ((0.2, 0.45), (0.45, 0.7), (0.7, 0.92))]
_ROOM_FOR_A_SHADOW = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (11, 11))
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class Signs(BaseModel, frozen=True):
    """What is measured in a picture, or the limit of each measure. The defaults are those of a flawless picture."""

    match: float = 1
    clarity: float = 1
    """As in a Comparison."""
    height: float = 1
    rival: float = 0
    """As in a Peak. The usual height is 1."""
    visible: float = 1
    """The contrast of the needle's faintest third, as a share of its usual contrast."""
    changed: float = 0
    """The share of the disc that differs from the face, apart from the needle."""
    line: float = 0
    """The greatest share of any line from the pivot that has changed so."""
    likeness: float = 1
    """Without a face: the correlation with the most similar taught dial, when both needles point the same way."""


class Sight(NamedTuple):
    angle: float
    signs: Signs
    is_bright: bool = False
    """Whether what has changed is mostly brighter than the face."""


@dataclass(frozen=True)
class Reader:
    placement: Floats
    template: Floats
    face: Floats
    """Empty if the taught pictures show many different dials."""
    needle: Floats
    """The usual difference from the face, when the needle is at the angle 0."""
    looks: Floats
    """Without a face: small pictures of the taught dials, from `look_of`."""

    def is_in_view(self, frame: Frame) -> bool:
        """Whether the camera saw all that the needle can reach. An aligned frame has pixels that are only filled in."""
        if frame.visible is None:
            return True
        return bool(disc_of(frame.visible.astype(np.uint8), self.placement)[RADII < TIP].mean() > 0.98)

    def see(self, pixels: Pixels) -> Sight:
        disc = disc_of(pixels, self.placement)
        comparison = faces.compare(faces.aligned(disc, self.face), self.face) if self.face.size else None
        difference = comparison.difference if comparison else standardised(disc)
        peak = peak_of(round_the_dial((spectrum_of(difference) * self.template).sum(axis=1)))
        if comparison:
            return sight_of_face(peak, comparison, self.face, self.needle)
        return sight_of_dial(peak, difference, self.looks)


def look_of(difference: Floats, angle: float) -> Floats:
    upright = turned(difference, -angle) * (RADII < 0.95)[..., None]
    small = cv2.resize(upright, (LOOK_SIDE, LOOK_SIDE), interpolation=cv2.INTER_AREA).ravel()
    return np.asarray(small / (np.linalg.norm(small) + 1e-6))


def sight_of_dial(peak: Peak, difference: Floats, looks: Floats) -> Sight:
    likeness = float((looks @ look_of(difference, peak.angle)).max())
    return Sight(peak.angle, Signs(height=peak.height, rival=peak.rival, likeness=likeness))


def sight_of_face(peak: Peak, comparison: faces.Comparison, face: Floats, needle: Floats) -> Sight:
    strength = magnitude(needle)
    contrast = float(strength[_PARTS[1]].max())
    shape = strength > max(0.15 * contrast, 5)
    is_free = INSIDE & (turned(cv2.dilate(shape.astype(np.uint8), _ROOM_FOR_A_SHADOW), peak.angle) == 0)
    # The marks of the face are never aligned exactly, nor always equally sharp.
    slack = 0.3 * magnitude(cv2.morphologyEx(face, cv2.MORPH_GRADIENT, _NEIGHBOURS))
    difference = blurred(comparison.difference, 0.8)
    differs = magnitude(difference) - slack > np.clip(0.3 * contrast, 18, 35)
    changed = (differs | comparison.is_dazzled) & is_free
    signs = Signs(
        match=comparison.match,
        clarity=comparison.clarity,
        height=peak.height,
        rival=peak.rival,
        visible=_visible(comparison.difference, face, turned(needle, peak.angle)),
        changed=float(changed.sum() / INSIDE.sum()),
        line=float(sampled(cv2.dilate(changed.astype(np.uint8), _NEIGHBOURS), _RAYS).mean(axis=0).max()),
    )
    return Sight(peak.angle, signs, bool(changed.any() and np.mean(difference[changed].min(axis=1) > 0) > 0.7))


def _visible(difference: Floats, face: Floats, needle: Floats) -> float:
    """A needle does not show where it lies over print of its own colour, so only the plain face counts."""
    is_plain = magnitude(face - np.median(face[_PARTS[1]], axis=0)) < 40
    seen, usual = (blurred(own * is_plain[..., None], 2) for own in (difference, needle))
    benefit = 0.02 * np.square(needle[_PARTS[1]]).sum() + 1e-6  # of the doubt, where little can be seen
    return min(float(((seen * usual)[part].sum() + benefit) / ((usual**2)[part].sum() + benefit)) for part in _PARTS)
