"""The bytes of a `sensor_msgs/Image` as RGB pixels."""

from typing import Any, NamedTuple, Protocol, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.core.frame import Frame, Pixels
from insightsee_ros.core.status import Failure, Status


class RawImage(Protocol):
    """The fields of `sensor_msgs/Image` that hold the picture."""

    width: int
    height: int
    encoding: str
    is_bigendian: int
    step: int
    data: Any


class Layout(NamedTuple):
    channels: int
    bytes_per_channel: int
    to_rgb: int | None

    def row_bytes(self, width: int) -> int:
        return width * self.channels * self.bytes_per_channel


_CHANNEL_ORDERS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
}
LAYOUTS = {
    f"{order}{bits}": Layout(channels, bits // 8, to_rgb)
    for bits in (8, 16)
    for order, (channels, to_rgb) in _CHANNEL_ORDERS.items()
} | {
    "8UC1": Layout(1, 1, cv2.COLOR_GRAY2RGB),
    "8UC3": Layout(3, 1, cv2.COLOR_BGR2RGB),  # OpenCV's own order
    "uyvy": Layout(2, 1, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422": Layout(2, 1, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": Layout(2, 1, cv2.COLOR_YUV2RGB_YUY2),
    "yuv422_yuy2": Layout(2, 1, cv2.COLOR_YUV2RGB_YUY2),
}


def checked_layout(image: RawImage) -> Layout:
    """Raises a `bad_frame` Failure unless the message's numbers describe its data."""
    if image.encoding not in LAYOUTS:
        raise Failure(
            Status.BAD_FRAME,
            f"the encoding {image.encoding!r} is not supported. Publish one of: {', '.join(LAYOUTS)}.",
        )
    layout, size = LAYOUTS[image.encoding], f"{image.width}x{image.height} {image.encoding}"
    if not image.width or not image.height:
        problem = "has no pixels"
    elif image.step < layout.row_bytes(image.width):
        problem = f"needs a step of {layout.row_bytes(image.width)} bytes, but has {image.step}"
    elif len(image.data) != image.step * image.height:
        problem = f"with step {image.step} needs {image.step * image.height} bytes, but has {len(image.data)}"
    elif layout.channels == 2 and image.width % 2:
        problem = "needs an even width"
    else:
        return layout
    raise Failure(Status.BAD_FRAME, f"a {size} frame {problem}. Check the driver that publishes it.")


def decode_raw(image: RawImage) -> Frame:
    layout = checked_layout(image)
    samples: NDArray[Any] = np.ndarray(
        shape=(image.height, image.width, layout.channels),
        dtype=f"{'>' if image.is_bigendian else '<'}u{layout.bytes_per_channel}",
        buffer=image.data,
        strides=(image.step, layout.row_bytes(1), layout.bytes_per_channel),
    )
    if layout.bytes_per_channel == 2:
        samples = to_8_bits(samples)
    return Frame(samples if layout.to_rgb is None else cast(Pixels, cv2.cvtColor(samples, layout.to_rgb)))


def to_8_bits(samples: NDArray[Any]) -> Pixels:
    """Many cameras put 10 or 12 bits in a 16-bit sample, and would look black at full scale."""
    brightest = int(samples.max())
    bits = 10 if brightest < 2**10 else 12 if brightest < 2**12 else 16
    return cast(Pixels, (samples >> (bits - 8)).astype(np.uint8))
