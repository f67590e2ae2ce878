"""A request, as the caller put it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike

from insightsee_ros.core.frame import Frame

Picture = Frame | str | PathLike[str]


@dataclass(frozen=True)
class Question:
    """The fields mean what they do in AskOptions.msg. None stands for the Engine's setting.

    A Question is not checked until it is asked: a bad one ends as `Status.BAD_REQUEST`.
    """

    text: str
    choices: Sequence[str] = ()
    _: KW_ONLY
    image: Picture | None = None
    """A Frame or a picture file, in place of the camera."""
    kind: str = "auto"
    expect: str | bool | int = ""
    context: str = ""
    request_id: str = ""
    strategy: str | None = None
    timeout: float | None = None
    min_confidence: float | None = None
    temperature: float | None = None
    seed: int | None = None
    max_frame_age: float | None = None
    not_before_ns: int = 0
    settle: float | None = None
