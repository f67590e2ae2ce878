"""The rule that says whether a difference passes, is flagged, or lies between the two."""

from typing import Literal

from pydantic import BaseModel

from insightsee_ros.answerers.taught.unusual.difference import MAX_LEVEL, Difference, Positive, Usual
from insightsee_ros.cameras.scene import Box

Outcome = Literal["passed", "unsure", "flagged"]

_WHOLE_CHANGE = 3.0  # times the usual level. Other light raises the level too, but less.
_BARE = 0.4  # of the lowest taught contrast. An overcast day keeps more.


class Limits(BaseModel, frozen=True, allow_inf_nan=False):
    usual: Usual
    max_normal: Positive
    min_flagged: Positive
    """These two are scores: multiples of the usual difference."""

    def outcome(self, difference: Difference) -> Outcome:
        score = difference.score(self.usual)
        if difference.is_dark(self.usual):
            return "unsure"
        if score >= self.min_flagged or self.has_wholly_changed(difference):
            return "flagged"
        return "passed" if score <= self.max_normal and not difference.doubt_about_the_whole(self.usual) else "unsure"

    def has_wholly_changed(self, difference: Difference) -> bool:
        """The second case is a tight region whose subject has gone, or a view that is covered."""
        level, contrast = difference.level / self.usual.level, difference.light.contrast
        return level >= _WHOLE_CHANGE or (level > MAX_LEVEL and contrast < _BARE * self.usual.light.contrast)

    def boxes(self, difference: Difference) -> tuple[Box, ...]:
        """The differences of a picture that is flagged."""
        boxes = () if self.has_wholly_changed(difference) else difference.boxes(self.usual, self.min_flagged)
        return boxes or ((0.0, 0.0, 1.0, 1.0),)
