import numpy as np
import pytest

from insightsee_ros.answerers.taught.classifier.head import Scores
from insightsee_ros.teaching.classifier.thresholds import min_probability


def threshold(*runs):
    """The threshold of answer 0. Each run is a number of pictures, their label, and their probability of answer 0."""
    counts, labels, probabilities = zip(*runs, strict=True)
    labels, first = np.repeat(labels, counts), np.repeat(probabilities, counts)
    zeros, everything = np.zeros((len(labels), 2)), np.ones(len(labels), bool)
    scores = Scores(np.stack([first, 1 - first], axis=1), zeros, zeros[:, 0], zeros)
    return min_probability(0, labels, scores, judged=everything, familiar=everything)


def test_an_answer_without_errors_still_needs_a_clear_majority():
    assert threshold((50, 0, 0.99), (50, 1, 0.01)) == 0.8


def test_the_threshold_rises_above_the_errors():
    assert threshold((40, 0, 0.99), (10, 0, 0.85), (3, 1, 0.9), (50, 1, 0.01)) == pytest.approx(0.99)


def test_an_answer_that_is_sure_when_wrong_is_never_given():
    assert threshold((50, 0, 0.99), (5, 1, 0.99), (50, 1, 0.01)) is None


def test_an_answer_that_is_right_only_about_its_surest_few_is_never_given():
    assert threshold((10, 0, 0.99), (40, 0, 0.85), (20, 1, 0.9)) is None
