"""The file that `insightsee calibrate` writes."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from insightsee_ros.core import Identity, Role, SettingsError, digest
from insightsee_ros.core.text import comparable
from insightsee_ros.models.model import model_in

FORMAT, FORMAT_VERSION = "insightsee calibration", 3
LEAST_SLOPE, MOST_WEIGHT = 0.001, 30.0
"""A slope above zero keeps different confidences apart, and the bound on the weights prevents an overflow."""
_EDGE = 1e-6
_Read = TypeVar("_Read", bound="Calibration")
_CURE = "Make it again with `insightsee calibrate`."


def log_odds(raw: float) -> float:
    raw = min(max(raw, _EDGE), 1 - _EDGE)
    return math.log(raw / (1 - raw))


def is_calibration(path: Path) -> bool:
    """Whether we wrote this file, even if it was damaged afterwards."""
    with path.open("rb") as file:
        start = file.read(16_384)
    return start.lstrip().startswith(b"{") and f'"{FORMAT}"'.encode() in start


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Curve(_Data):
    """Platt scaling. `slope` suits probabilities that pile up near 1, and the added `linear` term suits vote shares."""

    slope: float = Field(ge=LEAST_SLOPE, le=MOST_WEIGHT)
    linear: float = Field(default=0.0, ge=0, le=MOST_WEIGHT)
    intercept: float = Field(default=0.0, ge=-MOST_WEIGHT, le=MOST_WEIGHT)

    def __call__(self, raw: float) -> float:
        return 1 / (1 + math.exp(-(self.slope * log_odds(raw) + self.linear * raw + self.intercept)))


class FalseLimit(_Data):
    """At most `share` of the questions whose right answer is another one get `answer`."""

    answer: str
    share: float = Field(gt=0, lt=1)
    observed: float = Field(ge=0, le=1)


class Guarantee(_Data):
    """With probability `level`, the answers at or above `raw_threshold` keep all the limits together."""

    max_error: float | None = Field(gt=0, lt=1)
    """At most this share of the answers is wrong."""
    max_false: tuple[FalseLimit, ...] = ()
    level: float = Field(gt=0, lt=1)
    raw_threshold: float = Field(ge=0, le=1)
    share_answered: float = Field(ge=0, le=1)
    observed_error: float = Field(ge=0, le=1)

    def as_flags(self) -> list[str]:
        """The arguments with which `insightsee calibrate` gives this guarantee."""
        flags = ["--max-error", f"{self.max_error:g}"] if self.max_error else []
        return flags + [word for own in self.max_false for word in ("--max-false", f"{own.answer}={own.share:g}")]

    def in_words(self) -> str:
        promises = [f"at most {100 * self.max_error:g}% of the answers are wrong"] if self.max_error else []
        promises += [
            f"at most {100 * limit.share:g}% of the questions with another label get {limit.answer!r} "
            f"({limit.observed:.1%} in this run)"
            for limit in self.max_false
        ]
        return (
            f"With {self.level:.0%} confidence, {' and '.join(promises)} on new scenes like these, "
            "each scene counted once."
        )


class FittedQuestion(_Data):
    """A question in its `comparable` form."""

    text: str
    name: str = ""
    """The named question, if it is known. A calibration of one bay says nothing about another of the same wording."""
    kind: str
    choices: tuple[str, ...] | None = None
    """In sorted order. None stands for any choices."""

    @classmethod
    def of(cls, text: str, kind: str, choices: Sequence[str], name: str = "") -> "FittedQuestion":
        return cls(text=comparable(text), name=name, kind=kind, choices=tuple(sorted(map(comparable, choices))))


class Scope(_Data):
    """What a calibration was fitted on."""

    kinds: tuple[str, ...] = Field(min_length=1)
    questions: tuple[FittedQuestion, ...] = ()
    """Empty when the questions were many and varied. Every question of these kinds is then covered."""

    def covers(self, asked: FittedQuestion) -> bool:
        if not self.questions:
            return asked.kind in self.kinds
        return any(
            (own.text, own.kind) == (asked.text, asked.kind)
            and own.choices in (None, asked.choices)
            and len({own.name, asked.name} - {""}) < 2
            for own in self.questions
        )

    def __str__(self) -> str:
        if not self.questions:
            return f"questions of the kind {' or '.join(self.kinds)}"
        shown = [
            f"{own.text!r}{own.name and f' of {own.name}'} ({' | '.join(own.choices or [own.kind])})"
            for own in self.questions[:3]
        ]
        more = f" and {len(self.questions) - len(shown)} more" if self.questions[len(shown) :] else ""
        return f"the question{'s' * (len(shown) > 1)} {', '.join(shown)}{more}"


class Fit(_Data):
    strategy: str
    model: str
    config_id: str = Field(min_length=1)
    identity: Identity | None = None
    """Empty if the run asked a node, which tells only the `config_id`. None if `migration.py` has to read that id."""
    rows: int = Field(ge=1)
    groups: int = Field(ge=1)
    logprobs: bool = True
    curve: Curve
    guarantee: Guarantee | None = None
    scope: Scope | None = None
    """A fit of format version 1 has none, and applies to every question."""

    def model_of(self, role: Role) -> tuple[str, int]:
        """The name and the picture size of an agent's model. They are empty and 0 if the file does not tell."""
        return model_in(self.identity or {}, role, default="" if " + " in self.model else self.model)

    def confidence(self, raw: float) -> float:
        """The chance that an answer of this raw confidence is right."""
        return self.curve(raw)

    @property
    def threshold(self) -> float | None:
        """Under this calibrated confidence, an answer is unsure.

        The threshold is computed, not stored: another machine's rounding could put tied answers just below it.
        """
        return self.confidence(self.guarantee.raw_threshold) if self.guarantee else None


class Calibration(_Data):
    fits: tuple[Fit, ...] = Field(min_length=1)

    def to_json(self) -> str:
        content = self.model_dump(mode="json")
        head = {"format": FORMAT, "format_version": FORMAT_VERSION, "checksum": digest(content)}
        return json.dumps(head | content, indent=1) + "\n"

    @classmethod
    def from_json(cls: type[_Read], text: str) -> _Read:
        """Raises SettingsError, whose message the caller prints after the name of the file."""
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise SettingsError(
                f"The file is damaged, or it is no calibration: it is not JSON ({error}). {_CURE}"
            ) from None
        if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
            raise SettingsError("The file is not a calibration. Give the --out file of an `insightsee calibrate`.")
        version = content.pop("format_version", None)
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise SettingsError(
                f"The file has format version {version}, which is newer than {FORMAT_VERSION}. Update insightsee_ros."
            )
        checksum = content.pop("checksum", None)
        try:
            calibration = cls.model_validate(content)
        except ValidationError as error:
            problem = error.errors()[0]
            place = ".".join(map(str, problem["loc"]))
            raise SettingsError(f"The file is damaged ({place}: {problem['msg']}). {_CURE}") from None
        is_intact = checksum == digest(calibration.model_dump(mode="json", exclude_unset=True))
        if version not in range(1, FORMAT_VERSION + 1) or not is_intact:
            raise SettingsError(
                f"The file was edited or damaged, so its figures no longer hold. {_CURE} "
                "For a higher threshold, set min_confidence."
            )
        return calibration
