"""Compares a picture patch by patch with those of one answer, to notice what the head's coarse cells would miss."""

from typing import NamedTuple

from insightsee_ros.answerers.taught.unusual.bank import PatchBank
from insightsee_ros.answerers.taught.unusual.difference import Difference, Usual
from insightsee_ros.answerers.taught.unusual.patches import Patches, no_larger_than
from insightsee_ros.core import Frame

MOST_PATCHES = 192  # this bounds the time of an answer
MAX_SCORE = 1.5


def shrunk(frame: Frame) -> Frame:
    return no_larger_than(frame, MOST_PATCHES)


class Details(NamedTuple):
    bank: PatchBank
    usual: Usual

    def difference(self, patches: Patches) -> Difference:
        return Difference.of(patches, self.bank.distances(patches), self.usual.median_level)

    def doubt(self, difference: Difference) -> str:
        """The end of a sentence that starts with "The picture". Empty if the picture shows nothing new."""
        if (score := difference.score(self.usual)) <= MAX_SCORE:
            return difference.doubt_about_the_whole(self.usual)
        return f"shows something that those taught do not: its score is {score:.2f}, and the limit is {MAX_SCORE}"
