"""The sentences that say why a question cannot be learned, and what to label next."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from insightsee_ros.answerers.taught.classifier.colours import vivid_shares
from insightsee_ros.answerers.taught.classifier.details import Details
from insightsee_ros.answerers.taught.classifier.head import Doubt, Head, Thresholds
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.networks.dinov2 import SIDE, extractor_input
from insightsee_ros.teaching.classifier.details import shows_something_new
from insightsee_ros.teaching.classifier.fitting import most_varied
from insightsee_ros.teaching.classifier.held_out import HeldOutTest
from insightsee_ros.teaching.classifier.thresholds import AIM
from insightsee_ros.teaching.examples import MIN_EXAMPLES, MIN_GROUPS, Example, Labels
from insightsee_ros.teaching.features import FeatureCache
from insightsee_ros.teaching.groups import Groups
from insightsee_ros.teaching.motion import STATION_ADVICE, moving_view

_SHOWN = 5
LOW_COVERAGE = 0.9


def shortages(labels: Labels, groups: Groups) -> dict[str, str]:
    """For each answer that has too few examples to be learned, what it lacks."""
    pairs = zip(labels.examples, groups.held_out_together, strict=True)
    by_answer, lacking = grouped(pairs, lambda pair: pair[0].label), {}
    for answer in labels.answers:
        own = [group for _, group in by_answer.get(answer, [])]
        if len(own) < MIN_EXAMPLES:
            lacking[answer] = (
                f"Label more pictures of {answer!r}. It has {len(own) or 'none'}, and an answer is never given "
                f"until it has {MIN_EXAMPLES} different ones. Twenty or more are better."
            )
        elif len(set(own)) < MIN_GROUPS:
            lacking[answer] = (
                f"Label pictures of {answer!r} from another day or place. All {len(own)} are in one group, so the "
                "answer cannot be tested on a group that was not taught, and is never given."
            )
    return lacking


def too_few_answers(labels: Labels) -> str:
    if len(present := {example.label for example in labels.examples}) == 1:
        only = present.pop()
        cause = f"Only one answer is labelled, {only!r}. A classifier needs examples of at least two answers."
        hint = f" To learn what is normal from these pictures, and flag whatever differs, add --normal {only}."
        return cause + hint * (labels.kind == "yes_no")
    return (
        f"There are too few labels. At least two answers need {MIN_EXAMPLES} different pictures each, "
        f"from {MIN_GROUPS} or more groups."
    )


def too_weak(test: HeldOutTest, candidates: Thresholds) -> str:
    hits = [
        f"{np.sum(own & (test.scores.best == number))} of {own.sum()} pictures of {answer!r}"
        for number, answer in enumerate(test.labels.answers)
        if candidates.min_probability[number] is not None
        for own in [test.judged & (test.numbers == number)]
    ]
    # A small region of a view that moves shows something else each time, and then no movement can be measured.
    perhaps = "" if test.labels.setup.station else f"If the view moves, as a robot's does, {STATION_ADVICE} "
    return (
        f"The answers cannot be told apart with {AIM:.0%} wrong or less. On groups that it had not seen, the "
        f"classifier's best guess was right for {', and '.join(hits)}. "
        f"{f'{moves} ' if (moves := moving_view(test.labels)) else perhaps}"
        f"It sees each picture at {SIDE} by {SIDE} pixels, so if the subject is small, give the question a tight "
        "region (rois). If the subject is small and can be anywhere, try `insightsee locate`. "
        "Otherwise, check the labels, and add more from other days."
    )


def weaknesses(test: HeldOutTest, thresholds: Thresholds, candidates: Thresholds) -> Iterator[str]:
    answered = test.answered(thresholds)
    for number, answer in enumerate(test.labels.answers):
        if candidates.min_probability[number] is None:
            continue
        own = test.judged & (test.numbers == number)
        if thresholds.min_probability[number] is not None:
            if (share := answered[own].mean()) < LOW_COVERAGE:
                yield f"Label more pictures of {answer!r} from other days or places: only {share:.0%} were answered."
        elif confused := Counter(test.numbers[test.judged & ~own & (test.scores.best == number)]).most_common(1):
            other = test.labels.answers[confused[0][0]]
            yield f"Label more pictures of {other!r}. Some are mistaken for {answer!r}, so {answer!r} is never given."
        else:
            yield f"Label more pictures of {answer!r}. It is recognised too seldom, so it is never given."
    if (missed := np.flatnonzero(test.judged & ~answered)).size and answered.any():
        furthest_first = sorted(missed, key=lambda index: -test.scores.distances[index, test.numbers[index]])
        one_per_group = grouped(furthest_first, lambda index: test.groups.independent[index]).values()
        names = [test.labels.examples[own[0]].item.id for own in one_per_group][:_SHOWN]
        yield f"Label more scenes like these, which were not answered when they were held out: {', '.join(names)}."


def unlabelled_pictures(
    examples: Sequence[Example], head: Head, thresholds: Thresholds, details: Mapping[int, Details], cache: FeatureCache
) -> Iterator[str]:
    if not examples:
        return
    pictures = [extractor_input(example.frame) for example in examples]
    features = cache.features(pictures, "Trying unlabelled pictures")
    scores = head.scores(features, vivid_shares(pictures))
    is_doubted = [
        doubt is not Doubt.NONE or shows_something_new(example, details[best], cache)
        for example, doubt, best in zip(examples, thresholds.doubts(scores), scores.best.tolist(), strict=True)
    ]
    if (doubtful := np.flatnonzero(is_doubted)).size:
        names = [examples[index].item.id for index in doubtful[most_varied(features[doubtful].mean(axis=1), _SHOWN)]]
        yield (
            f"The classifier does not answer {len(doubtful)} of {len(examples)} unlabelled pictures that it tried. "
            f"Label these first: {', '.join(names)}."
        )
