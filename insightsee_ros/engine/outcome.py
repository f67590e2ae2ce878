"""From a strategy's Verdict to what the caller is told."""

from dataclasses import replace

from insightsee_ros.agents.stance import Verdict
from insightsee_ros.core.decision import Decision
from insightsee_ros.core.kind import Kind
from insightsee_ros.core.status import Status
from insightsee_ros.core.task import Task


def concluded(draft: Decision, verdict: Verdict, task: Task, *, min_confidence: float) -> Decision:
    odds = {answer: probability for answer, probability in verdict.probabilities.items() if answer}
    candidates = (task.candidates or tuple(odds)) if odds else ()
    confidence = odds.get(verdict.answer)
    draft = replace(
        draft,
        best_guess=verdict.answer,
        confidence=confidence,
        candidates=candidates,
        probabilities=tuple(odds.get(candidate, 0.0) for candidate in candidates),
        rationale=verdict.rationale,
        consensus=verdict.consensus,
        split=verdict.split,
    )
    if doubt := verdict.doubt or _too_doubtful(confidence, min_confidence):
        return replace(draft, status=Status.UNSURE, message=f"{doubt} Get a better view, or ask more precisely.")
    as_expected = task.meets_expectation(verdict.answer)
    return replace(
        draft,
        status=Status.ANSWERED,
        message="" if as_expected else f"The answer is {verdict.answer!r}, but {task.expect!r} was expected.",
        answer=verdict.answer,
        as_expected=as_expected,
        choice=task.candidates.index(verdict.answer) if task.kind is Kind.CHOICE else -1,
    )


def _too_doubtful(confidence: float | None, min_confidence: float) -> str:
    if confidence is None and min_confidence:
        return (
            f"min_confidence is {min_confidence:g}, but the reply had no logprobs, so this answer has no "
            "confidence; debate and vote always have one."
        )
    if confidence is not None and confidence < min_confidence:
        return f"The confidence is {confidence:.3f} (min_confidence is {min_confidence:g})."
    return ""
