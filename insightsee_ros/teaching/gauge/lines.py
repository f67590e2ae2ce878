"""A first guess at the angle of each labelled reading, which wrong labels and misread pictures do not disturb."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d  # type: ignore[import-untyped]
from scipy.stats import rankdata  # type: ignore[import-untyped]

from insightsee_ros.answerers.taught.gauge.disc import Floats
from insightsee_ros.teaching.gauge.spread import far_apart, rarity

BINS = 72
_STEP = 360 / BINS
_SWEEPS = np.concatenate([np.arange(10, 345, 7), -np.arange(10, 345, 7)])  # of the middle four fifths of the labels


class Line(NamedTuple):
    score: float
    angles: Floats
    """They are not wrapped, so they rise or fall steadily with the readings."""


def best_line(evidence: Floats, readings: Floats) -> Line:
    """A Hough transform. `evidence` has a row for each reading, which says how likely each of BINS angles is."""
    evidence = gaussian_filter1d(maximum_filter1d(evidence, 3, axis=1, mode="wrap"), 2, axis=1, mode="wrap")
    evidence = evidence - evidence.mean(axis=1, keepdims=True)
    shifted = np.lib.stride_tricks.sliding_window_view(np.tile(evidence, 2), BINS, axis=1)
    lines, varied, weights = [], far_apart(readings), rarity(readings)
    for handicap, places in _spacings(readings):
        low, high = np.quantile(places[varied], [0.1, 0.9])
        angles = np.outer(_SWEEPS, (places - low) / ((high - low) or np.ptp(places)))
        scores = weights @ shifted[np.arange(len(readings)), (np.round(angles / _STEP) % BINS).astype(int)]
        sweep, offset = np.unravel_index(scores.argmax(), scores.shape)
        lines.append(Line(handicap * float(scores.max()), angles[sweep] + offset * _STEP))
    return max(lines, key=lambda line: line.score)


def _spacings(readings: Floats) -> Iterator[tuple[float, Floats]]:
    """Ways in which a scale may be spaced. An even one is preferred."""
    yield 1, readings
    low, high = np.quantile(readings[far_apart(readings)], [0.1, 0.9])
    share = ((readings - low) / ((high - low) or 1)).clip(-1, 2)
    for places in (np.exp(share), -np.exp(-share), np.exp(2 * share), -np.exp(-2 * share), rankdata(readings)):
        yield 0.95, places
