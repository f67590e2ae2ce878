"""Chooses when a classifier may answer, from its scores on held-out groups. See docs/guides/teaching.md."""

import numpy as np

from insightsee_ros.answerers.taught.classifier.head import Scores, Thresholds, worst_cells
from insightsee_ros.answerers.taught.learned import Floats, Mask
from insightsee_ros.teaching.classifier.training_set import Indices, TrainingSet

AIM = 0.02
"""The share of wrong answers that `teach` aims at, when no guarantee is asked for."""

_MARGIN = 0.5  # new days are harder than held-out ones, so the held-out pictures may have only this part of the aim
_MIN_PROBABILITY = 0.8
_MIN_RECALL = 0.5  # a head that is right only about its surest few pictures was probably lucky
_FAMILIAR_SHARE = 0.99
_MAX_COVERED_SHARE = 0.1
_TREMBLE_MARGIN = 1.25  # the patches notice small things, so the cells need not doubt a steady view's noise
_LEAST_NEW_COLOUR = 0.0025  # a spot of a twentieth of the picture's width and height
_SUSPECT_PROBABILITY, _MAX_SUSPECT_SHARE = 0.9, 0.1


def familiarity_thresholds(data: TrainingSet, scores: Scores, covered_distances: Floats, judged: Mask) -> Thresholds:
    """Thresholds that let nearly all held-out pictures pass, but no covered ones. They ask for no probability yet."""
    same_scene = float(np.quantile(worst_cells((data.shaken * data.features[data.copied]).sum(axis=2)), 0.9))
    max_distance, max_new_colour = [], []
    for answer in range(data.answers):
        own = judged & (data.labels == answer) & (scores.best == answer)
        usual, colour = (
            float(np.quantile(values[own, answer], _FAMILIAR_SHARE)) if own.any() else 0.0
            for values in (scores.distances, scores.new_colour)
        )
        covered = np.quantile(covered_distances[:, answer], _MAX_COVERED_SHARE)
        max_distance.append(max(_TREMBLE_MARGIN * same_scene, min(usual, float(covered))))
        max_new_colour.append(max(_LEAST_NEW_COLOUR, colour))
    return Thresholds(
        min_probability=(0.0,) * data.answers,
        max_distance=tuple(max_distance),
        max_new_colour=tuple(max_new_colour),
        max_obscured=max(0.0, float(np.quantile(scores.obscured[judged], _FAMILIAR_SHARE))),
        same_scene_distance=same_scene,
    )


def suspects(labels: Indices, scores: Scores) -> Mask:
    """The labels that look wrong: the head is sure of another answer, and that answer's examples are nearer too."""
    rows = np.arange(len(labels))
    is_nearer = scores.distances[rows, scores.best] < scores.distances[rows, labels]
    return np.asarray((scores.confidence >= _SUSPECT_PROBABILITY) & is_nearer)


def label_slips(labels: Indices, scores: Scores) -> Mask:
    """The suspects that are so few for both of their answers that they are more likely slips than a weak head."""
    suspect = suspects(labels, scores)
    slips = suspect.copy()
    for answers in (labels, scores.best):
        for answer in np.unique(answers):
            if suspect[answers == answer].mean() > _MAX_SUSPECT_SHARE:
                slips[answers == answer] = False
    return slips


def min_probability(answer: int, labels: Indices, scores: Scores, *, judged: Mask, familiar: Mask) -> float | None:
    """The lowest threshold at which this answer is rarely wrong. None if it would then be given too seldom."""
    given = judged & familiar & (scores.best == answer) & (scores.confidence >= _MIN_PROBABILITY)
    order = np.flatnonzero(given)[np.argsort(-scores.confidence[given], kind="stable")]
    confidence, right = scores.confidence[order], np.cumsum(labels[order] == answer)
    count = np.arange(1, len(order) + 1)
    passes = (count - right <= _MARGIN * AIM * count) & (right >= _MIN_RECALL * np.sum(judged & (labels == answer)))
    passes[:-1] &= confidence[:-1] > confidence[1:]  # a threshold cannot separate equal probabilities
    if not passes.any():
        return None
    return _MIN_PROBABILITY if passes[-1] else float(confidence[passes][-1])
