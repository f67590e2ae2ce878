"""Finds a region by its own surroundings. A near thing moves against the background when the camera moves sideways."""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.stations import matching
from insightsee_ros.cameras.stations.details import NEUTRAL, SPREAD, has_detail
from insightsee_ros.cameras.stations.homography import Matrix, Points, corners, distances, is_plausible, mapped, shift
from insightsee_ros.cameras.stations.patches import peaks, warped
from insightsee_ros.cameras.stations.picture import Alignment, StationPicture
from insightsee_ros.core import Pixels

_MARGINS = (3, 20, 48)  # the region itself, and two rings of its surroundings
_MIN_SIDE = 20
_SEARCH, _NEARBY = 72, 3
_ALIKE, _CLEARLY_MORE, _LESS_PRECISE = 0.5, 0.15, 0.05  # correlations
_MIN_DETAIL, _SPANNED = 150, 0.6  # in pixels, and as a share of a side
_MIN_GAIN = 0.4 * SPREAD**2
_MIN_MATCHES, _NEIGHBOURS = 4, 8
_MAX_PEAKS = 4
_MAX_REACH = 200.0  # how far from the nearest agreeing patch a region may be
_LARGE = 0.4  # a region with this share of the picture has no surroundings to be found by
_FLAT = 0.6  # a scene in which this share of the patches agree is taken for one surface
_MIDDLE, _MAX_OFF = 40, 16.0


class _Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def cut(self, picture: Pixels) -> Pixels:
        return picture[self.y : self.y + self.height, self.x : self.x + self.width]

    def distances(self, points: Points) -> NDArray[Any]:
        low, high = np.array(self[:2]), np.add(self[:2], self[2:])
        return np.asarray(np.linalg.norm(points - np.clip(points, low, high), axis=1))


class _Place(NamedTuple):
    matrix: Matrix
    score: float
    moved: float
    """Its distance from where the main surface puts the region."""


def region_matrix(picture: StationPicture, alignment: Alignment, outline: Points) -> Matrix | None:
    """The homography that holds for the region with these corners. None if its place in the frame is uncertain."""
    main = alignment.fit.matrix
    if alignment.is_still:
        return main
    if np.ptp(outline, axis=0).prod() < _LARGE * picture.details.contrast.size:
        return _Search(picture, alignment, outline).result()
    if alignment.fit.agree.sum() >= _FLAT * alignment.fit.in_view.sum():
        return main
    # The main surface may be a wall at the side of a deep scene, and then the middle is somewhere else.
    middle = outline.mean(axis=0, keepdims=True)
    own = _Search(picture, alignment, middle + corners(-_MIDDLE, -_MIDDLE, _MIDDLE, _MIDDLE)).result()
    return main if own is not None and distances(own, middle, mapped(main, middle))[0] <= _MAX_OFF else None


