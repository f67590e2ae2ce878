"""A gauge mostly shows its usual reading. That must not outweigh the others, or leave its needle in the face."""

import numpy as np

from insightsee_ros.answerers.taught.gauge.disc import Floats

_FEWEST, _MOST = 8, 32


def far_apart(readings: Floats) -> Floats:
    """The indices of some readings that cover the range evenly."""
    chosen, gaps = _furthest_first(readings)
    return chosen[(gaps >= _alike(gaps)) | (np.arange(len(gaps)) < _FEWEST)]


def rarity(readings: Floats) -> Floats:
    """Weights that sum to 1. Readings that are much alike share the weight of one."""
    weights = 1 / (np.abs(readings - readings[:, None]) <= _alike(_furthest_first(readings)[1])).sum(axis=1)
    return np.asarray(weights / weights.sum())


def _furthest_first(readings: Floats) -> tuple[Floats, Floats]:
    """The indices of different readings, and how far each is from those before it."""
    chosen, gaps, distances = list[int](), list[float](), np.full(len(readings), np.inf)
    while len(chosen) < _MOST and distances.max() > 0:
        chosen.append(int(distances.argmax()))
        gaps.append(distances.max())
        distances = np.minimum(distances, np.abs(readings - readings[chosen[-1]]))
    return np.array(chosen), np.array(gaps)


def _alike(gaps: Floats) -> float:
    """About a fiftieth of the range. The first gaps are passed over, because mistyped labels may have made them."""
    return float(gaps[:6][-1] / 7)
