"""The face is the disc without its needle. What differs from it is the needle, or something that is in the way."""

from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import INSIDE, MIDDLE, SIDE, Floats, blurred, magnitude, warped

_MAX_SHIFT, _MAX_DISTORTION = 14, 0.2  # in pixels of the disc; and as a share, for roll, zoom and slant
_ITERATIONS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)
_WHITE = 250
_FLARE = 40  # of 255: stray light lifts a black face by this much, without any fog


class Comparison(NamedTuple):
    difference: Floats
    """The disc minus the face, in the light in which the face was taught."""
    match: float
    """The correlation of their detail."""
    clarity: float
    """How much of the face's detail is left, for the disc's brightness. Fog and blur bring it from 1 towards 0."""
    is_dazzled: Floats
    """Where the disc is pure white, and the face would not be."""


def aligned(disc: Floats, face: Floats) -> Floats:
    """The disc, moved onto the face. A station's alignment is that of the whole scene, and leaves some parallax."""
    own, wanted = _detail(disc), _detail(face) * INSIDE
    padded = np.pad(own, _MAX_SHIFT)
    shift = np.subtract(cv2.minMaxLoc(cv2.matchTemplate(padded, wanted, cv2.TM_CCORR))[3], _MAX_SHIFT)
    motion = np.column_stack([np.eye(2), shift]).astype(np.float32)
    within = cv2.circle(np.zeros((SIDE, SIDE), np.uint8), (shift + SIDE // 2).tolist(), int(MIDDLE), 1, -1)
    with suppress(cv2.error):  # it does not converge on a picture of something else, which the comparison then shows
        _, fine = cv2.findTransformECC(_detail(face), own, motion.copy(), cv2.MOTION_AFFINE, _ITERATIONS, within, 3)
        motion = np.asarray(fine) if np.abs(fine - motion)[:, :2].max() < _MAX_DISTORTION else motion
    return warped(disc, motion)


def compare(disc: Floats, face: Floats) -> Comparison:
    """`disc` must be aligned."""
    expected = relit(face, disc, INSIDE)
    gain = max(expected[INSIDE].std(axis=0).mean() / (face[INSIDE].std(axis=0).mean() + 1e-3), 0.05)
    change = blurred(magnitude(disc - expected), 3)
    beside_the_needle = INSIDE & (change <= np.quantile(change[INSIDE], 0.85))
    own, wanted = _detail(disc)[beside_the_needle], _detail(face)[beside_the_needle]
    shared, energy = float(own @ wanted), float(wanted @ wanted) + 1e-3
    brightness = (disc[INSIDE].mean() + _FLARE) / (face[INSIDE].mean() + _FLARE)
    return Comparison(
        difference=(disc - expected) / np.float32(gain),
        match=shared / (energy * float(own @ own) + 1e-3) ** 0.5,
        clarity=float(shared / energy / brightness),
        is_dazzled=(disc >= _WHITE).all(axis=2) & (expected.min(axis=2) < _WHITE - 25),
    )


def relit(usual: Floats, picture: Floats, where: Floats) -> Floats:
    """`usual` in the light of `picture`: with its exposure, gamma and colour, and light that varies smoothly.

    The fit looks only at the mask `where`, and gives little weight to what differs, such as the needle.
    """
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in usual.shape[:2]), indexing="ij")
    shade = np.moveaxis(usual, 2, 0) / np.float32(255)
    light = [shade * term for term in (1, x, y, x * x, x * y, y * y, shade)]
    terms = np.stack([np.ones_like(shade), *light], axis=-1).reshape(3, where.size, -1)
    chosen = np.flatnonzero(where)[::7]
    some, wanted = terms[:, chosen].astype(float), picture.reshape(-1, 3)[chosen].T[..., None]
    weights = np.ones((len(chosen), 1))
    for _ in range(4):
        weighted = (some * weights).transpose(0, 2, 1)
        factors = np.linalg.solve(weighted @ some + 1e-3 * np.eye(some.shape[2]), weighted @ wanted)
        errors = np.square(some @ factors - wanted).sum(axis=0)
        weights = 1 / (1 + errors / (9 * np.median(errors) + 30))
    return np.ascontiguousarray((terms @ factors.astype(np.float32)).T.reshape(usual.shape).clip(0, 255))


def _detail(disc: Floats) -> Floats:
    grey = cv2.cvtColor(disc, cv2.COLOR_RGB2GRAY)
    return np.asarray(blurred(grey, 1) - blurred(grey, 3))
