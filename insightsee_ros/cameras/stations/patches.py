"""Checks and sharpens a guess, by looking for small patches of the station's picture where the guess puts them."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.stations.details import NEUTRAL
from insightsee_ros.cameras.stations.homography import (
    Matrix,
    Points,
    Size,
    consensus,
    distances,
    fitted,
    is_plausible,
    mapped,
    shift,
)
from insightsee_ros.core import Pixels

RADIUS = 12
_MAX_PATCHES, _SPACINGS, _ENOUGH = 220, (26, 18, 12), 100
_CORNER_STRENGTH = 0.0004
_SEARCHES = (10, 4)  # how far from its expected place a patch is looked for, in each pass
_ALIKE = 0.45  # the correlation from which a patch counts as found
_TOLERANCE, _FINE_TOLERANCE = 2.5, 1.0
_MIN_PATCHES = 6


class Fit(NamedTuple):
    matrix: Matrix
    in_view: NDArray[np.bool_]
    agree: NDArray[np.bool_]
    """For each patch, whether it was found where `matrix` puts it."""


def patch_centres(contrast: Pixels) -> Points:
    """Corners all over the picture. A straight edge would fit anywhere along itself."""
    strength = cv2.cornerMinEigenVal(contrast, 2 * RADIUS - 7)
    allowed = np.zeros(contrast.shape, np.uint8)
    inner = np.s_[RADIUS:-RADIUS, RADIUS:-RADIUS]
    allowed[inner] = strength[inner] > _CORNER_STRENGTH
    for spacing in _SPACINGS:
        found = cv2.goodFeaturesToTrack(contrast, _MAX_PATCHES, 0.01, spacing, mask=allowed, blockSize=7)
        centres = np.array([] if found is None else found, int).reshape(-1, 2)
        if len(centres) >= _ENOUGH:
            break
    return centres


def checked(guess: Matrix, station: Pixels, centres: Points, frame: Pixels) -> Fit | None:
    """Both pictures are `Details.contrast`. None if hardly a patch agrees, or if no camera could have moved so."""
    matrix, size = guess, (station.shape[1], station.shape[0])
    for search in _SEARCHES:
        if not is_plausible(matrix, size):
            return None
        in_view = is_inside(mapped(matrix, centres), (frame.shape[1], frame.shape[0]), margin=RADIUS / 2)
        seen = warped(frame, matrix @ shift(-search, -search), (size[0] + 2 * search, size[1] + 2 * search))
        offsets = np.full(centres.shape, np.nan)
        for index in np.flatnonzero(in_view):
            x, y = centres[index] - RADIUS
            side, window = 2 * RADIUS + 1, 2 * (RADIUS + search) + 1
            scores = correlations(seen[y : y + window, x : x + window], station[y : y + side, x : x + side])
            score, place = peak(scores)
            if score >= _ALIKE:
                offsets[index] = place - search
        found = np.flatnonzero(np.isfinite(offsets[:, 0]))
        sources, targets = centres[found], mapped(matrix, centres[found] + offsets[found])
        chosen = consensus(sources, targets, tolerance=_TOLERANCE)
        if chosen.sum() < _MIN_PATCHES:
            return None
        matrix = fitted(sources[chosen], targets[chosen])
    for _ in range(2):  # a second surface that has moved only a little more would pull the fit aside
        errors = distances(matrix, sources, targets)
        close = errors <= max(_FINE_TOLERANCE / 2, 2 * np.median(errors[chosen]))
        matrix = fitted(sources[close], targets[close])
    agree = np.zeros(len(centres), bool)
    agree[found] = distances(matrix, sources, targets) < _TOLERANCE
    return Fit(matrix, in_view, agree) if is_plausible(matrix, size) else None


def is_inside(points: Points, size: Size, *, margin: float = 0) -> NDArray[np.bool_]:
    return np.asarray(((points >= margin - 0.5) & (points <= np.array(size) - 0.5 - margin)).all(axis=1))


def warped(contrast: Pixels, to_source: Matrix, size: Size) -> Pixels:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpPerspective(contrast, to_source, size, flags=flags, borderValue=(NEUTRAL,)))


def correlations(window: Pixels, patch: Pixels) -> NDArray[Any]:
    return cv2.matchTemplate(window, patch, cv2.TM_CCOEFF_NORMED)


def peak(scores: NDArray[Any]) -> tuple[float, Points]:
    """The best score and its place, to a fraction of a pixel. One at the edge counts as 0, as it may be no peak."""
    _, best, _, (x, y) = cv2.minMaxLoc(scores)
    if not (0 < x < scores.shape[1] - 1 and 0 < y < scores.shape[0] - 1):
        return 0.0, np.array([x, y], float)

    def fraction(before: float, after: float) -> float:
        return (after - before) / max(1e-6, 2 * (2 * best - before - after))

    across, down = (
        fraction(scores.item(y, x - 1), scores.item(y, x + 1)),
        fraction(scores.item(y - 1, x), scores.item(y + 1, x)),
    )
    return best, np.array([x + across, y + down])
