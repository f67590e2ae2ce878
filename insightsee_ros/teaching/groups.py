"""Decides which examples are held out together, so that a classifier is tested on scenes that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from insightsee_ros.confidence.groups.scenes import group_scenes
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.teaching.examples import Example

FOLDS = 5


class Groups(NamedTuple):
    independent: list[str]
    """Each example's own `group`, or else the scene that it shows. A guarantee counts these."""
    held_out_together: list[str]
    """The same, except that an answer's usual view is cut into periods of time."""
    usual_views: dict[str, int]
    """For each answer that has a usual view, how many pictures show that view."""


def groups_of(examples: Sequence[Example]) -> Groups:
    """A fixed camera shows the same empty bay most of the time. Those pictures are a single group, and if it were held
    out as a whole, nothing would be left to learn that answer from. So a group of near-identical pictures that holds
    most of an answer's examples is cut into consecutive parts. A `group` that the user gave is never cut.
    """
    similar = group_scenes({example.digest: example.signature for example in examples if not example.item.group})
    independent = [example.item.group.casefold() or similar[example.digest] for example in examples]
    held_out_together, usual_views = list(independent), {}
    sampled = [index for index, example in enumerate(examples) if not example.is_record]
    for answer, own in grouped(sampled or range(len(examples)), lambda i: examples[i].label).items():
        group, size = Counter(independent[index] for index in own).most_common(1)[0]
        if group in similar and size > max(1, len(own) / 2):
            usual_views[answer] = size
            held_out_together = cut_into_parts(held_out_together, [i for i in own if independent[i] == group])
    return Groups(independent, held_out_together, usual_views)


def cut_into_parts(groups: Sequence[str], indices: Sequence[int]) -> list[str]:
    """The groups, in which the examples at `indices` have become FOLDS groups of consecutive ones."""
    parts = {index: f"{groups[index]}, part {place * FOLDS // len(indices)}" for place, index in enumerate(indices)}
    return [parts.get(index, group) for index, group in enumerate(groups)]
