"""One picture of a station, and the decision whether a frame shows the same place."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.stations import matching
from insightsee_ros.cameras.stations.details import Details, Keypoints
from insightsee_ros.cameras.stations.homography import Points, distances, mapped
from insightsee_ros.cameras.stations.matching import Guess, Matches
from insightsee_ros.cameras.stations.patches import MAX_PATCHES, Fit, checked, patch_centres

_MIN_MATCHES, _MAX_GUESSES = 4, 3
_MIN_REPEATS, _MAX_PERIODS = 12, 6
_MIN_AGREEING = 12
_MIN_IN_VIEW = 0.35
_MIN_COVERAGE, _NEAR, _ROUGHLY = 0.55, 50.0, 20.0
_ELSEWHERE = 8.0
_STILL, _SHAKEN = 1.0, 4.0  # how far a fixed camera, and what is fixed to a camera, may seem to move
_TEXT, _BODY, _BODY_BELOW = 0.15, 0.25, 0.35
"""How far burnt-in text, and the robot's own body, may reach into the picture, as shares of its size."""


class Alignment(NamedTuple):
    """How a frame lies to a picture. `fit` is that of the surface which fills most of the view."""

    frame: Details
    fit: Fit
    matches: Matches
    guesses: list[Guess]
    share: float
    """The share of the picture's patches that were found in the frame."""
    is_still: bool
    """Whether the camera has not moved at all."""


@dataclass(frozen=True, eq=False)
class StationPicture:
    details: Details
    centres: Points
    """The centres of its patches."""
    is_telling: NDArray[np.bool_]
    """For each patch, whether it occurs only once. One that repeats, as shelves do, would also fit the next shelf."""
    keypoints: Keypoints
    """Those that occur only once."""

    @classmethod
    def of(cls, details: Details) -> "StationPicture":
        repeats, twins = matching.twins(details.keypoints)
        periods = [guess.matrix for guess in matching.guesses(twins, least=_MIN_REPEATS, most=_MAX_PERIODS)]
        for densely in (False, True):
            centres = patch_centres(details.contrast, densely=densely)
            is_telling = np.ones(len(centres), bool)
            for matrix in (*periods, *map(np.linalg.inv, periods)):
                fit = checked(matrix, details.contrast, centres, details.contrast)
                if fit and _movement(fit, centres) > _SHAKEN:
                    is_telling &= ~fit.agree
            if 2 * is_telling.sum() >= len(centres):
                break
        kept = np.zeros(len(centres), bool)
        for sort in map(np.flatnonzero, (is_telling, ~is_telling)):  # thinned apart, so that a small sign keeps enough
            kept[sort[:: max(1, math.ceil(len(sort) / MAX_PATCHES))]] = True
        return cls(details, centres[kept], is_telling[kept], details.keypoints.only(~repeats))

    def flaw(self) -> str:
        """Why not even this picture itself could be aligned to it. Empty if it will do."""
        everything, nothing = np.ones(len(self.centres), bool), np.empty((0, 2))
        if min(len(self.centres), len(self.details.keypoints.points)) < 2 * _MIN_AGREEING:
            return "has too little detail"
        if min(self.is_telling.sum(), len(self.keypoints.points)) < _MIN_AGREEING:
            return "has too little detail that does not repeat, so one shelf or tile could be taken for the next"
        if not self._coverage(Fit(np.eye(3), everything, everything), Matches(nothing, nothing)):
            return "has too little detail away from its edges, where there may be burnt-in text or the robot itself"
        return ""

    def guesses(self, frame: Details) -> tuple[Matches, list[Guess]]:
        matches = matching.matches_between(self.keypoints, frame.keypoints)
        return matches, list(matching.guesses(matches, least=_MIN_MATCHES, most=_MAX_GUESSES))

    def aligned(self, frame: Details, matches: Matches, guesses: list[Guess]) -> Alignment | None:
        fits, rated = list[Fit](), list[tuple[float, Fit]]()
        for guess in guesses:
            if not (fit := checked(guess.matrix, self.details.contrast, self.centres, frame.contrast)):
                continue
            fits.append(fit)
            if (coverage := self._coverage(fit, matches)) >= _MIN_COVERAGE:
                rated.append((coverage * self._support(fit), fit))
                if self._support(fit) > 2 / 3 * (self.is_telling & fit.in_view).sum():
                    break  # no other guess can come near it
        if not rated:
            return None
        _, best = max(rated, key=lambda pair: pair[0])
        if any(self._contradicts(other, best) for other in fits):
            return None
        return Alignment(
            frame, best, matches, guesses, float(best.agree.mean()), _movement(best, self.centres) < _STILL
        )

    def _support(self, fit: Fit) -> int:
        return int((fit.agree & self.is_telling).sum())

    def _contradicts(self, other: Fit, best: Fit) -> bool:
        """Whether both put the same patches in different places. Near and far surfaces have different patches."""
        there = self.centres[other.agree & best.agree]
        apart = distances(other.matrix, there, mapped(best.matrix, there)) > _ELSEWHERE
        return bool(2 * self._support(other) > self._support(best) and 4 * apart.sum() > best.agree.sum())

    def _coverage(self, fit: Fit, matches: Matches) -> float:
        """The share of the picture's detail near which something agrees with the fit. It is 0 if little agrees.

        The same sign or cabinet at another place covers only a part. A place that has changed still agrees here and
        there all over. Keypoints count even if they are a little off, as they are in a scene with depth.
        """
        if fit.in_view.mean() < _MIN_IN_VIEW:
            return 0.0
        roughly = matches.sources[distances(fit.matrix, *matches) < _ROUGHLY]
        parts = [np.ones(len(self.centres), bool), self.is_telling]
        if _movement(fit, self.centres) < _SHAKEN:
            # What is fixed to the camera agrees at every place, so the rest must do, whichever side the robot is on.
            x, y = (self.centres / self.details.size).T
            between_texts = np.minimum(y, 1 - y) > _TEXT
            parts += [between_texts & rest for rest in (x > _BODY, 1 - x > _BODY, y > _BODY, 1 - y > _BODY_BELOW)]
        if min((fit.agree & part).sum() for part in parts) < _MIN_AGREEING:
            return 0.0
        by_keypoints = np.asarray(_near(self.centres, roughly).any(axis=1))
        is_near = _near(self.centres, self.centres)
        covered = ((by_keypoints | is_near[:, fit.agree & part].any(axis=1))[fit.in_view & part] for part in parts)
        return min(float(each.mean()) for each in covered)


def _near(points: Points, others: Points) -> NDArray[np.bool_]:
    across, down = (np.subtract.outer(points[:, axis], others[:, axis]) for axis in (0, 1))
    return np.asarray(across**2 + down**2 < _NEAR**2)


def _movement(fit: Fit, centres: Points) -> float:
    there = centres[fit.agree]
    return float(np.median(distances(fit.matrix, there, there))) if len(there) else math.inf
