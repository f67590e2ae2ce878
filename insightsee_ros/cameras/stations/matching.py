"""Guesses at how two pictures lie to each other, from keypoints that look alike. A guess is checked elsewhere."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.stations.details import Keypoints
from insightsee_ros.cameras.stations.homography import Matrix, Points, consensus, fitted

_RATIO = 0.9  # of the distances to the best and to the second best descriptor
_TWINS = 0.93  # the similarity from which two keypoints of one picture are taken for the same thing
_APART = 12.0
_TOLERANCE = 4.0


class Matches(NamedTuple):
    sources: Points
    targets: Points

    def only(self, chosen: NDArray[Any]) -> "Matches":
        return Matches(self.sources[chosen], self.targets[chosen])


class Guess(NamedTuple):
    matrix: Matrix
    matches: Matches


def matches_between(source: Keypoints, target: Keypoints) -> Matches:
    if min(len(source.points), len(target.points)) < 2:
        return Matches(np.empty((0, 2)), np.empty((0, 2)))
    similarity = _similarities(source, target)
    rows, best = np.arange(len(similarity)), similarity.argmax(axis=1)
    highest = similarity[rows, best]
    is_mutual = highest >= similarity.max(axis=0)[best]
    similarity[rows, best] = 0
    is_clear = 1 - highest < _RATIO**2 * (1 - similarity.max(axis=1))
    return Matches(source.points, target.points[best]).only(is_mutual & is_clear)


def twins(keypoints: Keypoints) -> tuple[NDArray[np.bool_], Matches]:
    """Which keypoints have a look-alike in their own picture, and the nearest look-alike of each of those."""
    points = keypoints.points.astype(np.float32)
    apart = np.hypot(*(np.subtract.outer(axis, axis) for axis in points.T))
    apart[(apart < _APART) | (_similarities(keypoints, keypoints) < _TWINS)] = np.inf
    repeats = np.isfinite(apart.min(axis=1, initial=np.inf))
    nearest = apart[repeats].argmin(axis=1) if repeats.any() else []
    return repeats, Matches(keypoints.points[repeats], keypoints.points[nearest])


def guesses(matches: Matches, *, least: int, most: int) -> Iterator[Guess]:
    """Up to `most` homographies, each of which explains at least `least` matches that no earlier one explains."""
    for _ in range(most):
        agree = consensus(*matches, tolerance=_TOLERANCE)
        if agree.sum() < least:
            return
        yield Guess(fitted(*matches.only(agree)), matches.only(agree))
        matches = matches.only(~agree)


def _similarities(source: Keypoints, target: Keypoints) -> NDArray[Any]:
    """From 0 to 1, by RootSIFT."""
    first, second = (each.descriptors.astype(np.float32) for each in (source, target))
    first, second = (np.sqrt(each / np.maximum(1, each.sum(axis=1, keepdims=True))) for each in (first, second))
    return np.asarray(first @ second.T)
