"""What one agent holds, and what a strategy concludes from several."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from insightsee_ros.core.decision import Role

LEAST = 1e-4  # for an answer that was not among the logprobs given: unlikely, but not impossible


@dataclass(frozen=True)
class Stance:
    author: Role
    answer: str
    """Empty when the agent cannot tell."""
    reason: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)
    """Empty without logprobs."""

    @property
    def confidence(self) -> float | None:
        return self.probabilities.get(self.answer)

    def weighing(self, probabilities: dict[str, float]) -> "Stance":
        """The stance that these probabilities favour."""
        return Stance(self.author, max(probabilities, key=probabilities.__getitem__), self.reason, probabilities)

    def renamed(self, answer: str) -> "Stance":
        """The same stance in another agent's wording."""
        probabilities = {answer if old == self.answer else old: p for old, p in self.probabilities.items()}
        return Stance(self.author, answer, self.reason, probabilities)


@dataclass(frozen=True, kw_only=True)
class Verdict:
    answer: str
    """The leading answer, if there is one."""
    doubt: str = ""
    """Why the answer must not be acted on. Empty when it stands."""
    rationale: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)
    consensus: bool = False
    split: bool = False


def pooled(stances: Sequence[Stance]) -> dict[str, float]:
    """The mean of the stances' probabilities. A stance without any counts wholly for its answer."""
    shares: dict[str, float] = defaultdict(float)
    for stance in stances:
        for answer, probability in (stance.probabilities or {stance.answer: 1.0}).items():
            shares[answer] += probability
    return {answer: share / len(stances) for answer, share in shares.items()}


def leaders(answers: Iterable[str], shares: dict[str, float]) -> list[str]:
    """The one of these answers that has the greatest share, and after it any that are tied with it."""
    ranked = sorted(dict.fromkeys(answers), key=shares.__getitem__, reverse=True)
    return [answer for answer in ranked if math.isclose(shares[answer], shares[ranked[0]])]


def blended(views: Sequence[dict[str, float]], weights: Sequence[float] = ()) -> dict[str, float]:
    """The weighted geometric mean, so that an answer must hold up in every view. Empty views are left out.

    Together its answers get as much as the views gave theirs, since the rest may have gone to "cannot tell".
    """
    given = [(view, weight) for view, weight in zip(views, weights or [1] * len(views), strict=True) if view]
    if not given:
        return {}
    total = sum(weight for _, weight in given if weight > 0)
    mean = {
        answer: math.prod(max(view.get(answer, 0), LEAST) ** (weight / total) for view, weight in given)
        for answer in given[0][0]
    }
    mass = sum(weight * sum(view.values()) for view, weight in given if weight > 0) / total
    return {answer: share / sum(mean.values()) * min(1.0, mass) for answer, share in mean.items()}
