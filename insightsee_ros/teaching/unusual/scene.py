"""Learns one scene: a bank of its patches, and how much its pictures usually differ from those of other groups."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from typing import NamedTuple, cast

import numpy as np

from insightsee_ros.answerers.taught.learned import Floats
from insightsee_ros.answerers.taught.unusual.bank import PatchBank
from insightsee_ros.answerers.taught.unusual.difference import Difference, Usual, level_of
from insightsee_ros.answerers.taught.unusual.patches import Grid, Light, Patches, fitted, grid_for
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import Frame
from insightsee_ros.teaching.examples import Example, are_counted
from insightsee_ros.teaching.features import FeatureCache
from insightsee_ros.teaching.groups import FOLDS
from insightsee_ros.teaching.unusual.copies import retaken, with_an_object
from insightsee_ros.teaching.unusual.fitting import fit_bank

_COPIES = 10
_USUAL_SHARE = 0.9
_OUTLIER, _BULK = 3.0, 0.7  # an outlier is this many times the value that this share of the pictures stay under
_STEADY = 1.25
_TINY = 1e-3


class Picture(NamedTuple):
    example: Example
    group: str
    patches: Patches
    """Of the example, or of a changed copy of it."""


class LearnedScene(NamedTuple):
    bank: PatchBank
    usual: Usual
    is_steady: bool
    """Whether the pictures differ clearly less from each other than from their retaken copies."""
    of_pictures: list[Difference]
    of_others: list[Difference]
    of_drawn: list[Difference]
    """The differences from a bank that had not seen the group. The last are of copies with an object drawn in."""


def common_grid(examples: Sequence[Example], most: int) -> Grid:
    width, height = np.median([(own.frame.width, own.frame.height) for own in examples], axis=0)
    return grid_for(width, height, most)


def encoded(examples: Sequence[Example], groups: Sequence[str], grid: Grid, cache: FeatureCache) -> list[Picture]:
    patches = cache.patches([fitted(example.frame, grid) for example in examples], "Encoding patches")
    return list(map(Picture, examples, groups, patches))


def learn_scene(pictures: list[Picture], others: list[Picture], cache: FeatureCache, *, max_bytes: int) -> LearnedScene:
    """The pictures must be of two groups or more. The `others` are only tested.

    Retaken copies are learned too. Without them, near-identical pictures would give limits that any tremble exceeds.
    """
    again, drawn = _copies(retaken, pictures, cache), _copies(with_an_object, pictures, cache)
    taught, tested = [*pictures, *again], [*pictures, *again, *others, *drawn]
    fold_of = _folds([own.group for own in pictures])
    bank, distances = fit_bank([own.patches for own in taught], max_bytes=max_bytes), dict[int, Floats]()
    for fold in with_progress([*sorted(set(fold_of.values())), None], "Comparing held-out groups"):
        seen = [own.patches for own in taught if fold_of[own.group] != fold]
        without = bank if fold is None else fit_bank(seen, max_bytes=max_bytes)
        unseen = [index for index, own in enumerate(tested) if fold_of.get(own.group) == fold]
        distances |= {index: without.distances(tested[index].patches) for index in unseen}

    counted = np.flatnonzero(are_counted([own.example for own in pictures])).tolist()
    copied = range(len(pictures), len(taught))
    levels = ([level_of(distances[index]) for index in some] for some in (counted, copied))
    median_level = max(_TINY, *(float(np.median(own)) for own in levels))
    differences = [Difference.of(own.patches, distances[index], median_level) for index, own in enumerate(tested)]
    of_pictures, of_copies = (_usual([differences[index] for index in some]) for some in (counted, copied))
    spot, area, level = np.maximum(of_pictures, of_copies).tolist()
    usual = Usual(
        spot=spot,
        area=area,
        level=level,
        median_level=median_level,
        light=Light(*np.min([own.patches.light for own in pictures], axis=0).tolist()),
    )
    return LearnedScene(
        bank,
        usual,
        is_steady=of_copies[0] > _STEADY * of_pictures[0],
        of_pictures=differences[: len(pictures)],
        of_others=differences[len(taught) : -len(drawn)],
        of_drawn=differences[-len(drawn) :],
    )


def _copies(
    change: Callable[[Frame, np.random.Generator], Frame], pictures: list[Picture], cache: FeatureCache
) -> list[Picture]:
    """Which pictures are copied, and how, depends only on their pixels. So the copies are found in the cache again."""
    by_digest = sorted(pictures, key=lambda own: (own.example.is_record, own.example.digest))
    chosen, frames = list(islice(cycle(by_digest), _COPIES)), []
    for number, (example, _, patches) in enumerate(chosen):
        random = np.random.default_rng([int(example.digest, 16), number // len(pictures)])
        frames.append(fitted(change(example.frame, random), cast(Grid, patches.visible.shape)))
    changed = cache.patches(frames, "Encoding changed copies")
    return [own._replace(patches=patches) for own, patches in zip(chosen, changed, strict=True)]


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
