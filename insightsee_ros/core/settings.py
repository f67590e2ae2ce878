"""Every setting. These classes are the ROS parameters, the YAML keys, `--set` and docs/parameters.md."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, get_args

from pydantic import Field, field_validator

from insightsee_ros.core.decision import Role
from insightsee_ros.core.slot import Slot
from insightsee_ros.core.validation import Root, Section, flatten, nest

StrategyName = Literal["debate", "direct", "vote"]

_CONCURRENT_ON_A_SERVER = 8
PATIENT_TIMEOUT = 1800.0
"""For the command line and evaluations, where no robot waits and a slow CPU is no reason to give up."""


class Agents(Section):
    describer: Slot = Slot()
    reasoner_a: Slot = Slot()
    reasoner_b: Slot = Slot()
    decider: Slot = Slot()


class AnswerSettings(Section):
    strategy: StrategyName = "debate"
    """How the agents reach an answer."""
    prompts: str = ""
    """A folder of templates that replace the built-in ones of the same name."""
    max_rounds: int = Field(default=2, ge=0, le=10)
    """Rounds of challenges after the opening proposals. In a round each reasoner speaks once."""
    votes: int = Field(default=3, ge=2, le=26)
    """The fewest answers that `vote` pools. It takes one for each rotation of the choices if that is more."""
    temperature: float = Field(default=0.0, ge=0, le=2)
    """Above 0, stances are sampled."""
    seed: int | None = Field(default=None, ge=0, le=2**31 - 1)
    """Makes sampling repeatable, on servers that honour it."""
    max_image_side: int = Field(default=0, ge=0, le=8192)
    """Pixels. A larger picture is shrunk before it is sent. 0: 512 for SmolVLM, otherwise 1024."""
    min_confidence: float = Field(default=0.0, ge=0, le=1)
    """When positive, an answer with a lower or an unknown confidence is `unsure`."""
    calibration: str = ""
    """Must be empty: this version applies no calibration."""

    @field_validator("calibration")
    @classmethod
    def _no_calibration(cls, path: str) -> str:
        if path:
            raise ValueError("is not supported by this version. Leave it empty.")
        return path


class LoadSettings(Section):
    timeout: float = Field(default=60.0, gt=0, le=86_400)
    """Seconds for a whole request: queue, frame, retries and model."""
    max_retries: int = Field(default=3, ge=0, le=10)
    """Further tries of a model call after a passing fault: a lost connection, 408, 429 or 5xx."""
    max_concurrent: int = Field(default=0, ge=0, le=256)
    """Requests at the models at once. 0: one with an embedded model, otherwise 8."""
    max_queue: int = Field(default=16, ge=0, le=1000)
    """Requests that may wait beside those. The next one is `busy`."""
    embedded_threads: int = Field(default=0, ge=0, le=256)
    """CPU threads of an embedded server. 0: one for each core that the process may use, up to 8."""


class CameraSettings(Section):
    transport: Literal["raw", "compressed"] = "raw"
    """compressed subscribes to the resolved `image` topic plus `/compressed`."""
    reliability: Literal["auto", "reliable", "best_effort"] = "auto"
    """The subscription's QoS. auto follows the publishers, also when they change."""
    decoder: Literal["auto", "builtin", "cv_bridge"] = "auto"
    """auto uses cv_bridge where it is installed under numpy 1, for the layouts that it gets right."""
    max_frame_age: float = Field(default=2.0, gt=0, le=10_000_000_000)
    """Seconds that a frame may be old when it is chosen, by its stamp and by its arrival."""
    frame_wait: float = Field(default=5.0, ge=0, le=86_400)
    """Seconds to wait for a usable frame before `no_frame` or `stale_frame`."""
    allow_blank_frames: bool = False
    """Judge an all-black or all-white camera frame. Otherwise it is `bad_frame`."""


class Settings(CameraSettings, LoadSettings, AnswerSettings, Slot, Root):
    """`Settings(strategy="direct", agents={"decider": {"model": "..."}})`. A bad value raises SettingsError."""

    agents: Agents = Agents()
    judge: Slot = Slot()
    standby: Slot = Slot()

    def changed(self, values: Mapping[str, Any]) -> Settings:
        """A checked copy with other values, which may have dotted names."""
        return Settings(**nest(self.given() | flatten(values))) if values else self

    def given(self) -> dict[str, Any]:
        """The settings that were set rather than left at their defaults, by dotted name."""
        return flatten(self.model_dump(exclude_unset=True))

    def concurrency(self) -> int:
        """Requests at the models at once. An embedded server has one slot: debates would only make each other late."""
        embedded = any(not self.slot(role).base_url for role in get_args(Role))
        return self.max_concurrent or (1 if embedded else _CONCURRENT_ON_A_SERVER)

    def slot(self, role: Role) -> Slot:
        own: Slot = getattr(self.agents, role)
        return own.over(self)
