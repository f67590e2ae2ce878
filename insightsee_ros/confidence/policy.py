"""Calibrating an answer's confidence, and applying the threshold under which the answer is `unsure`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from insightsee_ros.cameras.scene import Scene
from insightsee_ros.confidence.file import Fit
from insightsee_ros.core import Turn, has_logprobs


@dataclass(frozen=True)
class ConfidencePolicy:
    min_confidence: float
    fit: Fit | None = None
    not_covered: str = ""
    """Says what sort of answer this is, when the calibration has a threshold that was never tested on that sort."""
    withholds_guesses: bool = False
    """Whether a doubt comes from the default limits, and not from a threshold that the user chose."""

    def without_fit(self, answer: str) -> "ConfidencePolicy":
        """The policy for a sort of answer that the calibration never saw. `answer` names that sort, for the message."""
        gated = self._threshold or (self.fit and self.min_confidence)
        return replace(self, fit=None, not_covered=answer if gated else self.not_covered)

    def for_turns(self, turns: Sequence[Turn]) -> "ConfidencePolicy":
        """Without logprobs, agreement gives a confidence of 1, which a curve that was fitted on logprobs misreads."""
        if self.fit and self.fit.logprobs != has_logprobs(turns):
            return self.without_fit(f"an answer {'without' if self.fit.logprobs else 'with'} logprobs")
        return self

    def for_scene(self, scene: Scene | None, *, cut_short: bool = False) -> "ConfidencePolicy":
        """The policy once it is known which pictures were judged, and whether the answer was finished."""
        return self

    def calibrated(self, raw: dict[str, float], answer: str) -> dict[str, float]:
        """The answer gets its calibrated probability. The other answers share the rest, in their old proportions."""
        if not self.fit or answer not in raw:
            return raw
        own, others = self.fit.confidence(raw[answer]), max(1 - raw[answer], sum(raw.values()) - raw[answer])
        scale = (1 - own) / others if others > 0 else 0.0
        return {other: min(1.0, share * scale) for other, share in raw.items()} | {answer: own}

    def doubt(self, confidence: float | None) -> str:
        """Why an answer of this confidence must not be acted on. The result is empty when it may."""
        if self.not_covered:
            return f"The calibration, and with it the threshold, does not hold for {self.not_covered}."
        source = "min_confidence" if self.min_confidence >= self._threshold else "the calibration's threshold"
        least = max(self.min_confidence, self._threshold)
        if confidence is None and least:
            return (
                f"{source} is {least:g}, but the reply had no logprobs, so this answer has no confidence; "
                "a finished debate or vote always has one."
            )
        if confidence is not None and confidence < least:
            return f"The confidence is {confidence:.3f} ({source} is {least:g})."
        return ""

    @property
    def _threshold(self) -> float:
        return (self.fit and self.fit.threshold) or 0.0
