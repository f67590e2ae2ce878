"""Picture files and compressed frames as RGB pixels. The bytes say what they are, not a name or a format."""

import io
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from insightsee_ros.cameras.layouts import to_8_bits
from insightsee_ros.core.frame import Frame, Header, Pixels
from insightsee_ros.core.status import Failure, Status

MAX_PIXELS = 80_000_000
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "PPM")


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
    try:
        picture = Image.open(io.BytesIO(data), formats=_FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        return _rgb(ImageOps.exif_transpose(picture))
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
    return np.asarray(picture.convert("RGB"))
