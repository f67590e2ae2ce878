"""The part of a classifier that is learned from labels, and the rules that decide when its answer may be given."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from insightsee_ros.answerers.taught.learned import Floats

FAR = 2.0
"""The largest possible distance. An answer without examples is this far from every picture."""
_WORST_CELLS = 2
_BATCH = 256


class Scores(NamedTuple):
    """The first axis of each array is the picture."""

    probabilities: Floats
    """For each answer."""
    distances: Floats
    """For each answer, how unlike its taught examples the picture is."""
    obscured: Floats
    """The log-odds that the picture is covered or blurred."""
    new_colour: Floats
    """For each answer, the share of the picture that has a colour which its taught examples lack."""

    @property
    def best(self) -> NDArray[np.intp]:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def confidence(self) -> Floats:
        return np.asarray(self.probabilities.max(axis=1))


@dataclass(frozen=True, eq=False)
class Head:
    answer_weights: Floats
    """A logistic regression over all cells: one row for each answer. The last column is the bias."""
    obscured_weights: Floats
    """Logistic regressions over the mean cell: one row for covered pictures, and one for blurred pictures."""
    examples: NDArray[np.float16]
    """The features of taught pictures."""
    example_answers: NDArray[np.int64]
    usual_colours: Floats
    """For each answer and hue, the largest share of a picture that the taught examples explain."""

    def scores(self, features: Floats, colours: Floats) -> Scores:
        """`colours` is the `vivid_shares` of the same pictures."""
        logits = _linear(features.reshape(len(features), -1), self.answer_weights)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        distances = [self.distances(features[start : start + _BATCH]) for start in range(0, len(features), _BATCH)]
        obscured = _linear(features.mean(axis=1), self.obscured_weights).max(axis=1)
        new_colour = (colours[:, None] - self.usual_colours).clip(min=0).sum(axis=2)
        return Scores(odds / odds.sum(axis=1, keepdims=True), np.concatenate(distances), obscured, new_colour)

    def distances(self, features: Floats) -> Floats:
        """Each cell is compared with the same cell of the examples, and the cells that match worst count.

        So something new in one corner is noticed, while a new combination of known things is still familiar.
        """
        similarities = features.transpose(1, 0, 2) @ self.examples.astype(np.float32).transpose(1, 2, 0)
        distances = np.full((len(features), len(self.answer_weights)), FAR, np.float32)
        for answer in np.unique(self.example_answers):
            nearest = similarities[..., self.example_answers == answer].max(axis=2)
            distances[:, answer] = worst_cells(nearest.T)
        return distances


def worst_cells(similarities: Floats) -> Floats:
    """From the cosine similarities (picture, cell) to each picture's distance: the mean of its worst cells."""
    return np.asarray(1 - np.sort(similarities, axis=1)[:, :_WORST_CELLS].mean(axis=1))


def _linear(inputs: Floats, weights: Floats) -> Floats:
    return np.asarray(inputs @ weights[:, :-1].T + weights[:, -1])


class Doubt(str, Enum):
    NONE = ""
    UNFAMILIAR = "unfamiliar"
    NEW_COLOUR = "new_colour"
    NEW_DETAIL = "new_detail"
    OBSCURED = "obscured"
    NOT_LEARNED = "not_learned"
    UNCERTAIN = "uncertain"


class Thresholds(BaseModel, frozen=True, allow_inf_nan=False):
    """The tuples have one value for each answer."""

    min_probability: tuple[Annotated[float, Field(ge=0, le=1)] | None, ...]
    """None for an answer that was not learned, and is never given."""
    max_distance: tuple[float, ...]
    max_new_colour: tuple[float, ...]
    max_obscured: float
    same_scene_distance: float
    """A picture this near to the examples is never taken as obscured, so a covered scene can be taught on purpose."""

    def with_min_probability(self, values: Iterable[float | None]) -> "Thresholds":
        return self.model_copy(update={"min_probability": tuple(values)})

    def doubts(self, scores: Scores) -> list[Doubt]:
        return [self._doubt(*picture) for picture in zip(*scores, strict=True)]

    def _doubt(self, probabilities: Floats, distances: Floats, obscured: float, new_colour: Floats) -> Doubt:
        answer = int(probabilities.argmax())
        # Each test is written so that a NaN fails it.
        if not (obscured <= self.max_obscured or distances[answer] <= self.same_scene_distance):
            return Doubt.OBSCURED
        if not distances[answer] <= self.max_distance[answer]:
            return Doubt.UNFAMILIAR
        if not new_colour[answer] <= self.max_new_colour[answer]:
            return Doubt.NEW_COLOUR
        if (least := self.min_probability[answer]) is None:
            return Doubt.NOT_LEARNED
        return Doubt.NONE if probabilities[answer] >= least else Doubt.UNCERTAIN
