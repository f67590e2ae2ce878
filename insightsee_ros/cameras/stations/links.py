"""The pictures of one station, linked to the first, and the alignments of recent frames to them."""

import threading
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from insightsee_ros.cameras.stations.details import Details, SmallFrame, details_of
from insightsee_ros.cameras.stations.homography import Matrix, Points, mapped
from insightsee_ros.cameras.stations.parallax import region_matrix
from insightsee_ros.cameras.stations.picture import Alignment, StationPicture

_MAX_PICTURES_CHECKED = 3
_STRONG = 0.6  # a link in which this share of the patches agree needs no rival


class Link(NamedTuple):
    """An alignment to one of the station's pictures. Each of those but the first is itself linked to an earlier one."""

    picture: StationPicture
    alignment: Alignment
    earlier: "Link | None"

    @property
    def main_matrix(self) -> Matrix:
        """From the first picture's own pixels to the frame's, for the surface that fills most of the view."""
        return self._in_own_pixels(self.alignment.fit.matrix, self.earlier.main_matrix if self.earlier else np.eye(3))

    def matrix(self, outline: Points) -> Matrix | None:
        """The same for the region with these corners. None if it is not certain where that lies."""
        if (before := self.earlier.matrix(outline) if self.earlier else np.eye(3)) is None:
            return None
        own = region_matrix(self.picture, self.alignment, mapped(self.picture.details.from_full_size @ before, outline))
        return None if own is None else self._in_own_pixels(own, before)

    def _in_own_pixels(self, own: Matrix, before: Matrix) -> Matrix:
        to_frame = np.linalg.inv(self.alignment.frame.from_full_size)
        return np.asarray(to_frame @ own @ self.picture.details.from_full_size @ before)


_recent = LRUCache[tuple["Pictures", bytes], tuple[list[Link], Iterator[Link]]](128)
"""For a station and a frame, the links that have been found, and the search for more."""
_aligning = threading.Lock()  # so that two questions about one frame share the work


class Pictures:
    def __init__(self, pictures: list[StationPicture]) -> None:
        """The strongest link is made first, so that a picture of winter may be linked through one of autumn."""
        newest, *waiting = pictures
        self.linked: dict[StationPicture, Link | None] = {newest: None}
        best: dict[StationPicture, Link] = {}
        while True:
            for other in (other for other in waiting if other not in self.linked):
                if other in best and best[other].alignment.share >= _STRONG:
                    continue
                found = newest.aligned(other.details, *newest.guesses(other.details))
                if found and (other not in best or found.share > best[other].alignment.share):
                    best[other] = Link(newest, found, self.linked[newest])
            if not best:
                break
            newest = max(best, key=lambda other: best[other].alignment.share)
            self.linked[newest] = best.pop(newest)

    def align(self, frame: Details) -> Iterator[Link]:
        """The pictures that have the most in common with the frame are tried first."""
        guessed = {picture: picture.guesses(frame) for picture in self.linked}
        ranked = sorted(guessed, key=lambda own: -sum(len(guess.matches.sources) for guess in guessed[own][1]))
        for picture in ranked[:_MAX_PICTURES_CHECKED]:
            if alignment := picture.aligned(frame, *guessed[picture]):
                yield Link(picture, alignment, self.linked[picture])

    def links(self, frame: SmallFrame) -> Iterator[Link]:
        """Like `align`, but no work is done twice for one frame."""
        for index in count():
            with _aligning:
                if (self, frame.key) not in _recent:
                    _recent[self, frame.key] = [], self.align(details_of(frame))
                found, search = _recent[self, frame.key]
                found += islice(search, max(0, index + 1 - len(found)))
            if index >= len(found):
                return
            yield found[index]
