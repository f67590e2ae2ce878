"""Makes a bank of patches from pictures of one scene."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.answerers.taught.learned import Floats, Mask
from insightsee_ros.answerers.taught.unusual.bank import DIMENSIONS, PatchBank
from insightsee_ros.answerers.taught.unusual.patches import FEATURES, Patches
from insightsee_ros.networks.dinov2 import WIDTH

_MAX_SAMPLES = 12_000  # patches for the covariance
_ORDINARY_SHARE = 0.97
_SHRINKAGE = 0.1  # of the mean variance, so that a direction in which nothing varied does not count without bound
_LEAST_VARIANCE = 1e-6
_COLOUR_NOISE = 0.015
_COLOUR_WEIGHT = 1.6  # or two numbers would be lost among the network's many


def fit_bank(pictures: Sequence[Patches], *, max_bytes: int) -> PatchBank:
    rows, columns = pictures[0].visible.shape
    centre, whitening = _whitening(pictures)
    kept = min(len(pictures), max(1, max_bytes // (rows * columns * DIMENSIONS)))
    codes, scales = np.zeros((rows, columns, kept, DIMENSIONS), np.int8), np.zeros((rows, columns, kept), np.float32)
    for row in range(rows):
        features, visible = _row(pictures, row)
        whitened = np.tensordot(features - centre, whitening.astype(np.float32), axes=1)
        chosen = np.arange(columns)[:, None], _coreset(whitened, visible, kept)
        scale = np.abs(whitened[chosen]).max(axis=2).clip(min=1e-6) / 127
        codes[row], scales[row] = np.round(whitened[chosen] / scale[..., None]), scale * visible[chosen]
    return PatchBank(centre, whitening, codes, scales)


def _row(pictures: Sequence[Patches], row: int) -> tuple[Floats, Mask]:
    """One row of every picture. The first two axes are the column and the picture."""
    features = np.stack([own.features[row] for own in pictures], axis=1).astype(np.float32)
    return features, np.stack([own.visible[row] for own in pictures], axis=1)


def _whitening(pictures: Sequence[Patches]) -> tuple[Floats, NDArray[np.float16]]:
    """All places share one covariance, so a shadow that was seen at one place counts for less at every other."""
    step = len(pictures) * pictures[0].visible.size // _MAX_SAMPLES + 1
    means, samples = [], []
    for row in range(len(pictures[0].visible)):
        features, visible = _row(pictures, row)
        mean = (visible[:, None].astype(np.float32) @ features) / visible.sum(axis=1).clip(min=1)[:, None, None]
        is_sampled = visible & (np.indices(visible.shape).sum(axis=0) % step == row % step)
        means.append(mean[visible.any(axis=1), 0])
        samples.append((features - mean.astype(np.float32))[is_sampled])
    deviations, of_colours = np.split(np.concatenate(samples), [WIDTH], axis=1)
    # The largest deviations are shortened, or a passer-by in a few pictures would make people count for less.
    lengths = np.linalg.norm(deviations, axis=1, keepdims=True).clip(min=1e-9)
    deviations *= np.minimum(1, np.quantile(lengths, _ORDINARY_SHARE) / lengths)
    variances, directions = np.linalg.eigh(deviations.T @ deviations / len(deviations))
    scaled = directions / np.sqrt(variances + max(_SHRINKAGE * variances.mean(), _LEAST_VARIANCE))
    # A change shows in directions of every rank, so every second one does nearly as well as all, in half the memory.
    whitening = np.zeros((FEATURES, DIMENSIONS), np.float16)
    whitening[:WIDTH, : WIDTH // 2] = scaled[:, 1::2]
    whitening[WIDTH:, WIDTH // 2 :] = np.diag(_COLOUR_WEIGHT / np.hypot(of_colours.std(axis=0), _COLOUR_NOISE))
    return np.concatenate(means).mean(axis=0).astype(np.float32), whitening


def _coreset(features: Floats, visible: Mask, count: int) -> NDArray[np.intp]:
    """For each place, `count` pictures. Each is the least like those chosen before, so no rare look is forgotten."""
    places, squares = np.arange(len(features)), np.square(features).sum(axis=2)
    gaps, chosen = np.where(visible, np.inf, -np.inf), []
    for _ in range(count):
        chosen.append(last := gaps.argmax(axis=1))
        products = (features @ features[places, last][..., None])[..., 0]
        gaps = np.minimum(gaps, squares + squares[places, last][:, None] - 2 * products)
    return np.stack(chosen, axis=1)
