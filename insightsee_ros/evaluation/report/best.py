"""Deciding which strategy is the most accurate, or that the rows do not show it."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.results.statistics import grouped, item_scores

_SIGNIFICANCE = 0.05
_DRAWS = 50_000

_Item = tuple[str, str]


def best_strategies(columns: Mapping[str, Sequence[Row]], failing: Collection[str] = ()) -> list[dict[str, Any]]:
    """One comparison for each set of strategies that were asked the same labelled items.

    `failing` names the strategies that failed a gate.
    """
    labelled = {
        name: [row for row in rows if row.reference is not None and not row.probe] for name, rows in columns.items()
    }
    contests: list[tuple[list[str], set[_Item]]] = []
    for name, rows in labelled.items():
        own = {row.item for row in rows}
        for names, shared in contests:
            if shared & own:
                names.append(name)
                shared.intersection_update(own)
                break
        else:
            contests.append(([name], own))
    comparisons = [
        _compare({name: [row for row in labelled[name] if row.item in shared] for name in names})
        for names, shared in contests
        if len(names) > 1
    ]
    return [own | {"text": _explanation(own, failing)} for own in comparisons]


def _is_open(row: Row) -> bool:
    """A retry or a judge may still change its score."""
    return row.needs_retry or row.score is None


def _scores(rows: Iterable[Row], *, open_as: float) -> dict[_Item, float]:
    filled = (replace(row, score=open_as) if _is_open(row) else row for row in rows)
    return {item: score for item, (_, score) in item_scores(filled).items()}


def _compare(columns: dict[str, list[Row]]) -> dict[str, Any]:
    """The leader is picked after seeing the scores, so each p-value is corrected for all pairs (Bonferroni)."""
    scores = {name: _scores(rows, open_as=0) for name, rows in columns.items()}
    accuracy = {name: fmean(own.values()) for name, own in scores.items()}
    leader, *others = ranked = sorted(columns, key=lambda name: -accuracy[name])
    # Two runs may group the same items differently. The fewest groups claim the least.
    fewest = min((grouped(rows, lambda row: row.group) for rows in columns.values()), key=len)
    groups = [{row.item for row in rows} for rows in fewest.values()]
    p_values = {}
    for name in others:
        theirs = _scores(columns[name], open_as=1)
        leads = [sum(scores[leader][item] - theirs[item] for item in own) for own in groups]
        p_values[name] = min(1.0, _sign_flip_test(leads) * math.comb(len(columns), 2))
    contenders = [leader, *(name for name in others if p_values[name] > _SIGNIFICANCE)]
    return {
        "strategy": leader if len(contenders) == 1 else None,
        "headline": f"Best strategy: {leader}." if len(contenders) == 1 else "No strategy is clearly best.",
        "contenders": contenders,
        "accuracy": {name: accuracy[name] for name in ranked},
        "p_values": p_values,
        "items": len(scores[leader]),
        "groups": len(groups),
        "open_rows": sum(_is_open(row) for rows in columns.values() for row in rows),
    }


def _sign_flip_test(leads: Sequence[float]) -> float:
    """The two-sided p-value of a paired permutation test, in which each group's lead could as well be a loss.

    Unlike a bootstrap, it holds with few groups. It is 1 if the leads do not add up to a lead.
    """
    if (total := math.fsum(leads)) <= 0:
        return 1.0
    rng, totals = np.random.default_rng(0), np.zeros(_DRAWS)
    for size, count in sorted(Counter(round(abs(lead), 12) for lead in leads).items()):
        totals += size * (2 * rng.binomial(count, 0.5, _DRAWS) - count)
    return (1 + int((np.abs(totals) >= total - 1e-6).sum())) / (1 + _DRAWS)


def _explanation(own: dict[str, Any], failing: Collection[str]) -> str:
    leader, *rivals = contenders = own["contenders"]
    figures = ", ".join(f"{name} {value:.1%}" for name, value in own["accuracy"].items())
    extent = f"{_counted(own['items'], 'item')} in {_counted(own['groups'], 'independent group')}"
    sentences = [f"Accuracy on the same {extent}, with unsure rows as mistakes: {figures}."]
    if behind := [name for name in own["accuracy"] if name not in contenders]:
        sentences.append(f"The lead of {leader} over {' and '.join(behind)} is statistically significant.")
    if rivals:
        sentences.append(f"These rows do not show that {leader} is better than {' or '.join(rivals)}.")
    if own["open_rows"]:
        sentences.append(
            f"For {_counted(own['open_rows'], 'row')}, a retry or a judge is still needed, "
            f"so the test assumes the worst for {leader} there."
        )
    return " ".join(sentences + [f"{name} failed a gate." for name in contenders if name in failing])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
