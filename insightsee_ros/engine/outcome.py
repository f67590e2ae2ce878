"""The last step: turning an answerer's Conclusion into a Decision, or saying what was too slow."""

from dataclasses import replace

from insightsee_ros.answerers.base import Conclusion
from insightsee_ros.answers.task import Task
from insightsee_ros.confidence.policy import ConfidencePolicy
from insightsee_ros.core import Decision, Failure, Status
from insightsee_ros.engine.image_input import CameraInput, ImageInput
from insightsee_ros.engine.trace import FRAME, Trace
from insightsee_ros.settings.settings import Settings


def concluded(draft: Decision, conclusion: Conclusion, task: Task, policy: ConfidencePolicy) -> Decision:
    verdict = conclusion.verdict
    probabilities = policy.calibrated({a: p for a, p in verdict.probabilities.items() if a}, verdict.answer)
    candidates = (task.candidates or tuple(probabilities)) if probabilities else ()
    confidence = probabilities.get(verdict.answer)
    is_calibrated = policy.fit is not None and confidence is not None
    draft = replace(
        draft,
        best_guess=verdict.answer,
        confidence=confidence,
        calibrated=is_calibrated,
        raw_confidence=verdict.probabilities[verdict.answer] if is_calibrated else None,
        candidates=candidates,
        probabilities=tuple(probabilities.get(candidate, 0.0) for candidate in candidates),
        rationale=verdict.rationale,
        consensus=verdict.consensus,
        split=verdict.split,
        **conclusion.fields,
    )
    if doubt := verdict.doubt or policy.doubt(confidence):
        view_may_help = verdict.doubt or not policy.not_covered
        cure = conclusion.cure if view_may_help else "The model's answer is in best_guess."
        message, is_guess = _sentences(doubt, cure, conclusion.remark), policy.withholds_guesses and not verdict.doubt
        return replace(draft, status=Status.UNSURE, message=message, guess_withheld=is_guess)
    as_expected = task.meets_expectation(verdict.answer)
    unexpected = f"The answer is {verdict.answer!r}, but {task.expect!r} was expected. {task.hint_about_range}"
    return replace(
        draft,
        status=Status.ANSWERED,
        message=_sentences("" if as_expected else unexpected, conclusion.remark),
        answer=verdict.answer,
        as_expected=as_expected,
        choice=task.candidates.index(verdict.answer) if task.kind.takes_choices else -1,
    )


def timed_out(settings: Settings, images: ImageInput, trace: Trace) -> Failure:
    if trace.stopwatch.stage is FRAME and isinstance(images, CameraInput):
        return images.frames.failure()
    transcript = trace.transcript
    spent, cure = trace.stopwatch.account()
    progress = f"{transcript.usage.calls} calls begun, {len(transcript.turns)} turns finished"
    return Failure(Status.TIMED_OUT, f"No answer within {settings.timeout:g} s: {spent} ({progress}). {cure}")


def _sentences(*parts: str) -> str:
    return " ".join(part.strip() for part in parts if part)
