"""What a way of answering declares about itself, so that no other code needs to know any of them by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from insightsee_ros.agents.stance import Verdict
from insightsee_ros.agents.strategies.strategy import Calls, Workload
from insightsee_ros.agents.transcript import Transcript
from insightsee_ros.answerers.request import Attempt, Request
from insightsee_ros.answers.task import Task
from insightsee_ros.core import Decision, Failure, Finding, Frame, Grade, Identity, Question, Roi, Role, Status
from insightsee_ros.models.model import ModelInfo
from insightsee_ros.networks.network import Network
from insightsee_ros.settings.cameras import CameraOptions
from insightsee_ros.settings.settings import Settings


class Needs(NamedTuple):
    """What the engine loads and fetches before the answerer's turn. `pull` downloads the same."""

    roles: tuple[Role, ...] = ()
    """The agents whose language models are asked. Such requests share the models' limit, caps and fallback."""
    networks: tuple[Network[Any], ...] = ()
    depth: bool = False


class Conclusion(NamedTuple):
    verdict: Verdict
    cure: str = "Get a better view, or ask more precisely."
    """What the message advises if the Decision is `unsure`."""
    remark: str = ""
    """A sentence for the end of the message."""
    fields: Mapping[str, Any] = {}
    """The further fields of the Decision, for a request that has a type of Decision of its own."""


class SelfTest(NamedTuple):
    """A question with a known answer. `doctor` asks it of an Engine that has these settings."""

    title: str
    question: Question
    settings: Settings
    grade: Callable[[Decision], tuple[Grade, str]]
    """It gets the Decision unless the request failed, and gives the grade with a message."""


class CannotAnswer(Failure):
    """This answerer does not know the question. It goes straight to `on_doubt`, if that is a strategy."""

    def __init__(self, message: str) -> None:
        super().__init__(Status.BAD_REQUEST, message)


class Answerer(ABC):
    """One object serves all requests. Creating it must cost nothing, so read files in `open` or at their first use."""

    title = "the answerer"
    advice_when_slow = "Ask less often, or raise timeout."
    file_settings: tuple[str, ...] = ()
    """The settings that name files of its own, which are sent to the workers of a cluster."""
    passes_on_doubt = True
    """Whether an unsure answer goes to the strategy that `on_doubt` names."""
    takes_thresholds = True
    """Whether the engine applies `calibration` and `min_confidence` to its answers."""
    is_queued = True
    """Whether its requests count towards `max_queue`. An answerer that takes milliseconds need never be `busy`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        """The settings at the start. Each request has its own."""

    @abstractmethod
    async def answer(self, attempt: Attempt) -> Conclusion:
        """This runs on the engine's loop, so work on pixels belongs on a thread. The deadline cancels it."""

    @abstractmethod
    def identity(self, request: Request) -> Identity:
        """The settings, files and code that the answer depends on. The engine adds the strategy and the models."""

    def needs(self, settings: Settings) -> Needs:
        return Needs()

    def calls(self, work: Workload) -> list[Calls]:
        """The calls of language models that one answer takes, for `eval --dry-run`."""
        return []

    @staticmethod
    def files_in(folder: Path) -> list[Path]:
        """The files that it reads from a folder that one of its `file_settings` names."""
        return []

    # The start

    def open(self, *, has_cameras: bool) -> list[str]:
        """Read and check the files that the settings name. Raises SettingsError, and returns warnings."""
        return []

    def open_for_doctor(self) -> list[tuple[Grade, str]]:
        """Like `open`, but a fault that leaves the rest fit to be examined may be returned, instead of raised."""
        return [("warning", warning) for warning in self.open(has_cameras=True)]

    def is_configured(self) -> bool:
        """Whether the settings plainly mean to use this answerer, although no `strategy` may name it."""
        return False

    def replaces_the_default(self) -> bool:
        """Whether the settings are only for this answerer, so that the default strategy's models need not load."""
        return False

    def examine(self) -> list[Finding | SelfTest]:
        """The checks of `doctor`, for an answerer that the settings use. It has already been opened."""
        return []

    # One request, in the order of the calls. Each may raise a Failure or a SettingsError.

    def task(self, question: Question, name: str, settings: Settings) -> Task:
        """Check the question. `name` is that of its named question."""
        return Task.of(question)

    def check_models(self, request: Request, models: Mapping[Role, ModelInfo]) -> None:  # noqa: B027
        """Check the language models, once they have loaded."""

    def prepare(self, attempt: Attempt) -> None:
        """Check and encode the pictures, on the thread that decoded them. Records keep what is encoded here."""
        attempt.scene.encode_later()

    def at_the_deadline(self, request: Request, transcript: Transcript) -> Verdict | None:
        """What may stand in for an answer that is not finished."""
        return None


class TaughtAnswerer(Answerer):
    """It answers the questions that it was taught, each with an identity and thresholds of its own."""

    takes_thresholds = is_queued = False

    @abstractmethod
    def wordings(self) -> list[str]:
        """The questions that it was taught."""

    @abstractmethod
    def completed(self, question: Question, name: str) -> Question | None:
        """The question with the kind and choices that were taught, unless it has its own. None if it is not taught."""

    @abstractmethod
    def check_camera(self, request: Request, camera: CameraOptions | None, roi: Roi, *, pictures: int) -> None:
        """Raises SettingsError if pictures like these are not what was taught. `camera` is None if it is unknown."""

    @abstractmethod
    def has_seen(self, request: Request, frame: Frame) -> bool:
        """Whether the prepared frame is a copy of a taught picture, and so tests nothing."""

    def period(self, request: Request) -> float:
        """For readings on a full circle, the difference between two that are a whole turn apart. Otherwise 0."""
        return 0.0
