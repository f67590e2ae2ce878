"""A decoded picture, and where and when it was taken."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:  # `insightsee --help` imports this module, and must not wait for numpy
    import numpy as np

    Pixels: TypeAlias = np.typing.NDArray[np.uint8]
    Mask: TypeAlias = np.typing.NDArray[np.bool_]
else:
    Pixels = Mask = Any  # pydantic 2.7 evaluates a Frame's annotations, so they cannot be strings that name numpy

Content = Literal["auto", "light", "depth", "thermal"]
"""What a camera measures. `auto` goes by the encoding: 16UC1 and floats are depth, and the rest is light."""

SECOND = 1_000_000_000  # in nanoseconds


@dataclass(frozen=True)
class Time:
    """A ROS time. Zero means unset."""

    sec: int = 0
    nanosec: int = 0

    @classmethod
    def from_ns(cls, nanoseconds: int) -> "Time":
        return cls(*divmod(nanoseconds, SECOND))

    @property
    def ns(self) -> int:
        return self.sec * SECOND + self.nanosec


@dataclass(frozen=True)
class Header:
    stamp: Time = Time()
    frame_id: str = ""


@dataclass(frozen=True)
class Roi:
    """A rectangle in a picture's own pixels. All zero is the whole picture."""

    x_offset: int = 0
    y_offset: int = 0
    width: int = 0
    height: int = 0

    def __post_init__(self) -> None:
        sides = {name: float(value) for name, value in vars(self).items()}  # a detector may give numpy numbers
        numbers = list(sides.values())
        if not all(map(math.isfinite, numbers)) or (max(numbers) <= 1 and not all(map(float.is_integer, numbers))):
            raise ValueError(f"A Roi is in pixels, not {numbers}. Multiply shares of the picture by its size.")
        for name, value in sides.items():
            object.__setattr__(self, name, round(value))


@dataclass(frozen=True)
class Encoded:
    """The bytes of a picture file or of a CompressedImage, not yet decoded."""

    data: bytes
    header: Header = Header()
    format: str = ""
    """The `format` of a CompressedImage. Only this tells depth or a Bayer mosaic from an ordinary grey picture."""
    content: Content = "auto"


@dataclass(frozen=True, eq=False)
class Frame:
    """`pixels` is height x width x 3, uint8, in RGB order. Pass an OpenCV picture as `bgr[..., ::-1]`."""

    pixels: Pixels
    header: Header = Header()
    rendering: str = ""
    """A sentence that tells the agents what the shades mean, for a picture that is not a photograph, such as depth."""
    prepared: bool = False
    """Whether the picture is cropped and upright already, so that no camera's region or rotation applies to it."""
    visible: Mask | None = None
    """Which pixels the camera saw, as height x width booleans. None means all of them.

    A frame that is aligned to a station lacks what was out of view. Those pixels are only filled in.
    """

    def __post_init__(self) -> None:
        shape: tuple[int, ...] = getattr(self.pixels, "shape", ())
        dtype = getattr(self.pixels, "dtype", type(self.pixels).__name__)
        if dtype != "uint8" or len(shape) != 3 or shape[2] != 3 or 0 in shape:
            raise ValueError(f"A Frame needs RGB uint8 pixels of shape (height, width, 3), not {dtype} {shape}.")
        if self.visible is not None and getattr(self.visible, "shape", None) != shape[:2]:
            raise ValueError(f"A Frame's `visible` must be None, or booleans of shape {shape[:2]}.")

    @property
    def width(self) -> int:
        return int(self.pixels.shape[1])

    @property
    def height(self) -> int:
        return int(self.pixels.shape[0])


@dataclass(frozen=True)
class PromptImage:
    """A picture in the form in which a model is sent it."""

    data_url: str
    caption: str = ""
