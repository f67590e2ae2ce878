"""What every taught file holds, and what each sort of learned model must provide."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from insightsee_ros.cameras.scene import Box
from insightsee_ros.core import Frame, Roi, comparable

FORMAT, FORMAT_VERSION = "insightsee classifier", 2

Arrays = Mapping[str, NDArray[Any]]
Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
LearnerName = Literal["classifier", "unusual", "gauge"]


class Setup(BaseModel, frozen=True):
    """What the taught pictures went through. None means that it is not known, or was not the same for all of them."""

    rotation: int | None = None
    rendering: str | None = None
    roi: Roi | None = None
    station: str | None = None
    """The digest of the first picture of the station to which they were aligned."""


class Origin(BaseModel, frozen=True):
    """The paths that `teach` was given, relative to the file's folder, so that the question can be taught again."""

    labels: tuple[str, ...] = ()
    config: str = ""
    images: str = ""
    bag: str = ""


class Description(BaseModel, frozen=True):
    """The content of classifier.json. Each learner adds its own fields in a subclass."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    learner: LearnerName = "classifier"
    question: str
    name: str = ""
    """The named question that it was taught for. Without one, it goes by its wording."""
    kind: Literal["yes_no", "choice", "number"]
    answers: tuple[str, ...]
    """Empty for the kind number."""
    normal: str = ""
    """The answer that `teach --normal` was given."""
    setup: Setup
    pictures: int
    groups: int
    origin: Origin = Origin()

    def is_for(self, question: str, name: str) -> bool:
        """The wording counts too, because a question that was reworded may mean the opposite."""
        return comparable(question) == comparable(self.question) and (name == self.name or not (name and self.name))


class Judgement(NamedTuple):
    answer: str
    """With a `doubt`, this is only a guess, and may be empty."""
    doubt: str = ""
    """A sentence that says why the answer must not be acted on. Empty if there is no such reason."""
    reason: str = ""
    """A sentence that says what was seen, for an answer without a doubt."""
    probabilities: Mapping[str, float] = {}
    """Empty if the learner gives no confidence."""
    boxes: tuple[Box, ...] = ()
    """Where the frame differs from the taught ones."""
    band: tuple[str, ...] = ()
    """For a number, the two ends of its error band."""
    unseen: float = 0.0
    """The share of the station's view that the camera did not see. Learners leave this as it is."""


class Learned(ABC):
    """The part of a taught file that judges pictures."""

    DESCRIPTION: ClassVar[type[Description]]
    MODEL: ClassVar[str]
    """What `Decision.model` says."""
    period = 0.0
    """For readings on a full circle, the difference between two that are a whole turn apart."""

    @abstractmethod
    def __init__(self, description: Any, arrays: Arrays) -> None:
        """`description` is a DESCRIPTION. Raises ValueError or LookupError if the parts do not fit together."""

    @staticmethod
    @abstractmethod
    def shrunk(frame: Frame) -> Frame:
        """A prepared frame without the detail that the learner cannot use. It is taught and judged at this size."""

    @abstractmethod
    def judge(self, frame: Frame) -> Judgement:
        """`frame` must be aligned, cropped and upright. This blocks, and several threads may call it at once."""


def stored(part: object, dtypes: Mapping[str, str], prefix: str = "") -> dict[str, NDArray[Any]]:
    """The named arrays of `part`, as a file holds them."""
    return {prefix + name: getattr(part, name).astype(dtype) for name, dtype in dtypes.items()}


def check_parts(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("its parts do not fit together")
