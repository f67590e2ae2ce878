"""Picture files and compressed frames as RGB pixels. The bytes say what they are, not a name or a format."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import cast

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from insightsee_ros.cameras.layouts import to_8_bits
from insightsee_ros.core.frame import Encoded, Frame, Header, Pixels
from insightsee_ros.core.question import Picture
from insightsee_ros.core.status import Failure, Status

MAX_PIXELS = 80_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM")


def as_frame(picture: Picture) -> Frame:
    if isinstance(picture, Encoded):
        return Frame(decode_picture(picture.data), picture.header)
    return picture if isinstance(picture, Frame) else read_picture(picture)


def read_picture(path: str | PathLike[str]) -> Frame:
    """Raises a `bad_frame` Failure that names the file."""
    file = Path(path).expanduser()
    try:
        return Frame(decode_picture(file.read_bytes()), Header(frame_id=file.name))
    except OSError as error:
        raise Failure(Status.BAD_FRAME, f"{path}: {error.strerror}. Give the path of a picture.") from error
    except Failure as failure:
        raise Failure(Status.BAD_FRAME, f"{path}: {failure}") from failure


def decode_picture(data: bytes) -> Pixels:
    with _opened(data) as picture:
        # OpenCV takes a third of Pillow's time for a camera's JPEG, but would fill a cut one with grey.
        is_whole_jpeg = (picture.format, picture.mode) == ("JPEG", "RGB") and data.endswith(b"\xff\xd9")
        if is_whole_jpeg and (bgr := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)) is not None:
            return cast(Pixels, cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, dst=bgr))
        ImageOps.exif_transpose(picture, in_place=True)
        return _rgb(picture)


def check_picture(data: bytes) -> None:
    """By its header alone, which is quick."""
    with _opened(data):
        pass


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        picture = Image.open(io.BytesIO(data), formats=_FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield picture
    except Image.DecompressionBombError as error:
        raise Failure(Status.BAD_FRAME, f"the picture has over {MAX_PIXELS:,} pixels. Shrink it.") from error
    except UnidentifiedImageError as error:
        message = f"these {len(data)} bytes are not a picture. Use one of: {', '.join(_FORMATS)}."
        raise Failure(Status.BAD_FRAME, message) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise Failure(Status.BAD_FRAME, f"the picture is damaged ({error}). Check what wrote it.") from error


def _rgb(picture: Image.Image) -> Pixels:
    if picture.mode.startswith("I"):  # 16-bit grey, which Pillow would clip to white
        picture = Image.fromarray(to_8_bits(np.asarray(picture).clip(0, 65535)))
    elif "A" in picture.mode or "transparency" in picture.info:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
