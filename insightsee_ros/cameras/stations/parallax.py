"""Finds a region by its own surroundings. A near thing moves against the background when the camera moves sideways."""

from typing import NamedTuple

import cv2
import numpy as np

from insightsee_ros.cameras.stations import matching
from insightsee_ros.cameras.stations.details import NEUTRAL, SPREAD
from insightsee_ros.cameras.stations.homography import Matrix, Points, distances, is_plausible, mapped, shift
from insightsee_ros.cameras.stations.patches import correlations, peak, warped
from insightsee_ros.cameras.stations.picture import Alignment, StationPicture
from insightsee_ros.core import Pixels

_MARGINS = (3, 20, 48)  # the region itself, and two rings of its surroundings
_MIN_SIDE = 20
_SEARCH, _NEARBY = 72, 3
_ALIKE, _CLEARLY_MORE = 0.5, 0.15  # correlations
_BARE = 0.3 * SPREAD
_MIN_MATCHES, _NEIGHBOURS = 4, 8
_MAX_PEAKS = 4
_MAX_REACH = 200.0  # how far from the nearest agreeing patch a region may be


class _Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def cut(self, picture: Pixels) -> Pixels:
        return picture[self.y : self.y + self.height, self.x : self.x + self.width]

    def distances(self, points: Points) -> Points:
        low, high = np.array(self[:2]), np.add(self[:2], self[2:])
        return np.asarray(np.linalg.norm(points - np.clip(points, low, high), axis=1))


class _Place(NamedTuple):
    matrix: Matrix
    score: float
    moved: float
    """Its distance from where the main surface puts the region."""


def region_matrix(picture: StationPicture, alignment: Alignment, outline: Points) -> Matrix | None:
    """The homography that holds for the region with these corners. None if its place in the frame is uncertain."""
    return alignment.fit.matrix if alignment.is_still else _Search(picture, alignment, outline).result()


