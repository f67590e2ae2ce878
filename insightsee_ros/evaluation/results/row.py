"""One line of results.jsonl: an item, a strategy and a repeat. The manual explains the fields."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from insightsee_ros.answers.decimals import nearest_turn
from insightsee_ros.answers.kinds import KINDS
from insightsee_ros.answers.kinds.choice import CHOICE
from insightsee_ros.answers.kinds.kind import Kind
from insightsee_ros.core import Decision, Status, Usage
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.data.datasets.one_question import question_name
from insightsee_ros.data.datasets.rows.targets import BOXES, NO_BOXES

Key = tuple[str, str, int]
OUTCOMES = ("right", "partly right", "wrong", "unsure", "failed", "unscored", "unlabelled")


def total_cost(costs: Iterable[float | None]) -> float | None:
    """None if any of the costs is unknown."""
    known = list(costs)
    return None if None in known else sum(filter(None, known))


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    id: str
    strategy: str
    repeat: int
    dimension: str = ""
    status: str
    answer: str = ""
    confidence: float | None = None
    score: float | None = None
    scorer: str = ""
    consistency: float | None = None
    calls: int = 0
    seconds: float = 0.0
    request_seconds: float | None = None

    question: str = ""
    name: str = ""
    kind: str = ""
    choices: tuple[str, ...] = ()
    reference: str | None = None
    tolerance: float = 0.0
    period: float = 0.0
    group: str = ""
    level: str = ""
    probe: str = ""
    capabilities: tuple[str, ...] = ()
    difficulty: int | None = None
    bag: str = ""
    time: float | None = None
    pictures: tuple[str, ...] = ()
    item_digest: str = ""
    question_digest: str = ""

    answered_by: str = ""
    """The Decision's strategy. It is the strategy `on_doubt` if the row's own strategy passed the question on."""
    best_box: tuple[int, ...] = ()
    """For a row with a target: x, y, width and height. These fields are in the pixels of the dataset's picture."""
    best_score: float | None = None
    picture_size: tuple[int, ...] = ()
    rotation: int = 0
    rois: tuple[dict[str, Any], ...] = ()
    """For each picture of which only a region was asked about: `picture`, `roi`, `picture_size` and `rotation`."""
    regions: tuple[list[int], ...] = ()
    """The Decision's boxes in the dataset's first picture, each as x, y, width and height."""
    best_guess: str = ""
    opening: str | None = None
    unresolved: bool = False
    unreadable: bool = False
    calibrated: bool = False
    raw_confidence: float | None = None
    guess_withheld: bool = False
    logprobs: bool = False
    fallback: bool = False
    cut_short: bool = False
    message: str = ""
    turns: tuple[dict[str, str], ...] = ()
    model: str = ""
    config_id: str = ""
    configuration: str = ""
    """The key, in run.json's `configurations`, of all that the answer depends on."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None

    note: str = ""
    judge_calls: int = 0
    judge_cost: float | None = 0.0
    judge_spread: float | None = None
    judge_reasks: int = 0

    @classmethod
    def from_json(cls, line: bytes) -> Row:
        values = json.loads(line)
        return cls(**{name: tuple(v) if isinstance(v, list) else v for name, v in values.items() if name in _NAMES})  # type: ignore[arg-type]

    def to_json(self) -> str:
        return json.dumps({name: getattr(self, name) for name in _NAMES}, allow_nan=False)

    def decision(self) -> Decision:
        """Rebuilds the Decision from the fields that a row stores."""
        kept = {name: getattr(self, name) for name in (*FROM_THE_DECISION, "question", "kind")}
        return Decision(request_id="", status=Status(self.status), strategy=self.answered_by or self.strategy, **kept)

    def with_judging(self, usage: Usage) -> Row:
        cost = total_cost([self.judge_cost, usage.cost])
        return replace(self, judge_calls=self.judge_calls + usage.calls, judge_cost=cost)

    def rule_score(self, answer: str) -> tuple[float, str] | None:
        """The score and the scorer of an answer. None if there is no label, or if it takes a judge."""
        if (reference := self.reference) is None:
            return None
        return self.answer_kind.score(answer, nearest_turn(reference, to=answer, period=self.period), self.tolerance)

    def is_right(self, answer: str) -> bool:
        """Whether a rule would give full marks to another answer than the row's own, such as its best guess."""
        scored = self.rule_score(answer)
        return scored is not None and scored[0] == 1

    @property
    def key(self) -> Key:
        return self.id, self.strategy, self.repeat

    @property
    def item(self) -> tuple[str, str]:
        """The rows of any strategy or run that share this have the same question, pictures and label."""
        return self.id, self.item_digest

    @property
    def answer_kind(self) -> Kind:
        if self.kind == BOXES.name:
            return BOXES
        return KINDS.get(self.kind, CHOICE)  # a kind from a later version is compared exactly, as a choice is

    @property
    def label(self) -> str | None:
        """The right answer as a report shows it."""
        if self.answer_kind is BOXES and self.reference == NO_BOXES:
            return "none"
        return f"{self.reference} ± {self.tolerance:g}" if self.reference and self.tolerance else self.reference

    @property
    def said(self) -> str:
        """The answer or, in words, why there is none."""
        if self.answer and self.answer_kind is BOXES:
            score = f" with the score {self.best_score:.2f}" if self.best_score else ""
            return f"{self.answer} found, the best at {list(self.best_box)}{score}" if self.best_box else "none found"
        guess = f" (best guess: {self.best_guess})" if self.best_guess else ""
        return self.answer or ("unreadable" if self.unreadable else self.status) + guess

    @property
    def failed(self) -> bool:
        return self.status not in (Status.ANSWERED, Status.UNSURE)

    @property
    def needs_retry(self) -> bool:
        """The request failed, and not because of the model. Retrying an unreadable reply would be a second chance."""
        return self.failed and not self.unreadable

    @property
    def outcome(self) -> str:
        if self.failed:
            return "failed"
        if self.score is None:
            return "unlabelled" if self.reference is None else "unscored"
        if self.score == 0:
            return "unsure" if self.status == Status.UNSURE else "wrong"
        return "right" if self.score == 1 else "partly right"


def labels_of(source: Item | Row) -> dict[str, Any]:
    """The fields of a row that follow its dataset: the id, the label and the tags. None of them needs a new answer."""
    if isinstance(source, Row):
        own = {"name": source.name, "group": source.group, "item_digest": source.item_digest}
    else:
        group = source.group or source.pictures[0].digest
        own = {"name": question_name(source), "group": group, "item_digest": source.digest}
    return {name: getattr(source, name) for name in _FROM_THE_ITEM} | own


_NAMES = dict.fromkeys(field.name for field in fields(Row))
_FROM_THE_ITEM = (
    *("id", "dimension", "choices", "reference", "level", "probe", "capabilities", "difficulty"),
    *("bag", "time", "tolerance", "period"),
)
FROM_THE_DECISION = (
    *("answer", "confidence", "best_guess", "unreadable", "message", "model", "config_id"),
    *("calibrated", "raw_confidence", "guess_withheld", "fallback", "cut_short"),
)
