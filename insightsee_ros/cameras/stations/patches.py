"""Checks and sharpens a guess, by looking for small patches of the station's picture where the guess puts them."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft  # type: ignore[import-untyped]  # three times as fast as numpy's

from insightsee_ros.cameras.stations.details import NEUTRAL, has_detail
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

_RADIUS = 12
MAX_PATCHES, _SPACINGS, _ENOUGH = 220, (26, 18, 12), 100
_CORNER_STRENGTH = 0.0004
_SEARCHES = (10, 3)  # how far from its expected place a patch is looked for, in each pass
_ALIKE = 0.45  # the correlation from which a patch counts as found
_TOLERANCE, _FINE_TOLERANCE = 2.5, 0.5
_MIN_PATCHES = 6


class Fit(NamedTuple):
    matrix: Matrix
    in_view: NDArray[np.bool_]
    agree: NDArray[np.bool_]
    """For each patch, whether it was found where `matrix` puts it."""


def patch_centres(contrast: Pixels, *, densely: bool = False) -> Points:
    """Corners all over the picture. A straight edge would fit anywhere along itself."""
    is_corner = cv2.cornerMinEigenVal(contrast, 2 * _RADIUS - 7) > _CORNER_STRENGTH
    allowed, inner = np.zeros(contrast.shape, np.uint8), np.s_[_RADIUS:-_RADIUS, _RADIUS:-_RADIUS]
    allowed[inner] = (is_corner & has_detail(contrast))[inner]
    for spacing in _SPACINGS[-1:] if densely else _SPACINGS:
        found = cv2.goodFeaturesToTrack(
            contrast, 0 if densely else MAX_PATCHES, 0.01, spacing, mask=allowed, blockSize=7
        )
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
        in_view = _is_inside(mapped(matrix, centres), (frame.shape[1], frame.shape[0]), margin=_RADIUS / 2)
        scores, offsets = _searched(station, centres[in_view], frame, matrix, search)
        found = np.flatnonzero(in_view)[scores >= _ALIKE]
        sources, targets = centres[found], mapped(matrix, centres[found] + offsets[scores >= _ALIKE])
        chosen = consensus(sources, targets, tolerance=_TOLERANCE)
        if chosen.sum() < _MIN_PATCHES:
            return None
        matrix = fitted(sources[chosen], targets[chosen])
    for _ in range(2):  # a second surface that has moved only a little more would pull the fit aside
        errors = distances(matrix, sources, targets)
        close = errors <= max(_FINE_TOLERANCE, 2 * np.median(errors[chosen]))
        matrix = fitted(sources[close], targets[close])
    agree = np.zeros(len(centres), bool)
    agree[found] = distances(matrix, sources, targets) < _TOLERANCE
    return Fit(matrix, in_view, agree) if is_plausible(matrix, size) else None


def _is_inside(points: Points, size: Size, *, margin: float = 0) -> NDArray[np.bool_]:
    return np.asarray(((points >= margin - 0.5) & (points <= np.array(size) - 0.5 - margin)).all(axis=1))


def warped(contrast: Pixels, to_source: Matrix, size: Size) -> Pixels:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpPerspective(contrast, to_source, size, flags=flags, borderValue=(NEUTRAL,)))


def peaks(scores: NDArray[Any]) -> tuple[NDArray[Any], Points]:
    """For each map of scores, the best one and its place, to a fraction of a pixel.

    One at the edge of its map counts as 0, because the true peak may lie beyond.
    """
    count, height, width = scores.shape
    each, (best_y, best_x) = np.arange(count), np.divmod(scores.reshape(count, height * width).argmax(axis=1), width)
    x, y = np.clip(best_x, 1, width - 2), np.clip(best_y, 1, height - 2)
    best = scores[each, y, x]
    sides = (scores[each, y, x - 1], scores[each, y, x + 1]), (scores[each, y - 1, x], scores[each, y + 1, x])
    fractions = [(after - before) / np.maximum(1e-6, 2 * (2 * best - before - after)) for before, after in sides]
    is_inner = (x == best_x) & (y == best_y)
    return best * is_inner, np.column_stack([best_x, best_y]) + np.column_stack(fractions) * is_inner[:, None]


def _searched(
    station: Pixels, centres: Points, frame: Pixels, matrix: Matrix, search: int
) -> tuple[NDArray[Any], Points]:
    """The correlation and the offset of each patch. This is `cv2.matchTemplate` for all at once, which is faster."""
    side, reach = 2 * _RADIUS + 1, 2 * search + 1
    size = station.shape[1] + 2 * search, station.shape[0] + 2 * search
    seen = warped(frame, matrix @ shift(-search, -search), size).astype(np.float32) - NEUTRAL
    energy = cv2.sqrBoxFilter(seen, -1, (side, side), anchor=(0, 0), normalize=False)
    x, y = (centres - _RADIUS).T
    patches, windows, energies = (
        sliding_window_view(picture, (width, width))[y, x].astype(np.float32)
        for picture, width in ((station, side), (seen, side + 2 * search), (energy, reach))
    )
    patches -= patches.mean(axis=(1, 2), keepdims=True)
    patches /= np.linalg.norm(patches, axis=(1, 2), keepdims=True) + 1e-6
    shape = (fft.next_fast_len(side + 2 * search, real=True),) * 2
    products = fft.irfft2(fft.rfft2(windows, shape) * fft.rfft2(patches, shape).conj(), shape)[:, :reach, :reach]
    scores, places = peaks(products / np.sqrt(np.maximum(energies, side * side)))
    return scores, places - search
