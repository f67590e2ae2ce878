"""What one agent holds, and what a strategy concludes from several."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from insightsee_ros.core.decision import Role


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
