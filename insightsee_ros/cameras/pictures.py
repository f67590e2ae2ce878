"""Decodes picture files and compressed images into Frames."""

import re
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags

from insightsee_ros.cameras.decoding.compressed_depth import decode_depth, is_compressed_depth
from insightsee_ros.cameras.decoding.layouts import Layout, decode_raw, layout_of, to_rgb
from insightsee_ros.cameras.decoding.limits import MAX_FILE_BYTES
from insightsee_ros.cameras.decoding.picture_files import Decoded, decode_file, opened
from insightsee_ros.cameras.decoding.rendering import captioned, rendered
from insightsee_ros.cameras.decoding.zstd import unpacked, zstd_image
from insightsee_ros.cameras.visible import visible_from_comment
from insightsee_ros.core import Content, Encoded, Failure, Frame, Header, Picture, Status, user_path

PICTURE_SUFFIX = re.compile(r"(?i)\.(?:jpe?g|jpe|jfif|png|webp|avif|bmp|tiff?|gif|p[bgnp]m)")


def as_frame(picture: Picture, content: Content = "auto") -> Frame:
    """`content` is the setting of the camera that took the picture. What the picture says of itself wins."""
    if isinstance(picture, Encoded):
        picture = replace(picture, content=content) if picture.content == "auto" else picture
        return replace(_decode(picture), header=picture.header)
    if not isinstance(picture, Frame):
        return read_picture(picture, content)
    needs_caption = content != "auto" and not picture.rendering
    return replace(picture, rendering=captioned(picture.pixels, content).rendering) if needs_caption else picture


def read_picture(path: str | PathLike[str], content: Content = "auto") -> Frame:
    """Raises a `bad_frame` Failure that names the file."""
    file = user_path(path)
    try:
        if (size := file.stat().st_size) > MAX_FILE_BYTES:
            raise Failure(Status.BAD_FRAME, f"it has {size:,} bytes. Give a picture of at most {MAX_FILE_BYTES:,}.")
        return as_frame(Encoded(file.read_bytes(), Header(frame_id=file.name)), content)
    except OSError as error:
        raise Failure(Status.BAD_FRAME, f"{path}: {error.strerror}. Give the path of a picture.") from error
    except Failure as failure:
        raise Failure(Status.BAD_FRAME, f"{path}: {failure}") from failure


def check_picture(data: bytes) -> None:
    """Raise a `bad_frame` Failure if `data` is not a picture. This is fast, because only the header is read."""
    with opened(data):
        pass


def picture_size(data: bytes) -> tuple[int, int]:
    """The width and the height of a picture file, once it is upright."""
    with opened(data) as picture:
        width, height = picture.size
        # Pillow gives the size of a TIFF upright already.
        is_on_its_side = picture.format != "TIFF" and picture.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (height, width) if is_on_its_side else (width, height)


def _decode(picture: Encoded) -> Frame:
    """`picture.format` names the encoding before compression. It is trusted only if the decoded samples match it."""
    content, layout = picture.content, layout_of(picture.format)
    if image := zstd_image(picture.data):
        return decode_raw(unpacked(image), content)
    if is_compressed_depth(picture):
        return rendered(decode_depth(picture), "depth" if content == "auto" else content)
    is_from_a_camera = bool(layout and layout.channels == 4)  # its alpha is ignored, as in a raw image
    decoded = decode_file(picture.data, picture.format, ignore_alpha=is_from_a_camera)
    frame = _from_samples(picture, layout, decoded)
    return replace(frame, visible=visible_from_comment(decoded.comment, frame.width, frame.height))


def _from_samples(picture: Encoded, layout: Layout | None, decoded: Decoded) -> Frame:
    (samples, codec, rendering, _), content = decoded, picture.content
    if layout:
        _refuse_lost_measurements(picture, layout, samples, codec)
    if rendering and samples.ndim == 3:
        return Frame(samples, rendering=rendering)
    if samples.ndim == 3:
        # image_transport writes the channels of a TIFF as if they were BGR, even when they are RGB.
        swapped = codec == "TIFF" and picture.format.startswith("rgb") and "; tiff compressed" in picture.format
        return captioned(np.ascontiguousarray(samples[..., ::-1]) if swapped else samples, content)
    # image_transport keeps a Bayer mosaic unchanged, unless the format says that it was converted to mono.
    can_be_mosaic = "mono" not in picture.format and samples.dtype.kind == "u" and min(samples.shape) > 2
    if layout and layout.is_bayer and can_be_mosaic:
        return captioned(to_rgb(samples, layout), content)
    if content == "auto" and layout and samples.dtype != np.uint8:
        content = layout.content
    return rendered(samples, content)


def _refuse_lost_measurements(picture: Encoded, layout: Layout, samples: NDArray[Any], codec: str) -> None:
    """Depth or heat that a transport has cut to 8 bits has lost its unit and most of its values."""
    content = layout.content if picture.content == "auto" else picture.content
    was_cut = layout.is_grey and layout.sample != "u1" and samples.dtype == np.uint8
    if was_cut and content != "light" and (samples.ndim == 2 or (samples == samples[..., :1]).all()):
        raise Failure(
            Status.BAD_FRAME,
            f"this {content} image ({picture.format[:60].strip()}) came as an 8-bit {codec}, which has lost the "
            "measurements. Use the raw, compressedDepth or zstd topic, or set the publisher's format to png. "
            "If the camera measures light, set content to light.",
        )
