"""The policy under `calibration: auto`. It uses a shipped fit where one holds, and withholds guesses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from insightsee_ros.agents.tools.boxes import detector_can_see
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.confidence.policy import ConfidencePolicy
from insightsee_ros.confidence.shipped.fits import ShippedFit, shipped_fit
from insightsee_ros.core import Identity, Turn, has_logprobs

_RAW_LIMIT = 0.5
"""Without a fit, an answer is a guess if the model itself gives it less than an even chance."""
_RAW_LIMIT_OF_OPEN_ANSWERS = 0.2
"""The raw confidence of a text or a reading is that of one spelling, among many that would be right."""
_FAILED = re.compile(r"(?:OCR|The detector) failed\.")
"""The turn of a tool that the agents had to go on without."""


@dataclass(frozen=True)
class DefaultPolicy(ConfidencePolicy):
    fit: ShippedFit | None = None
    raw_limit: float = 0.0
    """The limit for an answer that no fit holds for."""

    @classmethod
    def of(cls, task: Task, identity: Identity, min_confidence: float) -> "DefaultPolicy":
        """A `min_confidence` that is not negative takes the place of the limits."""
        return cls(
            max(0.0, min_confidence),
            shipped_fit(identity, task.asked_as.name),
            raw_limit=_RAW_LIMIT if task.kind.has_few_answers else _RAW_LIMIT_OF_OPEN_ANSWERS,
            withholds_guesses=min_confidence < 0,
        )

    def for_turns(self, turns: Sequence[Turn]) -> "DefaultPolicy":
        """Without logprobs, a confidence is only a share of a few votes, which does not tell a guess."""
        if not has_logprobs(turns):
            return replace(self, fit=None, raw_limit=0.0)
        a_tool_failed = any(turn.step in ("read", "locate") and _FAILED.fullmatch(turn.text) for turn in turns)
        return replace(self, fit=None) if a_tool_failed else self

    def for_scene(self, scene: Scene | None, *, cut_short: bool = False) -> "DefaultPolicy":
        """The fits were made on finished answers about one photograph, not a depth or thermal image."""
        is_one_photograph = scene and len(scene.images) == 1 and detector_can_see(scene)
        return self if is_one_photograph and not cut_short else replace(self, fit=None)

    def doubt(self, confidence: float | None) -> str:
        if not self.withholds_guesses:
            return super().doubt(confidence)
        limit = self.fit.limit if self.fit else self.raw_limit
        if confidence is None or confidence >= limit:
            return ""
        return f"This is a guess: its confidence is {confidence:.3f}, and the default for min_confidence is {limit:g}."
