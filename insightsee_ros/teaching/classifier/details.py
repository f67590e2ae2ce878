"""Learns the patches of each answer, with the mechanism that notices what is unusual."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from insightsee_ros.answerers.taught.classifier.details import MOST_PATCHES, DetailLimits, Details
from insightsee_ros.answerers.taught.learned import Mask
from insightsee_ros.answerers.taught.unusual.patches import fitted
from insightsee_ros.teaching.classifier.training_set import Indices
from insightsee_ros.teaching.examples import Example, Labels
from insightsee_ros.teaching.features import FeatureCache
from insightsee_ros.teaching.unusual.scene import common_grid, encoded, learn_scene

_MAX_BYTES = 1_600_000  # for all answers together
_LEAST_BYTES = 500_000  # for one
_LIMIT, _LOWEST_LIMIT, _MARGIN = 1.5, 1.2, 0.8


class LearnedDetails(NamedTuple):
    by_answer: dict[int, Details]
    is_new: Mask
    """For each example, whether it shows something new for the answer that was guessed when it was held out."""


def learn_details(
    labels: Labels, groups: Sequence[str], guesses: Indices, *, left_out: Collection[str], cache: FeatureCache
) -> LearnedDetails:
    """`left_out` are the answers that have too few examples to be given."""
    examples, grid = labels.examples, common_grid(labels.examples, MOST_PATCHES)
    max_bytes = max(_LEAST_BYTES, _MAX_BYTES // (len(labels.answers) - len(left_out)))
    by_answer, is_new = {}, np.zeros(len(examples), bool)
    for number, answer in enumerate(labels.answers):
        if answer in left_out:
            continue
        is_own = np.array([example.label == answer for example in examples])
        own, mistaken = (np.flatnonzero(some).tolist() for some in (is_own, ~is_own & (guesses == number)))
        taught, others = (
            encoded([examples[i] for i in some], [groups[i] for i in some], grid, cache) for some in (own, mistaken)
        )
        scene = learn_scene(taught, others, cache, max_bytes=max_bytes)
        drawn = [difference.score(scene.usual) for difference in scene.of_drawn]
        by_answer[number] = details = Details(scene.bank, DetailLimits(usual=scene.usual, max_score=_max_score(drawn)))
        for index, difference in zip([*own, *mistaken], [*scene.of_pictures, *scene.of_others], strict=True):
            is_new[index] |= guesses[index] == number and bool(details.doubt(difference))
    return LearnedDetails(by_answer, is_new)


def _max_score(drawn: Sequence[float]) -> float:
    """The limit comes down towards the usual score if that lets it notice the objects that were drawn in."""
    if np.median(drawn) < _LOWEST_LIMIT:
        return _LIMIT
    return float(np.clip(_MARGIN * np.quantile(drawn, 0.25), _LOWEST_LIMIT, _LIMIT))


def shows_something_new(example: Example, details: Details, cache: FeatureCache) -> bool:
    [patches] = cache.patches([fitted(example.frame, details.bank.grid)], "Encoding patches")
    return bool(details.doubt(details.difference(patches)))
