"""Compares a picture patch by patch with those of one answer, to notice what the head's coarse cells would miss."""

from typing import NamedTuple

from pydantic import BaseModel

from insightsee_ros.answerers.taught.unusual.bank import PatchBank
from insightsee_ros.answerers.taught.unusual.difference import Difference, Positive, Usual
from insightsee_ros.answerers.taught.unusual.patches import Patches

MOST_PATCHES = 192  # this bounds the time of an answer


class DetailLimits(BaseModel, frozen=True, allow_inf_nan=False):
    usual: Usual
    max_score: Positive


class Details(NamedTuple):
    bank: PatchBank
    limits: DetailLimits

    def difference(self, patches: Patches) -> Difference:
        return Difference.of(patches, self.bank.distances(patches), self.limits.usual.median_level)

    def doubt(self, difference: Difference) -> str:
        """The end of a sentence that starts with "The picture". Empty if the picture shows nothing new."""
        usual, limit = self.limits.usual, self.limits.max_score
        if (score := difference.score(usual)) <= limit:
            return difference.doubt_about_the_whole(usual)
        return f"shows something that those taught do not: its score is {score:.2f}, and the limit is {limit:.2f}"
