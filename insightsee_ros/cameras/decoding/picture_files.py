"""Reads picture files into upright samples, and writes PNG. The codec is detected from the bytes, not from a name."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, PngImagePlugin, TiffImagePlugin, UnidentifiedImageError, features

from insightsee_ros.cameras.decoding.alpha import flattened
from insightsee_ros.cameras.decoding.deep_colour import decode_deep_colour, has_deep_colour
from insightsee_ros.cameras.decoding.limits import check_size, too_large
from insightsee_ros.cameras.decoding.rendering import RENDERINGS, name_of_rendering
from insightsee_ros.cameras.decoding.video import refuse_video
from insightsee_ros.cameras.transforms import red_and_blue_swapped
from insightsee_ros.cameras.visible import visible_as_comment
from insightsee_ros.core import Failure, Frame, Status

PNG_MAGIC = b"\x89PNG\r\n\x1a\n"
_FORMATS = (
    "JPEG",
    "PNG",
    "WEBP",
    "BMP",
    "TIFF",
    "GIF",
    "PPM",
    *["AVIF"] * ("avif" in features.get_supported_modules()),
)
_END_MARKERS = {"JPEG": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_RENDERING_KEY = "insightsee:rendering"


class Decoded(NamedTuple):
    samples: NDArray[Any]
    """RGB of uint8, or one plane of uint8, uint16 or floats."""
    codec: str
    rendering: str
    comment: object


def decode_file(data: bytes, label: str = "", *, ignore_alpha: bool = False) -> Decoded:
    """`label` is the message's format. It is used only in the error message for bytes that are not a picture."""
    with opened(data, label) as picture:
        rendering = RENDERINGS.get(picture.info.get(_RENDERING_KEY, ""), "")
        if has_deep_colour(picture, data):
            samples = decode_deep_colour(picture, data)
        else:
            fast = _by_opencv(data) if _suits_opencv(picture, data) else None
            samples = _by_pillow(picture) if fast is None else fast
        if samples.shape[2:] == (4,):
            samples = np.ascontiguousarray(samples[..., :3]) if ignore_alpha else flattened(samples)
        return Decoded(samples, picture.format or "", rendering, picture.info.get("comment"))


def grey_encoding(data: bytes) -> str:
    """The ROS encoding of a grey picture file, or "" for any other file."""
    try:
        with opened(data) as picture:
            return {"L": "mono8", "I": "mono16", "F": "32FC1"}.get(picture.mode[0], "")
    except Failure:
        return ""  # decoding reports it


def as_png(frame: Frame) -> bytes:
    """Lossless, with the rendering in the metadata. Only its name is stored, so a file cannot inject prompt text."""
    metadata = PngImagePlugin.PngInfo()
    if name := name_of_rendering(frame):
        metadata.add_text(_RENDERING_KEY, name)
    if comment := visible_as_comment(frame):
        metadata.add_text("comment", comment)
    Image.fromarray(frame.pixels).save(file := io.BytesIO(), "PNG", compress_level=1, pnginfo=metadata)
    return file.getvalue()


@contextmanager
def opened(data: bytes, label: str = "") -> Iterator[Image.Image]:
    """Open a picture, reading only its header. Any exception becomes a Failure, because Pillow raises many types."""
    try:
        picture = Image.open(io.BytesIO(data), formats=_FORMATS)
        check_size(*picture.size)
        yield picture
    except Failure:
        raise
    except Image.DecompressionBombError as error:
        raise too_large("the picture") from error
    except UnidentifiedImageError as error:
        _refuse_heif(data)
        refuse_video(label, data)
        called = f" of format {label[:60]!r}" if label else ""
        message = f"these {len(data)} bytes{called} are not a picture that can be read. "
        message += f"Use one of these formats, with colours of 8 or 16 bits: {', '.join(_FORMATS)}."
        raise Failure(Status.BAD_FRAME, message) from error
    except Exception as error:
        cause = str(error).strip() or type(error).__name__
        raise Failure(Status.BAD_FRAME, f"the picture is damaged ({cause}). Check what wrote it.") from error


def _refuse_heif(data: bytes) -> None:
    """HEIC and AVIF files name their format in a first box, which is called ftyp."""
    brands = data[8 : min(int.from_bytes(data[:4], "big"), 64)] if data[4:8] == b"ftyp" else b""
    if re.search(b"avi[fs]", brands):
        cause = "is damaged" if "AVIF" in _FORMATS else "needs Pillow 11.3 or later"
        raise Failure(Status.BAD_FRAME, f"this AVIF picture {cause}. Save it as JPEG or PNG.")
    if re.search(b"hei[cxms]|m[is]f1", brands):
        cure = "Convert it to JPEG or PNG, for example with `heif-convert IMG.HEIC IMG.jpg`."
        raise Failure(Status.BAD_FRAME, f"this is a HEIC picture, as phones save them, which cannot be read. {cure}")


def _suits_opencv(picture: Image.Image, data: bytes) -> bool:
    """True for a complete file as cameras write it. OpenCV is much faster, but fills a truncated JPEG with grey."""
    return (
        picture.format in _END_MARKERS
        and data.endswith(_END_MARKERS[picture.format])
        and picture.mode in ("RGB", "L", "I", "I;16")
        and "transparency" not in picture.info
        and _is_upright(picture, data)
    )


def _is_upright(picture: Image.Image, data: bytes) -> bool:
    if picture.format == "PNG":  # Pillow would decode the whole PNG to look for EXIF data
        in_text = any("exif" in key or "xmp" in key for key in map(str, picture.info))
        return not in_text and not re.search(b"eXIf(?:MM|II|Ex)", data)
    return bool(picture.getexif().get(ExifTags.Base.Orientation, 1) == 1)


def _by_opencv(data: bytes) -> NDArray[Any] | None:
    samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    return samples if samples is None or samples.ndim == 2 else red_and_blue_swapped(samples)


def _by_pillow(picture: Image.Image) -> NDArray[Any]:
    picture.load()  # load explicitly, because older numpy versions hide errors that are raised during conversion
    if isinstance(picture, TiffImagePlugin.TiffImageFile) and picture.mode[0] in "IF":
        _refuse_unusual_grey(picture)
    ImageOps.exif_transpose(picture, in_place=True)
    if picture.mode == "F":
        return np.asarray(picture)
    if picture.mode.startswith("I"):
        return np.asarray(picture).clip(0, 65535).astype(np.uint16)
    if "A" in picture.mode or "transparency" in picture.info:
        return np.asarray(picture.convert("RGBA"))
    return np.asarray(picture if picture.mode in ("RGB", "L") else picture.convert("RGB"))


def _refuse_unusual_grey(tiff: TiffImagePlugin.TiffImageFile) -> None:
    """Above 8 bits, Pillow does not invert min-is-white samples, and it reads unsigned 32-bit samples as signed."""
    samples = np.asarray(tiff)
    is_unsigned = 1 in tiff.tag_v2.get(TiffImagePlugin.SAMPLEFORMAT, (1,))
    if tiff.tag_v2.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 0:
        problem = "is min-is-white with more than 8 bits"
    elif tiff.mode == "I" and (samples.max() > 65535 or (is_unsigned and samples.min() < 0)):
        problem = "has 32-bit integers above 65535"
    else:
        return
    message = f"this grey TIFF {problem}, which is not supported. Save it as a PNG of 8 or 16 bits."
    raise Failure(Status.BAD_FRAME, message)
