"""One agent's answer (Stance), a strategy's conclusion (Verdict), and the ways to combine them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from insightsee_ros.answers.task import Task
from insightsee_ros.core import Role

MIN_PROBABILITY = 1e-4  # for an answer that is missing from the logprobs: it is unlikely, but not impossible
_FIRM = 0.7


@dataclass(frozen=True)
class Stance:
    """One agent's answer. `answer` is empty when the agent cannot tell, and `probabilities` without logprobs."""

    author: Role
    answer: str
    reason: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)

    @property
    def confidence(self) -> float | None:
        return self.probabilities.get(self.answer)


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """What a strategy concludes. `Verdict(answer="no")` is a whole result."""

    answer: str
    """The leading answer, if there is one."""
    doubt: str = ""
    """A sentence that says why the answer must not be acted on. With a doubt, the Decision is `unsure`."""
    rationale: str = ""
    probabilities: dict[str, float] = field(default_factory=dict)
    consensus: bool = False
    split: bool = False


@dataclass(frozen=True)
class Evidence:
    """What a tool found, as the factor by which it changes the odds of each answer."""

    answer: str
    reason: str
    ratios: dict[str, float]
    otherwise: float | None = None
    """The factor for any other answer. It is None if `ratios` has every possible answer."""
    is_about_a_place: bool = False
    """Boxes show a place far better than a small model can tell it. Whether a thing is there, they show no better."""
    doubt: str = ""
    """Why an answer that rests on these boxes must not be acted on."""

    def doubt_about(self, answer: str, unaided: dict[str, float]) -> str:
        """`unaided` has the model's probabilities without the boxes."""
        own = max(unaided, key=unaided.__getitem__, default=answer)
        if own and own != answer and unaided[own] >= _FIRM and not self.is_about_a_place:
            return f'The model says "{own}", but the detector\'s boxes speak for "{answer}".'
        return self.doubt

    def applied_to(self, probabilities: dict[str, float]) -> dict[str, float]:
        """Bayes' rule, since a tool errs independently of the model. It adds no answer, and it ends no doubt."""
        given = {answer: p for answer, p in probabilities.items() if answer}
        odds = {answer: p * self.ratios.get(answer, self.otherwise or 1) for answer, p in given.items()}
        # Without candidates, what the probabilities lack belongs to other answers. With them, it belongs to doubt.
        rest = 0 if self.otherwise is None else max(0, 1 - sum(probabilities.values()))
        scale = (sum(given.values()) + rest) / (sum(odds.values()) + rest or 1)
        return probabilities | {answer: own * scale for answer, own in odds.items()}


def reweighed(stance: Stance, probabilities: dict[str, float]) -> Stance:
    """The stance with new probabilities, and the answer that they favour. A reason for another answer is dropped."""
    answer = max(probabilities, key=probabilities.__getitem__)
    return Stance(stance.author, answer, stance.reason if answer == stance.answer else "", probabilities)


def rationale_for(answer: str, stances: Iterable[Stance]) -> str:
    """The first reason that was given for this very answer."""
    return next((stance.reason for stance in stances if stance.answer == answer and stance.reason), "")


def reworded(stance: Stance, answer: str) -> Stance:
    probabilities = {answer if old == stance.answer else old: p for old, p in stance.probabilities.items()}
    return replace(stance, answer=answer, probabilities=probabilities)


def in_first_wording(stances: Sequence[Stance], task: Task) -> list[Stance]:
    """Stances whose answers differ only in spelling get the spelling of the first."""
    return [reworded(s, next(o.answer for o in stances if task.kind.same(o.answer, s.answer))) for s in stances]


def pooled(stances: Sequence[Stance]) -> dict[str, float]:
    """The mean of the stances' probabilities. A stance without probabilities counts as 1 for its answer."""
    shares: dict[str, float] = defaultdict(float)
    for stance in stances:
        for answer, probability in (stance.probabilities or {stance.answer: 1.0}).items():
            shares[answer] += probability
    return {answer: share / len(stances) for answer, share in shares.items()}


def leaders(answers: Iterable[str], shares: dict[str, float]) -> list[str]:
    """The answer that has the greatest share, followed by any answers that are tied with it."""
    ranked = sorted(dict.fromkeys(answers), key=shares.__getitem__, reverse=True)
    return [answer for answer in ranked if math.isclose(shares[answer], shares[ranked[0]])]


def blended(estimates: Sequence[dict[str, float]], weights: Sequence[float] = ()) -> dict[str, float]:
    """The weighted geometric mean, in which an answer must be probable in every estimate. Empty ones are left out.

    The result sums to the estimates' mean sum rather than to 1, because the rest may have gone to "cannot tell".
    """
    given = [(one, weight) for one, weight in zip(estimates, weights or [1] * len(estimates), strict=True) if one]
    if not given:
        return {}
    total = sum(weight for _, weight in given if weight > 0)
    mean = {
        answer: math.prod(max(one.get(answer, 0), MIN_PROBABILITY) ** (weight / total) for one, weight in given)
        for answer in given[0][0]
    }
    mass = sum(weight * sum(one.values()) for one, weight in given if weight > 0) / total
    return {answer: share / sum(mean.values()) * min(1.0, mass) for answer, share in mean.items()}


def leading_verdict(stances: Sequence[Stance], task: Task) -> Verdict | None:
    """The answer that is leading among the agents when the deadline comes."""
    if not any(stance.answer for stance in stances):
        return None
    stances = in_first_wording(stances, task)
    shares, held = pooled(stances), dict.fromkeys(stance.answer for stance in stances)
    leader, *tied = leaders(held, shares)
    return Verdict(
        answer=leader or leaders(filter(None, held), shares)[0],
        doubt="The deadline came while no answer was leading." if tied or not leader else "",
        rationale=rationale_for(leader, reversed(stances)),
        probabilities=shares if len(stances) > 1 else stances[0].probabilities,  # one agent alone is no vote
        consensus=len(stances) > 1 and len(held) == 1,
    )
