"""The features of the examples, and of changed copies of some of them, as the arrays that the fitting needs."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.answerers.taught.classifier.colours import usual_shares, vivid_shares
from insightsee_ros.answerers.taught.learned import Floats
from insightsee_ros.core import Pixels
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.teaching.examples import Labels
from insightsee_ros.teaching.features import FeatureCache

Indices = NDArray[np.int64]

_COPIED_FOR_EACH_ANSWER = 25


class TrainingSet(NamedTuple):
    answers: int
    features: Floats
    labels: Indices
    vivid_colours: Floats
    usual_colours: Floats
    copied: Indices
    """The examples from which the three kinds of copy below were made."""
    covered: Floats
    blurred: Floats
    shaken: Floats


def training_set(labels: Labels, inputs: Sequence[Pixels], features: Floats, cache: FeatureCache) -> TrainingSet:
    """Which examples are copied, and how, depends only on their pixels. So the copies are found in the cache again.

    `inputs` are the examples' pictures as the feature extractor takes them.
    """
    examples = labels.examples
    by_digest = sorted(range(len(examples)), key=lambda index: examples[index].digest)
    by_answer = grouped(by_digest, lambda index: examples[index].label)
    copied = [index for own in by_answer.values() for index in own[:_COPIED_FOR_EACH_ANSWER]]

    def copies(change: Callable[[Pixels, np.random.Generator], Pixels]) -> Floats:
        pictures = [change(inputs[i], np.random.default_rng(int(examples[i].digest, 16))) for i in copied]
        return cache.features(pictures, f"Encoding {change.__name__} copies")

    return TrainingSet(
        answers=len(labels.answers),
        features=features,
        labels=np.array([labels.answers.index(example.label) for example in examples]),
        vivid_colours=vivid_shares(inputs),
        usual_colours=usual_shares(inputs),
        copied=np.array(copied),
        covered=copies(covered),
        blurred=copies(blurred),
        shaken=copies(shaken),
    )


def covered(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """Most of the picture is behind something else, such as a tarpaulin, a hand or a box in front of the camera."""
    side = len(pixels)
    colour = random.uniform(0, 255) + random.uniform(-1, 1, 3) * random.choice([0, 100])
    if random.random() < 0.25:
        colour = pixels.mean(axis=(0, 1))  # a cover that looks like the scene is the hardest to notice
    detail = int(2 ** random.uniform(1, 6.5))
    texture = random.normal(0, random.choice([0, 10, 40]), (detail, detail, 1)) + colour
    cover = cv2.resize(texture, (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 255).astype(np.uint8)
    area = random.uniform(0.6, 0.95)
    height = round(side * area ** random.choice([0, 0.5, 1]))
    width = min(side, round(area * side * side / height))
    top, left = (round((side - length) * random.choice([0, 0.5, 1])) for length in (height, width))
    result, hidden = pixels.copy(), np.s_[top : top + height, left : left + width]
    result[hidden] = cover[hidden]
    return result


def blurred(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """The lens is fogged, or far out of focus."""
    sigma = len(pixels) * 2 ** random.uniform(-5, -3)
    return cast(Pixels, cv2.GaussianBlur(pixels, (0, 0), sigma))


def shaken(pixels: Pixels, random: np.random.Generator) -> Pixels:
    """The same scene a little later: the camera has trembled, the exposure has changed, and the noise is new."""
    side = len(pixels)
    motion = cv2.getRotationMatrix2D((side / 2, side / 2), random.uniform(-1, 1), 1)
    motion[:, 2] = motion[:, 2] + random.uniform(-0.015, 0.015, 2) * side
    moved = cv2.warpAffine(pixels, motion, (side, side), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    exposed = moved * random.uniform(0.8, 1.2) + random.normal(0, random.uniform(0, 2), pixels.shape)
    return cast(Pixels, exposed.clip(0, 255).round().astype(np.uint8))
