"""One picture of a station, and the decision whether a frame shows the same place."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.stations import matching
from insightsee_ros.cameras.stations.details import Details
from insightsee_ros.cameras.stations.homography import Points, distances
from insightsee_ros.cameras.stations.matching import Guess, Matches
from insightsee_ros.cameras.stations.patches import Fit, checked, patch_centres

_MIN_MATCHES, _MAX_GUESSES = 4, 3
_MIN_REPEATS, _MAX_PERIODS = 12, 6
_MIN_AGREEING = 12
_MIN_IN_VIEW = 0.35
_MOST, _SOME, _WIDE = 0.5, 0.14, 0.55
"""A frame is at the station if most of the patches agree, or if some do that are spread widely over the picture."""
_STILL = 1.0
_EDGE, _BOTTOM_EDGE = 0.2, 0.35  # the shares of a picture in which burnt-in text and the robot itself may be
_CELLS, _SURROUNDED = 4, 8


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
    keypoints: matching.Keypoints
    """Those that occur only once."""

    @classmethod
    def of(cls, details: Details) -> "StationPicture":
        centres = patch_centres(details.contrast)
        repeats, twins = matching.twins(details.keypoints)
        is_telling = np.ones(len(centres), bool)
        for period in matching.guesses(twins, least=_MIN_REPEATS, most=_MAX_PERIODS):
            for matrix in (period.matrix, np.linalg.inv(period.matrix)):
                fit = checked(matrix, details.contrast, centres, details.contrast)
                if fit and not _is_still(fit, centres):
                    is_telling &= ~fit.agree
        return cls(details, centres, is_telling, details.keypoints.only(~repeats))

    def flaw(self) -> str:
        """Why not even this picture itself could be aligned to it. Empty if it will do."""
        everything = np.ones(len(self.centres), bool)
        if len(self.centres) < _MIN_AGREEING or len(self.details.keypoints.points) < _MIN_AGREEING:
            return "has too little detail"
        if self.is_telling.sum() < _MIN_AGREEING or len(self.keypoints.points) < _MIN_AGREEING:
            return "has too little detail that does not repeat, so one shelf or tile could be taken for the next"
        if not self._is_convincing(Fit(np.eye(3), everything, everything)):
            return "has too little detail away from its edges, where there may be burnt-in text or the robot itself"
        return ""

    def guesses(self, frame: Details) -> tuple[Matches, list[Guess]]:
        matches = matching.matches_between(self.keypoints, frame.keypoints)
        return matches, list(matching.guesses(matches, least=_MIN_MATCHES, most=_MAX_GUESSES))

    def aligned(self, frame: Details, matches: Matches, guesses: list[Guess]) -> Alignment | None:
        fits: list[Fit] = []
        for guess in guesses:
            fit = checked(guess.matrix, self.details.contrast, self.centres, frame.contrast)
            if fit and self._is_convincing(fit):
                fits.append(fit)
                if self._support(fit) > 2 / 3 * self.is_telling.sum():
                    break  # no other guess can come near it
        if not fits:
            return None
        best = max(fits, key=self._support)
        if any(self._contradicts(other, best) for other in fits):
            return None
        return Alignment(frame, best, matches, guesses, float(best.agree.mean()), _is_still(best, self.centres))

    def _support(self, fit: Fit) -> int:
        return int((fit.agree & self.is_telling).sum())

    def _contradicts(self, other: Fit, best: Fit) -> bool:
        """Whether both put the same patches in different places. Near and far surfaces have different patches."""
        both = other.agree & best.agree
        there = np.asarray(self.centres[both], float)
        apart = distances(np.linalg.inv(other.matrix) @ best.matrix, there, there) > 8
        return bool(2 * self._support(other) > self._support(best) and 4 * apart.sum() > best.agree.sum())

    def _is_convincing(self, fit: Fit) -> bool:
        visible, agreeing = fit.in_view & self.is_telling, fit.agree & self.is_telling
        if _is_still(fit, self.centres):
            # What is fixed to the camera agrees at every place. It lies at an edge, and does not surround the view.
            shares = self.centres / self.details.size
            inner = ((shares > _EDGE) & (shares < (1 - _EDGE, 1 - _BOTTOM_EDGE))).all(axis=1)
            cells = np.unique((shares[fit.agree & ~inner] * _CELLS).astype(int), axis=0)
            if np.isin(cells, (0, _CELLS - 1)).any(axis=1).sum() < _SURROUNDED:
                visible, agreeing = visible & inner, agreeing & inner
        if agreeing.sum() < _MIN_AGREEING or fit.in_view.mean() < _MIN_IN_VIEW:
            return False
        share = min(agreeing.sum() / visible.sum(), fit.agree.sum() / fit.in_view.sum())
        is_wide = _extent(self.centres[fit.agree]) >= _WIDE * _extent(self.centres[fit.in_view])
        return bool(share >= _MOST or (share >= _SOME and is_wide))


def _is_still(fit: Fit, centres: Points) -> bool:
    there = centres[fit.agree]
    return bool(len(there) and np.median(distances(fit.matrix, there, there)) < _STILL)


def _extent(points: Points) -> Any:
    """How far the points reach from their middle. A few that agree by chance do not change it."""
    return np.quantile(np.linalg.norm(points - np.median(points, axis=0), axis=1), 0.75)
