"""The result of a request. The files in msg/ explain the fields. Where a message has NaN, these classes have None."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Literal, get_args

from insightsee_ros.core.frame import Header, Roi, Time
from insightsee_ros.core.status import Status

Role = Literal["describer", "reasoner_a", "reasoner_b", "decider"]
ROLES: tuple[Role, ...] = get_args(Role)
Speaker = Role | Literal["classifier", "detector"]
Step = Literal[
    "describe", "propose", "challenge", "referee", "decide", "answer", "read", "pick", "test", "recheck", "classify",
    "locate", "crop",
]  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class View:
    camera: str
    header: Header
    width: int
    height: int
    roi: Roi


@dataclass(frozen=True, kw_only=True)
class Region:
    view: int
    label: str
    roi: Roi
    confidence: float | None = None


@dataclass(kw_only=True)
class Usage:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = 0.0
    seconds: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Turn:
    """One thing that an agent said, or what a classifier or the detector found."""

    header: Header
    request_id: str
    index: int
    round: int
    agent: Speaker
    step: Step
    text: str
    answer: str = ""
    confidence: float | None = None
    regions: tuple[Region, ...] = ()


def has_logprobs(turns: Sequence[Turn]) -> bool:
    """Whether the server gave logprobs. A recheck does not show that, because its confidence may be a vote share.

    The detector's confidence counts only where no agent was asked.
    """
    telling = [turn for turn in turns if turn.agent != "detector"] or turns
    return any(turn.confidence is not None and turn.step != "recheck" for turn in telling)


@dataclass(frozen=True, kw_only=True)
class Decision:
    """Check `status` first: `answer` is empty unless it is `Status.ANSWERED`."""

    header: Header = field(default_factory=Header)
    decided_at: Time = field(default_factory=Time)
    request_id: str
    status: Status
    message: str = ""
    unreadable: bool = False
    question: str
    kind: str = ""
    answer: str = ""
    as_expected: bool = False
    choice: int = -1
    best_guess: str = ""
    confidence: float | None = None
    calibrated: bool = False
    candidates: tuple[str, ...] = ()
    probabilities: tuple[float, ...] = ()
    rationale: str = ""
    turns: tuple[Turn, ...] = ()
    rounds: int = 0
    consensus: bool = False
    split: bool = False
    cut_short: bool = False
    fallback: bool = False
    views: tuple[View, ...] = ()
    regions: tuple[Region, ...] = ()
    strategy: str = ""
    model: str = ""
    config_id: str = ""
    usage: Usage = field(default_factory=Usage)
    # The message has the following fields in its `extras`.
    raw_confidence: float | None = None
    """The confidence before it was calibrated. None unless `calibrated` is true."""
    guess_withheld: bool = False
    """Whether the status is `unsure` only because the confidence is under the default limit."""
    probably_meant: str = ""
    """The named question of which this one seems to be a paraphrase. Several are joined by commas."""

    def to_json(self) -> str:
        return json.dumps(asdict(self), allow_nan=False)
