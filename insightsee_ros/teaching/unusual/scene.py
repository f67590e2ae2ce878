"""Learns one scene: a bank of its patches, and how much its pictures usually differ from those of other groups."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from insightsee_ros.answerers.taught.unusual.bank import PatchBank
from insightsee_ros.answerers.taught.unusual.difference import Difference, Usual, level_of
from insightsee_ros.answerers.taught.unusual.patches import Floats, Grid, Light, Patches, fitted, grid_for
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import Frame
from insightsee_ros.teaching.examples import MIN_EXAMPLES, Example
from insightsee_ros.teaching.features import FeatureCache
from insightsee_ros.teaching.groups import FOLDS
from insightsee_ros.teaching.unusual.fitting import fit_bank

_COPIES = 10
_USUAL_SHARE = 0.9
_OUTLIER, _BULK = 3.0, 0.7  # an outlier is this many times the value that this share of the pictures stay under
_STEADY = 1.25
_TINY = 1e-3


class Picture(NamedTuple):
    patches: Patches
    group: str
    sets_limits: bool = True


class LearnedScene(NamedTuple):
    bank: PatchBank
    usual: Usual
    held_out: list[Difference]
    """For each picture, and then for each trial, its difference from a bank that had not seen its group."""
    is_steady: bool
    """Whether the pictures differ clearly less from each other than from their retaken copies."""

    def difference(self, patches: Patches) -> Difference:
        return Difference.of(patches, self.bank.distances(patches), self.usual.median_level)


def common_grid(examples: Sequence[Example], most: int) -> Grid:
    width, height = np.median([(own.frame.width, own.frame.height) for own in examples], axis=0)
    return grid_for(width, height, most)


def encoded(examples: Sequence[Example], groups: Sequence[str], grid: Grid, cache: FeatureCache) -> list[Picture]:
    """Records were mostly picked for being odd, so they set the limits only if there is too little else."""
    only_samples = sum(not example.is_record for example in examples) >= MIN_EXAMPLES
    patches = cache.patches([fitted(example.frame, grid) for example in examples], "Encoding patches")
    sets_limits = [not (only_samples and example.is_record) for example in examples]
    return list(map(Picture, patches, groups, sets_limits))


def copies(
    change: Callable[[Frame, np.random.Generator], Frame],
    examples: Sequence[Example],
    groups: Sequence[str],
    grid: Grid,
    cache: FeatureCache,
) -> list[Picture]:
    """Which examples are copied, and how, depends only on their pixels. So the copies are found in the cache again."""
    by_digest = sorted(zip(examples, groups, strict=True), key=lambda pair: (pair[0].is_record, pair[0].digest))
    chosen = [(*by_digest[number % len(examples)], number // len(examples)) for number in range(_COPIES)]
    frames = [change(own.frame, np.random.default_rng([int(own.digest, 16), turn])) for own, _, turn in chosen]
    patches = cache.patches([fitted(frame, grid) for frame in frames], "Encoding changed copies")
    return [Picture(own, group) for own, (_, group, _) in zip(patches, chosen, strict=True)]


def learn_scene(
    pictures: Sequence[Picture], again: Sequence[Picture], *, max_bytes: int, trials: Sequence[Picture] = ()
) -> LearnedScene:
    """The pictures must be of two groups or more. `trials` are only tested.

    `again` are retaken copies. Without them, near-identical pictures would give limits that any tremble exceeds.
    """
    taught, tested = [*pictures, *again], [*pictures, *trials, *again]
    fold_of = _folds([own.group for own in pictures])
    bank, distances = fit_bank([own.patches for own in taught], max_bytes=max_bytes), dict[int, Floats]()
    for fold in with_progress([*sorted(set(fold_of.values())), None], "Comparing held-out groups"):
        seen = [own.patches for own in taught if fold_of[own.group] != fold]
        without = bank if fold is None else fit_bank(seen, max_bytes=max_bytes)
        unseen = [index for index, own in enumerate(tested) if fold_of.get(own.group) == fold]
        distances |= {index: without.distances(tested[index].patches) for index in unseen}

    counted = [index for index, own in enumerate(pictures) if own.sets_limits]
    retaken = range(len(pictures) + len(trials), len(tested))
    levels = ([level_of(distances[index]) for index in some] for some in (counted, retaken))
    median_level = max(_TINY, *(float(np.median(own)) for own in levels))
    differences = [Difference.of(own.patches, distances[index], median_level) for index, own in enumerate(tested)]
    of_pictures, of_copies = (_usual([differences[index] for index in some]) for some in (counted, retaken))
    spot, area, level = np.maximum(of_pictures, of_copies).tolist()
    usual = Usual(
        spot=spot,
        area=area,
        level=level,
        median_level=median_level,
        light=Light(*np.min([own.patches.light for own in pictures], axis=0).tolist()),
    )
    return LearnedScene(bank, usual, differences[: retaken.start], is_steady=of_copies[0] > _STEADY * of_pictures[0])


def _folds(groups: Sequence[str]) -> dict[str, int]:
    """Each group, the largest first, joins the fold that has the fewest pictures."""
    sizes, fold_of = [0] * FOLDS, {}
    for group, size in Counter(groups).most_common():
        fold_of[group] = fold = sizes.index(min(sizes))
        sizes[fold] += size
    return fold_of


def _usual(differences: Sequence[Difference]) -> list[float]:
    """Outliers are left out, because a few normal pictures may in truth show a passer-by."""
    values = np.array([(own.spot, own.area, own.level) for own in differences]).clip(min=_TINY)
    is_ordinary = (values <= _OUTLIER * np.quantile(values, _BULK, axis=0)).all(axis=1)
    return list(np.quantile(values[is_ordinary] if is_ordinary.any() else values, _USUAL_SHARE, axis=0))