class _Search:
    def __init__(self, picture: StationPicture, alignment: Alignment, outline: Points) -> None:
        self._picture, self._alignment, self._main = picture, alignment, alignment.fit.matrix
        self._station, self._middle = picture.details.contrast, outline.mean(axis=0, keepdims=True)
        self._boxes = [self._around(outline, margin) for margin in _MARGINS]
        near = alignment.matches.only(self._boxes[1].distances(alignment.matches.sources) == 0)
        self._guesses = list(matching.guesses(near, least=_MIN_MATCHES, most=2))

    def result(self) -> Matrix | None:
        own, rivals = self._boxes[0], list[_Place]()
        for box in self._boxes:
            places = self._places(box)
            if len(places) == 1:
                [place] = places
                is_alone = box is own and place.moved > max(_NEARBY, min(own.width, own.height) / 4)
                return self._followed_alone(place) if is_alone else place.matrix
            rivals = places or rivals
        if rivals and min(place.moved for place in rivals) > _NEARBY:
            return None
        return self._main if self._is_on_the_main_surface() else None

    def _places(self, box: _Box) -> list[_Place]:
        """Where the frame looks like this part of the picture: the best place, and any that is nearly as good."""
        if box.cut(self._station).std() < _BARE:
            return []
        scores, found = self._scores(box, self._main, _SEARCH), []
        for _ in range(_MAX_PEAKS):
            score, at = peak(scores)
            found.append(self._place(self._main @ shift(*(at - _SEARCH)), score))
            cv2.circle(scores, (round(at[0]), round(at[1])), 2 * _NEARBY, (-1,), cv2.FILLED)
        found += [self._near(box, guess.matrix) for guess in self._guesses]  # a near thing also grows or shrinks
        found.sort(key=lambda place: -place.score)
        places: list[_Place] = []
        for place in found:
            is_good = place.score >= max(_ALIKE, found[0].score - _CLEARLY_MORE)
            here = mapped(place.matrix, self._middle)
            if is_good and all(distances(other.matrix, self._middle, here)[0] > 2 * _NEARBY for other in places):
                places.append(place)
        return places

    def _followed_alone(self, place: _Place) -> Matrix | None:
        """The region's content is found beside its place. That is parallax, or else it is what has changed."""
        own, ring = self._boxes[:2]
        if self._near(ring, place.matrix, without=own).score > max(
            _ALIKE / 2, self._near(ring, self._main, without=own).score
        ):
            return place.matrix  # its surroundings have come along
        if not _is_filled(own.cut(self._station)) or self._has_a_twin(own):
            return self._main  # a thing has moved within the region, or the next lamp of a row is lit
        sources, targets = self._alignment.matches.only(own.distances(self._alignment.matches.sources) == 0)
        return place.matrix if (distances(place.matrix, sources, targets) < _NEARBY).sum() >= _MIN_MATCHES else None

    def _has_a_twin(self, box: _Box) -> bool:
        size = box.width + 2 * _SEARCH, box.height + 2 * _SEARCH
        scores = correlations(
            warped(self._station, shift(box.x - _SEARCH, box.y - _SEARCH), size), box.cut(self._station)
        )
        cv2.circle(scores, (_SEARCH, _SEARCH), min(box.width, box.height) // 2, (-1,), cv2.FILLED)
        return bool(scores.max() >= _ALIKE)

    def _is_on_the_main_surface(self) -> bool:
        """For a region that is bare, or covered together with its surroundings, the nearest matches decide."""
        own, alignment = self._boxes[0], self._alignment
        agreeing = self._picture.centres[alignment.fit.agree]
        sources, targets = map(np.vstack, zip(*(guess.matches for guess in alignment.guesses), strict=True))
        elsewhere = sources[distances(self._main, sources, targets) > max(4 * _NEARBY, min(own.width, own.height) / 4)]
        nearest = np.argsort(own.distances(np.vstack([agreeing, elsewhere])), kind="stable")[:_NEIGHBOURS]
        return bool(own.distances(agreeing).min() <= _MAX_REACH and (nearest < len(agreeing)).mean() >= 0.5)

    def _near(self, box: _Box, matrix: Matrix, *, without: _Box | None = None) -> _Place:
        score, at = peak(self._scores(box, matrix, _NEARBY, without))
        matrix = matrix @ shift(*(at - _NEARBY))
        return self._place(matrix, score if is_plausible(matrix @ shift(box.x, box.y), box[2:]) else 0.0)

    def _scores(self, box: _Box, matrix: Matrix, search: int, without: _Box | None = None) -> Points:
        station = self._station
        if without:
            without.cut(station := station.copy())[:] = NEUTRAL
        size = box.width + 2 * search, box.height + 2 * search
        seen = warped(self._alignment.frame.contrast, matrix @ shift(box.x - search, box.y - search), size)
        return correlations(seen, box.cut(station))

    def _place(self, matrix: Matrix, score: float) -> _Place:
        return _Place(matrix, score, float(distances(matrix, self._middle, mapped(self._main, self._middle))[0]))

    def _around(self, outline: Points, margin: int) -> _Box:
        middle, size = (outline.max(axis=0) + outline.min(axis=0)) / 2, np.array(self._picture.details.size)
        half = np.maximum(np.ptp(outline, axis=0), _MIN_SIDE) / 2 + margin
        low = np.clip(np.round(middle - half), 0, size - _MIN_SIDE)
        high = np.clip(np.round(middle + half), low + _MIN_SIDE, size)
        return _Box(*map(int, (*low, *(high - low))))


def _is_filled(contrast: Pixels) -> bool:
    """Whether the detail reaches over most of the width and of the height."""
    rows, columns = np.nonzero(np.abs(contrast.astype(int) - NEUTRAL) > SPREAD)
    spans = (np.ptp(np.quantile(along, (0.03, 0.97))) for along in (rows, columns))
    return len(rows) > 0 and all(span > 0.6 * side for span, side in zip(spans, contrast.shape, strict=True))