class _Search:
    def __init__(self, picture: StationPicture, alignment: Alignment, outline: Points) -> None:
        self._picture, self._alignment, self._main = picture, alignment, alignment.fit.matrix
        self._station, self._middle = picture.details.contrast, outline.mean(axis=0, keepdims=True)
        self._boxes = [self._around(outline, margin) for margin in _MARGINS]
        near = alignment.matches.only(self._boxes[1].distances(alignment.matches.sources) == 0)
        self._guesses = list(matching.guesses(near, least=_MIN_MATCHES, most=2))

    def result(self) -> Matrix | None:
        """The smallest box that is found in just one place decides."""
        rivals: list[_Place] = []
        for box in self._boxes:
            places = self._places(box) if has_detail(box.cut(self._station)).sum() >= _MIN_DETAIL else []
            if not any(self._is_the_regions(place, box, rivals) for place in places):
                continue
            if len(places) == 1:
                is_alone = box is self._boxes[0] and places[0].moved > _NEARBY
                return self._followed_alone(places[0]) if is_alone else places[0].matrix
            rivals = places
        if rivals and min(place.moved for place in rivals) > _NEARBY:
            return None
        return self._main if self._is_on_the_main_surface() else None

    def _places(self, box: _Box) -> list[_Place]:
        """Where the frame looks like this part of the picture: the best place, and any that is nearly as good."""
        scores, found = _scores(box, self._station, self._alignment.frame.contrast, self._main, _SEARCH), []
        for _ in range(_MAX_PEAKS):
            [score], [at] = peaks(scores[None])
            found.append(self._place(self._main @ shift(*(at - _SEARCH)), score))
            cv2.circle(scores, (round(at[0]), round(at[1])), 2 * _NEARBY, (-1,), cv2.FILLED)
        # A near thing also grows or shrinks, which its keypoints show.
        for guess in self._guesses:
            place = self._refined(box, self._station, guess.matrix)
            found.append(place._replace(score=place.score - _LESS_PRECISE))
        found.sort(key=lambda place: -place.score)
        places: list[_Place] = []
        for place in found:
            if place.score >= max(_ALIKE, found[0].score - _CLEARLY_MORE) and not self._is_among(place, places):
                places.append(place)
        return places

    def _is_among(self, place: _Place, others: list[_Place]) -> bool:
        here = mapped(place.matrix, self._middle)
        return any(distances(other.matrix, self._middle, here)[0] <= 2 * _NEARBY for other in others)

    def _is_the_regions(self, place: _Place, box: _Box, rivals: list[_Place]) -> bool:
        """What has moved to another place must span the region. A smaller thing that has moved is a change."""
        if place.moved <= _NEARBY or self._is_among(place, rivals):
            return True
        frame, own = self._alignment.frame.contrast, self._boxes[0]
        there, here = (warped(frame, matrix @ shift(box.x, box.y), box[2:]) for matrix in (place.matrix, self._main))
        gain = (box.cut(self._station) - np.float32(NEUTRAL)) * (there.astype(np.float32) - here)
        rows, columns = np.nonzero(cv2.blur(gain, (15, 15)) > _MIN_GAIN)
        if len(rows) < _MIN_DETAIL:
            return False
        low, high = np.quantile(np.column_stack([columns + box.x, rows + box.y]), (0.02, 0.98), axis=0)
        spanned = np.minimum(high, np.add(own[:2], own[2:])) - np.maximum(low, own[:2])
        return bool((spanned > _SPANNED * np.array(own[2:])).all())

    def _followed_alone(self, place: _Place) -> Matrix | None:
        """The region's content is found beside its place. That is parallax, or else it is what has changed."""
        (own, ring, _), surroundings = self._boxes, self._station.copy()
        own.cut(surroundings)[:] = NEUTRAL
        along, behind = (self._refined(ring, surroundings, matrix).score for matrix in (place.matrix, self._main))
        if along > max(_ALIKE / 2, behind) or place.moved < min(own.width, own.height) / 4:
            return place.matrix
        twins = _scores(own, self._station, self._station, np.eye(3), _SEARCH)
        if cv2.circle(twins, (_SEARCH, _SEARCH), min(own.width, own.height) // 2, (-1,), cv2.FILLED).max() >= _ALIKE:
            return self._main  # the next lamp of a row is lit
        # If nothing else in the scene shows parallax, the thing may as well have been put somewhere else.
        apart = own.distances(self._off_the_main_surface(2 * _NEARBY))
        is_parallax = min((apart == 0).sum(), (apart > _MARGINS[1]).sum() // 2) >= _MIN_MATCHES
        return place.matrix if is_parallax and place.moved <= _SEARCH else None

    def _off_the_main_surface(self, tolerance: float) -> Points:
        """The keypoints that were found together with others, but not where the main surface puts them."""
        guesses = [*self._alignment.guesses, *self._guesses]
        sources, targets = map(np.vstack, zip(*(guess.matches for guess in guesses), strict=True))
        return np.unique(sources[distances(self._main, sources, targets) > tolerance], axis=0)

    def _is_on_the_main_surface(self) -> bool:
        """For a region that is bare, or covered together with its surroundings, the nearest matches decide."""
        own, agreeing = self._boxes[0], self._picture.centres[self._alignment.fit.agree]
        elsewhere = self._off_the_main_surface(max(4 * _NEARBY, min(own.width, own.height) / 4))
        nearest = np.argsort(own.distances(np.vstack([agreeing, elsewhere])), kind="stable")[:_NEIGHBOURS]
        return bool(own.distances(agreeing).min() <= _MAX_REACH and (nearest < len(agreeing)).mean() >= 0.5)

    def _refined(self, box: _Box, station: Pixels, matrix: Matrix) -> _Place:
        if not is_plausible(matrix @ shift(box.x, box.y), box[2:]):
            return _Place(matrix, 0.0, np.inf)
        [score], [at] = peaks(_scores(box, station, self._alignment.frame.contrast, matrix, _NEARBY)[None])
        return self._place(matrix @ shift(*(at - _NEARBY)), score)

    def _place(self, matrix: Matrix, score: float) -> _Place:
        return _Place(matrix, score, float(distances(matrix, self._middle, mapped(self._main, self._middle))[0]))

    def _around(self, outline: Points, margin: int) -> _Box:
        size, half = np.array(self._picture.details.size), np.maximum(np.ptp(outline, axis=0), _MIN_SIDE) / 2 + margin
        low = np.clip(np.round(self._middle[0] - half), 0, size - _MIN_SIDE)
        high = np.clip(np.round(self._middle[0] + half), low + _MIN_SIDE, size)
        return _Box(*map(int, (*low, *(high - low))))


def _scores(box: _Box, station: Pixels, frame: Pixels, matrix: Matrix, search: int) -> NDArray[Any]:
    """The correlation of the box with the frame, at each offset of up to `search` from where `matrix` puts it."""
    size = box.width + 2 * search, box.height + 2 * search
    seen = warped(frame, matrix @ shift(box.x - search, box.y - search), size)
    return cv2.matchTemplate(seen, box.cut(station), cv2.TM_CCOEFF_NORMED)
