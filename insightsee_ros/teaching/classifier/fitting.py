"""Fits a head with scikit-learn, and scores each example with a head that has not seen the example's group."""

import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold

from insightsee_ros.answerers.taught.classifier.head import Head, Scores
from insightsee_ros.answerers.taught.learned import Floats
from insightsee_ros.common.progress import with_progress
from insightsee_ros.teaching.classifier.training_set import Indices, TrainingSet
from insightsee_ros.teaching.groups import FOLDS

_STRENGTH = 1000.0  # scikit-learn's C times the number of rows, so that the regularisation does not depend on that
_IMPOSSIBLE = -1e4  # the bias of an answer that has no examples
_KEPT_FOR_EACH_ANSWER = 50  # this bounds the size of the file and the time of an answer


def fit_head(data: TrainingSet, chosen: Indices) -> Head:
    """A head that is learned from the chosen examples and their copies."""
    features, labels = data.features[chosen], data.labels[chosen]
    has_copies = np.isin(data.copied, chosen)
    rows = np.concatenate([features, data.shaken[has_copies]])
    answer_weights = _regression(
        rows.reshape(len(rows), -1), np.concatenate([labels, data.labels[data.copied[has_copies]]]), data.answers
    )
    clear, obscured_weights = features.mean(axis=1), []
    for copies in (data.covered, data.blurred):
        obscured = (copies[has_copies] if has_copies.any() else copies).mean(axis=1)
        weights = _regression(np.concatenate([clear, obscured]), np.repeat([0, 1], [len(clear), len(obscured)]), 2)
        obscured_weights.append(weights[1] - weights[0])
    by_answer = (np.flatnonzero(labels == answer) for answer in np.unique(labels))
    kept = np.concatenate([own[most_varied(clear[own], _KEPT_FOR_EACH_ANSWER)] for own in by_answer])
    colours = [data.usual_colours[chosen][labels == answer].max(axis=0, initial=0) for answer in range(data.answers)]
    return Head(
        answer_weights, np.array(obscured_weights), features[kept].astype(np.float16), labels[kept], np.array(colours)
    )


def cross_validate(data: TrainingSet, groups: Sequence[str]) -> tuple[Scores, Floats]:
    """The scores of the examples, and the distances of their covered copies.

    There must be at least two groups, and an answer with at least FOLDS examples.
    """
    table = (len(data.labels), data.answers)
    scores = Scores(*(np.empty(shape, np.float32) for shape in (table, table, len(data.labels), table)))
    covered_distances = np.empty((len(data.copied), data.answers), np.float32)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # the summary tells the user about rare answers
        folds = list(StratifiedGroupKFold(min(FOLDS, len(set(groups)))).split(data.labels, data.labels, groups))
    for seen, unseen in with_progress([fold for fold in folds if len(fold[1])], "Testing on held-out groups"):
        head = fit_head(data, seen)
        for whole, part in zip(scores, head.scores(data.features[unseen], data.vivid_colours[unseen]), strict=True):
            whole[unseen] = part
        if (has_copies := np.isin(data.copied, unseen)).any():
            covered_distances[has_copies] = head.distances(data.covered[has_copies])
    return scores, covered_distances


def most_varied(vectors: Floats, count: int) -> Indices:
    """Farthest-point sampling: each vector that is chosen is the one least like those chosen before."""
    if len(vectors) <= count:
        return np.arange(len(vectors))
    directions = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    chosen, similarity = [0], np.full(len(vectors), -np.inf)
    while len(chosen) < count:
        similarity = np.maximum(similarity, directions @ directions[chosen[-1]])
        similarity[chosen[-1]] = np.inf
        chosen.append(int(similarity.argmin()))
    return np.array(chosen)


def _regression(rows: Floats, labels: Indices, answers: int) -> Floats:
    """The weights of a balanced logistic regression, with one row for each answer and the bias in the last column.

    The rows are scaled by their spread first, because the pictures of a fixed camera may differ very little. This
    overwrites `rows`.
    """
    weights = np.zeros((answers, rows.shape[1] + 1), np.float32)
    present = np.unique(labels)
    weights[np.setdiff1d(range(answers), present), -1] = _IMPOSSIBLE
    if len(present) > 1:
        rows -= (centre := rows.mean(axis=0))
        rows /= (spread := max(float(np.linalg.norm(rows)) / len(rows) ** 0.5, 1e-6))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the head is judged by its results on other groups
            model = LogisticRegression(C=_STRENGTH / len(rows), class_weight="balanced", max_iter=200).fit(rows, labels)
        fitted = present[-len(model.coef_) :]  # for two answers, scikit-learn fits only the second
        weights[fitted, :-1] = model.coef_ / spread
        weights[fitted, -1] = model.intercept_ - weights[fitted, :-1] @ centre
    return weights
