"""Learns the patches of each answer, with the mechanism that notices what is unusual."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from insightsee_ros.answerers.taught.classifier.details import MOST_PATCHES, DetailLimits, Details
from insightsee_ros.answerers.taught.unusual.patches import Mask, fitted
from insightsee_ros.teaching.classifier.training_set import Indices
from insightsee_ros.teaching.examples import Example, Labels
from insightsee_ros.teaching.features import FeatureCache
from insightsee_ros.teaching.unusual.copies import retaken, with_an_object
from insightsee_ros.teaching.unusual.scene import common_grid, copies, encoded, learn_scene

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
        is_own = np.array([example.item.reference == answer for example in examples])
        own, mistaken = (np.flatnonzero(some).tolist() for some in (is_own, ~is_own & (guesses == number)))
        taught, others = (([examples[i] for i in some], [groups[i] for i in some]) for some in (own, mistaken))
        pictures, again = encoded(*taught, grid, cache), copies(retaken, *taught, grid, cache)
        trials = [*encoded(*others, grid, cache), *copies(with_an_object, *taught, grid, cache)]
        scene = learn_scene(pictures, again, max_bytes=max_bytes, trials=trials)
        drawn = [difference.score(scene.usual) for difference in scene.held_out[len(own) + len(mistaken) :]]
        by_answer[number] = details = Details(scene.bank, DetailLimits(usual=scene.usual, max_score=_max_score(drawn)))
        for index, difference in zip([*own, *mistaken], scene.held_out, strict=False):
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
