"""Scores an answer by a rule where possible, and otherwise with a judge that has passed its check."""

import logging
from dataclasses import dataclass, replace

from insightsee_ros.answers.kinds.kind import Kind
from insightsee_ros.core import Failure, Roi, Status, Unreadable, Usage
from insightsee_ros.core.locating import MIN_OVERLAP, overlap
from insightsee_ros.data.datasets.rows.targets import BOXES, boxes_of
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.scoring.cases import Case
from insightsee_ros.evaluation.scoring.judge import Grading, Judge

logger = logging.getLogger(__name__)


@dataclass
class Scorer:
    judge: Judge
    name: str = ""
    """The name of the judge's model."""
    check_failure: str = "It has not been checked."
    """Why the judge is not used. Empty once the judge has passed its check."""
    outage: bool = False
    """The judge was unreachable at least once, so running the evaluation again may score more rows."""

    async def check(self, usage: Usage) -> None:
        try:
            self.check_failure = await self.judge.first_mistake(usage)
        except Failure as failure:
            self.check_failure, self.outage = str(failure), not isinstance(failure, Unreadable)

    def needs_the_judge(self, row: Row) -> bool:
        return not (self.check_failure or row.failed or row.reference is None or _by_rule(row, row.reference))

    async def scored(self, row: Row) -> Row:
        row = scored_by_rule(row)
        if row.reference is None or row.score is not None:
            return row
        if self.check_failure:
            return replace(row, scorer="unscored", note=f"The judge was not used. {self.check_failure}")
        case, grading = Case(row.question, row.reference, row.answer or "I cannot tell.", score=0), Grading(Usage())
        try:
            score = await self.judge.grade(case, grading)
            row = replace(row, score=score, scorer=f"judge:{self.name}", note="")
        except Failure as failure:
            self.outage |= not isinstance(failure, Unreadable)
            row = replace(row, scorer="unscored", note=f"The judge failed. {failure}")
        return replace(row.with_judging(grading.usage), judge_spread=grading.first_spread, judge_reasks=grading.reasks)

    async def same(self, kind: Kind, question: str, answers: tuple[str, str], usage: Usage) -> bool | None:
        """Whether the two answers of self-reflection agree. None when the referee was needed and failed."""
        first, second = answers
        if (equal := kind.same(first, second)) or self.check_failure or not (kind.is_free_text and first and second):
            return equal
        try:
            return await self.judge.equivalent(question, first, second, usage)
        except Failure as failure:
            logger.warning("The referee failed, so one row has no consistency. %s", failure)
            return None


def scored_by_rule(row: Row) -> Row:
    """Scores a row that has no score yet. It stays unscored if that takes a judge."""
    if row.reference is None:
        return row
    score, scorer = (0.0, "failed") if row.failed else _by_rule(row, row.reference) or (None, "unscored")
    return replace(row, score=score, scorer=scorer)


def _has_the_right_box(row: Row, true_boxes: list[Roi]) -> bool:
    if not row.best_box:
        return not true_boxes
    return any(overlap(Roi(*row.best_box), box) >= MIN_OVERLAP for box in true_boxes)


def _by_rule(row: Row, reference: str) -> tuple[float, str] | None:
    if row.answer_kind is BOXES:
        return float(_has_the_right_box(row, boxes_of(reference))), "overlap"
    if row.status != Status.UNSURE:
        return row.rule_score(row.answer)
    # "I cannot tell" may be the right answer about something that is not there, which only the judge can know.
    return None if row.answer_kind.is_free_text and "hallucination" in row.capabilities else (0.0, "rule")
