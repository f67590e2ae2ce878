"""Means and differences with 95% intervals. We resample groups, because rows about one picture are not independent."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from insightsee_ros.evaluation.results.row import Row

Element = TypeVar("Element")
Name = TypeVar("Name", bound=Hashable)

_RESAMPLES = 2000
_Z = 1.96


def grouped(elements: Iterable[Element], name: Callable[[Element], Name]) -> dict[Name, list[Element]]:
    groups = defaultdict(list)
    for element in elements:
        groups[name(element)].append(element)
    return dict(groups)


def by_strategy(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The rows of each strategy, with the usual baselines (direct, then vote) first."""
    groups = grouped(rows, lambda row: row.strategy)
    return {name: groups[name] for name in sorted(groups, key=lambda name: (name != "direct", name != "vote", name))}


def by_question(rows: Iterable[Row]) -> dict[str, list[Row]]:
    """The rows of each question, by its wording. Named questions that share a wording have their names added."""
    found = {}
    for text, own in grouped(rows, lambda row: row.question).items():
        named = grouped(own, lambda row: row.name)
        for name, part in named.items():
            found[f"{text} ({name})" if name and len(named) > 1 else text] = part
    return found


def mean(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are not None. If there are none, the result is None and never 0."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def accuracy(rows: Iterable[Row]) -> dict[str, Any]:
    scores = [(row.group, row.score) for row in rows if row.score is not None]
    if not scores:
        return {"accuracy": None, "low": None, "high": None, "scored": 0, "groups": 0}
    value = fmean(score for _, score in scores)
    low, high, groups = _interval(scores)
    if math.isclose(low, high):  # all groups score the same, so the bootstrap has no spread: use Wilson's interval
        middle = (value * groups + _Z**2 / 2) / (groups + _Z**2)
        half = _Z * math.sqrt(groups * value * (1 - value) + _Z**2 / 4) / (groups + _Z**2)
        low, high = max(0.0, middle - half), min(1.0, middle + half)
    return {"accuracy": value, "low": low, "high": high, "scored": len(scores), "groups": groups}


def item_scores(rows: Iterable[Row]) -> dict[tuple[str, str], tuple[str, float]]:
    """Each item's group, and its mean score over the repeats."""
    scored = grouped((row for row in rows if row.score is not None and not row.probe), lambda row: row.item)
    return {item: (own[0].group, fmean(row.score or 0.0 for row in own)) for item, own in scored.items()}


def paired(rows: Iterable[Row], baseline: Iterable[Row]) -> dict[str, Any] | None:
    """The paired difference in score from a baseline, on the items that both have. None if they share no item."""
    ours, theirs = item_scores(rows), item_scores(baseline)
    gains = [(group, score - theirs[item][1]) for item, (group, score) in ours.items() if item in theirs]
    if not gains:
        return None
    low, high, groups = _interval(gains)
    if math.isclose(low, high):  # no spread. By the rule of three, up to 3/n of new groups could still differ
        unseen = min(1.0, 3 / groups)
        low, high = low - (1 + low) * unseen, high + (1 - high) * unseen
    return {
        "difference": fmean(gain for _, gain in gains),
        "low": low,
        "high": high,
        "items": len(gains),
        "groups": groups,
        "fixed": sum(gain > 0 for _, gain in gains),
        "broke": sum(gain < 0 for _, gain in gains),
    }


def why_unpaired(rows: Sequence[Row], baseline: Sequence[Row]) -> str:
    """Why `paired` leaves out some or all items. The result is empty when it takes every item that has a score."""
    ours, theirs = item_scores(rows), item_scores(baseline)
    if not (ours and theirs):
        return f"{'One has no' if ours or theirs else 'Neither has a'} scored row. Label the rows, or use a judge."
    first, second = ({row.id: row for row in own if not row.probe} for own in (rows, baseline))
    reasons: dict[str, list[str]] = defaultdict(list)
    for name in sorted({name for name, _ in ours.keys() ^ theirs.keys()}):
        reasons[_difference(first.get(name), second.get(name))].append(name)
    return " ".join(f"Items that {reason}: {len(ids)}, such as {ids[0]}." for reason, ids in reasons.items())


def _difference(ours: Row | None, theirs: Row | None) -> str:
    if ours is None or theirs is None:
        return "have an id that only one of them has"
    if ours.item_digest == theirs.item_digest:
        return "are scored in only one of them"
    parts = {"pictures": "picture", "question": "question", "choices": "choices", "kind": "kind", "label": "label"}
    changed = [word for field, word in parts.items() if getattr(ours, field) != getattr(theirs, field)]
    return f"differ in their {' and '.join(changed) or 'context or region'}"


def _interval(values: list[tuple[str, float]]) -> tuple[float, float, int]:
    """The 95% interval of the mean, from a percentile bootstrap over the groups, and the number of groups."""
    totals: dict[str, list[float]] = defaultdict(list)
    for group, value in values:
        totals[group].append(value)
    # Groups of the same size and sum are interchangeable. So we draw, from a multinomial, how often each
    # (sum, size) pair occurs. This equals drawing groups, but is fast on large datasets and ignores the row order.
    kinds, counts = np.unique([(math.fsum(own), len(own)) for own in totals.values()], axis=0, return_counts=True)
    sums, sizes = (np.random.default_rng(0).multinomial(len(totals), counts / len(totals), _RESAMPLES) @ kinds).T
    low, high = np.percentile(sums / sizes, [2.5, 97.5])
    return float(low), float(high), len(totals)
