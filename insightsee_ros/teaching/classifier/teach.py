"""From labels to a classifier: encode, test on held-out groups, choose the thresholds, and fit on everything."""

from collections.abc import Sequence

import numpy as np

from insightsee_ros.answerers.taught.classifier.classifier import ClassifierDescription, arrays_of
from insightsee_ros.answerers.taught.classifier.head import Thresholds
from insightsee_ros.confidence.file import Guarantee
from insightsee_ros.confidence.max_false import MaxFalse
from insightsee_ros.confidence.threshold import NoFit, guarantee
from insightsee_ros.networks.dinov2 import extractor_input
from insightsee_ros.teaching.classifier import advice
from insightsee_ros.teaching.classifier.details import learn_details
from insightsee_ros.teaching.classifier.fitting import cross_validate, fit_head
from insightsee_ros.teaching.classifier.held_out import HeldOutTest
from insightsee_ros.teaching.classifier.summary import ClassifierSummary
from insightsee_ros.teaching.classifier.thresholds import familiarity_thresholds, label_slips, min_probability
from insightsee_ros.teaching.classifier.training_set import training_set
from insightsee_ros.teaching.examples import Labels
from insightsee_ros.teaching.features import FeatureCache
from insightsee_ros.teaching.groups import groups_of
from insightsee_ros.teaching.motion import moving_view
from insightsee_ros.teaching.summary import Taught


def teach(labels: Labels, *, max_error: float | None = None, max_false: Sequence[MaxFalse] = ()) -> Taught:
    groups = groups_of(labels.examples)
    summary = ClassifierSummary.of(labels, groups=len(set(groups.independent)))
    shortages = advice.shortages(labels, groups)
    summary.add_usual_views(groups)
    summary.label_next += shortages.values()
    if len(labels.answers) - len(shortages) < 2:
        summary.refusal = advice.too_few_answers(labels)
        return Taught(summary)

    cache, pictures = FeatureCache(), [extractor_input(example.frame) for example in labels.examples]
    features = cache.features(pictures, "Encoding pictures")
    summary.encoded = cache.encoded
    data = training_set(labels, pictures, features, cache)
    scores, covered_distances = cross_validate(data, groups.held_out_together)
    by_answer, is_new = learn_details(labels, groups.held_out_together, scores.best, left_out=shortages, cache=cache)
    test = HeldOutTest(labels, groups, data.labels, scores, is_new)

    familiar = familiarity_thresholds(data, scores, covered_distances, test.judged)
    least = [None if answer in shortages else 0.0 for answer in labels.answers]
    thresholds = candidates = familiar.with_min_probability(least)
    if max_error is None:
        thresholds = _aiming_at_few_errors(candidates, test)
    try:
        if max_error is not None or max_false:
            summary.guarantee = promise = _guarantee(candidates, test, max_error, max_false)
            thresholds = thresholds.with_min_probability(
                [None if own is None else max(own, promise.raw_threshold) for own in thresholds.min_probability]
            )
    except NoFit as reason:
        summary.refusal, thresholds = str(reason), _aiming_at_few_errors(candidates, test)
    summary.add_test(test, thresholds, max_false)
    summary.label_next += advice.weaknesses(test, thresholds, candidates)
    if sum(own is not None for own in thresholds.min_probability) < 2:
        summary.refusal = summary.refusal or advice.too_weak(test, candidates)
    elif not summary.refusal and test.answered(thresholds)[test.judged].mean() < advice.LOW_COVERAGE:
        summary.warnings += filter(None, [moving_view(labels)])
    if summary.refusal:
        return Taught(summary)

    head = fit_head(data, np.arange(len(features)))
    summary.label_next += advice.unlabelled_pictures(labels.unlabelled, head, thresholds, by_answer, cache)
    limits = {labels.answers[number]: own.limits for number, own in by_answer.items()}
    own = {"thresholds": thresholds, "guarantee": summary.guarantee, "details": limits}
    return Taught(summary, labels.file(ClassifierDescription, arrays_of(head, by_answer), groups=summary.groups, **own))


def _aiming_at_few_errors(candidates: Thresholds, test: HeldOutTest) -> Thresholds:
    judged, familiar = test.judged & ~label_slips(test.numbers, test.scores), test.answered(candidates)
    return candidates.with_min_probability(
        [
            min_probability(answer, test.numbers, test.scores, judged=judged, familiar=familiar)
            for answer in range(len(test.labels.answers))
        ]
    )


def _guarantee(
    candidates: Thresholds, test: HeldOutTest, max_error: float | None, max_false: Sequence[MaxFalse]
) -> Guarantee:
    if not test.is_sampled.any():
        raise NoFit(
            "A guarantee needs a fair sample, and records are none, because they were picked. Add labelled pictures "
            "from `insightsee sample`, or leave out --max-error and --max-false."
        )
    if not (sample := test.sample(candidates, test.is_sampled)).answers:
        raise NoFit("No held-out picture was like the others, so none was answered. Label more scenes.")
    return guarantee(sample, max_error, max_false, cure="Give the question a region that is tight around its subject")
