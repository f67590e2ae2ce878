"""A request, as the caller put it."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike

from insightsee_ros.core.frame import Encoded, Frame, Roi

Picture = Frame | Encoded | str | PathLike[str]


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
    images: Sequence[Picture] = ()
    """Several, after `image`. The agents are told each one's frame_id or file name."""
    cameras: Sequence[str] = ()
    same_frames_as: str = ""
    rois: Sequence[Roi] = ()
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

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return tuple(self.images) if self.image is None else (self.image, *self.images)
