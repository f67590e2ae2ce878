"""A question that was taught from normal pictures: is anything here not as it was in them?"""

import numpy as np

from insightsee_ros.answerers.taught.learned import Arrays, Description, Judgement, Learned
from insightsee_ros.answerers.taught.unusual.bank import PatchBank
from insightsee_ros.answerers.taught.unusual.difference import Difference, Positive
from insightsee_ros.answerers.taught.unusual.limits import Limits
from insightsee_ros.answerers.taught.unusual.patches import fitted, no_larger_than, patches_of
from insightsee_ros.core import Frame
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.networks.dinov2 import EXTRACTOR_ID

MOST_PATCHES = 576  # this bounds the time of an answer

_LEAST_COMPARED, _MAX_UNKNOWN = 0.5, 0.2
_MAX_STRETCH = 1.25


class UnusualDescription(Description, frozen=True):
    encoder: str = EXTRACTOR_ID
    aspect_ratio: Positive
    limits: Limits


class Unusual(Learned):
    DESCRIPTION, MODEL = UnusualDescription, DINOV2.name

    def __init__(self, description: UnusualDescription, arrays: Arrays) -> None:
        self.description, self.bank = description, PatchBank.read(arrays)
        [self._changed] = set(description.answers) - {description.normal}

    @staticmethod
    def shrunk(frame: Frame) -> Frame:
        return no_larger_than(frame, MOST_PATCHES)

    def judge(self, frame: Frame) -> Judgement:
        frame = self.shrunk(frame)  # first, because this may stretch a very wide one, as it did the taught pictures
        ratio, taught = frame.width / frame.height, self.description.aspect_ratio
        if max(ratio / taught, taught / ratio) > _MAX_STRETCH:
            shapes = f"it is {ratio:.2f} times as wide as high, and they were {taught:.2f} times"
            return Judgement("", f"The picture has another shape than those taught: {shapes}.")
        patches = patches_of(fitted(frame, self.bank.grid))
        normal, limits, distances = self.description.normal, self.description.limits, self.bank.distances(patches)
        difference = Difference.of(patches, distances, limits.usual.median_level)
        score, whole = difference.score(limits.usual), difference.doubt_about_the_whole(limits.usual)
        figures = (
            f"Its score is {score:.2f}. Up to {limits.max_normal:.2f} is normal, and from {limits.min_flagged:.2f} "
            "is a change."
        )
        outcome = limits.outcome(difference)
        if outcome == "flagged":
            boxes = limits.boxes(difference)
            places = f"differs from the normal ones at {len(boxes)} place{'s' * (len(boxes) != 1)}. {figures}"
            reason = f"The picture {whole}." if limits.has_wholly_changed(difference) else f"The picture {places}"
            return Judgement(self._changed, reason=reason, boxes=boxes)
        if whole:
            return Judgement("", f"The picture {whole}.")
        if outcome == "unsure":
            guess = self._changed if score**2 > limits.max_normal * limits.min_flagged else normal
            doubt = f"The picture differs a little from the normal ones. {figures}"
            return Judgement(guess, doubt, boxes=difference.boxes(limits.usual, limits.max_normal))
        compared = ~np.isnan(distances)
        if compared.mean() < _LEAST_COMPARED or (patches.visible & ~compared).mean() > _MAX_UNKNOWN:
            return Judgement(
                normal,
                f"Only {compared.mean():.0%} of the picture can be compared. The rest is out of view, or was out of "
                "view in every normal picture.",
            )
        return Judgement(normal, reason=f"The picture is like the normal ones. {figures}")


LEARNED = Unusual
