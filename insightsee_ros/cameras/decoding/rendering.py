"""Renders 16-bit, depth and thermal samples as 8-bit RGB pixels that a model can look at."""

from functools import cache
from typing import Any, cast

import cv2
import numpy as np
from numpy.typing import NDArray

from insightsee_ros.core import Content, Frame, Pixels

# Saved pictures store these names, so the meaning of a name must never change.
RENDERINGS = {
    "depth": (
        "This is a depth image, whose colours are distances: yellow is 0.2 m or nearer, orange 0.6 m, pink 2 m, "
        "purple 6 m, dark blue 20 m or further, and black is no reading."
    ),
    "thermal": "This is a thermal image: brighter is warmer than the rest of the scene, and darker is colder.",
    "camera's depth": "This is a depth image: its shades stand for distance, not for real colours.",
    "camera's thermal": "This is a thermal image: its shades stand for temperature, not for real colours.",
}

_NEAREST_MM, _FURTHEST_MM = 200, 20_000
# The smallest range that is stretched to full contrast. Otherwise a scene of one temperature would show only noise.
_MIN_SPAN_COUNTS, _MIN_SPAN_DEGREES = 256, 4.0
_CLIPPED = 0xFFC0  # the highest 10-bit value, when it is stored in the upper bits
_GLINT_SHARE, _EMPTY_COUNTS = 0.005, 16
_GLARE_BITS = 4  # a scene that loses this many bits to a bright spot looks black
_MAX_GLOW_SHARE = 0.2


def rendered(plane: NDArray[Any], content: Content) -> Frame:
    """Render one channel of uint8, uint16 or floats, which must be in native byte order."""
    floats = plane.dtype.kind == "f"
    if plane.dtype == np.uint8:
        return captioned(_grey(plane), content)
    if content == "depth":
        millimetres = _millimetres(plane) if floats else plane
        return Frame(_depth_colours().take(millimetres, axis=0), rendering=RENDERINGS["depth"])
    if content == "thermal":
        shades = _stretched(plane, min_span=_MIN_SPAN_DEGREES if floats else _MIN_SPAN_COUNTS)
        return Frame(_grey(shades), rendering=RENDERINGS["thermal"])
    return Frame(_grey(_stretched(plane, min_span=1e-6) if floats else to_8_bits(plane)))


def name_of_rendering(frame: Frame) -> str:
    """Its key in RENDERINGS. It is empty for a photograph."""
    return next((name for name, sentence in RENDERINGS.items() if sentence == frame.rendering), "")


def captioned(pixels: Pixels, content: Content) -> Frame:
    """A Frame of pixels that need no rendering. Depth or heat that the camera itself rendered gets a caption."""
    return Frame(pixels, rendering=RENDERINGS.get(f"camera's {content}", ""))


def to_8_bits(samples: NDArray[Any]) -> Pixels:
    """Scale by the bits in use. Many cameras use only 10, 12 or 14 of the 16 bits, and would otherwise look black."""
    bits = bits_to_hold(_brightest_of_the_scene(samples))
    # This is a right shift, but several times faster than numpy's. The offset makes OpenCV round down.
    return cast(Pixels, cv2.convertScaleAbs(samples, alpha=2.0 ** (8 - bits), beta=2**-9 - 0.5))


def bits_to_hold(value: int) -> int:
    return next(bits for bits in (10, 12, 14, 16) if value < 2**bits)


def _brightest_of_the_scene(samples: NDArray[Any]) -> int:
    """Clipped pixels and small glints do not count, or one reflector would turn an infrared picture black."""
    step = max(1, min(samples.shape[:2]) // 128) | 1  # odd, to meet every colour of a Bayer mosaic
    some = samples[::step, ::step]
    unclipped = np.sort(some[some < _CLIPPED], kind="stable")
    scene = int(unclipped[int(len(unclipped) * (1 - _GLINT_SHARE))]) if unclipped.size else 0
    if scene <= _EMPTY_COUNTS:
        return int(samples.max())  # on an empty background, the spots are the scene
    return _brightest_beside_glare(np.atleast_3d(some).max(axis=2), 2 ** (bits_to_hold(scene) - _GLARE_BITS)) or scene


def _brightest_beside_glare(plane: NDArray[Any], dark: int) -> int:
    """The scene's brightest value, if it is under `dark` apart from flat-topped spots and their glow. Otherwise 0.

    Cameras clip at many different values, so the top is taken from the frame itself.
    """
    if dark < 2**10 or np.mean(plane < dark) < 0.5:
        return 0
    is_spot = plane >= 0.95 * np.quantile(plane, 0.999)
    if is_spot.all() or np.mean(plane[~is_spot] >= dark) > _MAX_GLOW_SHARE:
        return 0
    distances = cv2.distanceTransform((~is_spot).astype(np.uint8), cv2.DIST_L2, 3)
    reach = min(1.5 * np.sqrt(is_spot.sum()), np.median(distances[~is_spot]))  # a larger spot glows further
    scene = int(np.quantile(plane[distances >= reach], 1 - _GLINT_SHARE))
    return scene if _EMPTY_COUNTS < scene < dark else 0


def _grey(shades: Pixels) -> Pixels:
    return cast(Pixels, cv2.cvtColor(shades, cv2.COLOR_GRAY2RGB))


def _millimetres(metres: NDArray[Any]) -> NDArray[Any]:
    """In the result, zero means no reading. In ROS, -inf means too near to measure, and +inf means too far."""
    with np.errstate(invalid="ignore"):
        valid = (metres > 0) | np.isneginf(metres)
        return np.where(valid, metres.clip(0.001, 65) * 1000 + 0.5, 0).astype(np.uint16)


@cache
def _depth_colours() -> Pixels:
    """A lookup table from millimetres to RGB. The scale is fixed, so a still object always has the same colour."""
    distances = np.arange(2**16).clip(_NEAREST_MM, _FURTHEST_MM)
    nearness = np.log(_FURTHEST_MM / distances) / np.log(_FURTHEST_MM / _NEAREST_MM)
    bgr = cv2.applyColorMap((255 * nearness).round().astype(np.uint8)[:, None], cv2.COLORMAP_PLASMA)
    bgr[0] = 0
    return np.ascontiguousarray(bgr[:, 0, ::-1], np.uint8)


def _stretched(plane: NDArray[Any], *, min_span: float) -> Pixels:
    """Stretch to the frame's own range, because the unit is unknown. Percentiles ignore noise and dead pixels."""
    finite = np.isfinite(plane)
    values = plane[finite].clip(-1e30, 1e30) if plane.dtype.kind == "f" else plane
    if not values.size or values.min() == values.max():
        return np.zeros(plane.shape, np.uint8)  # a dead sensor: black, so that the blank frame check catches it
    low, high = map(float, np.percentile(values, (1, 99)))
    with np.errstate(over="ignore", invalid="ignore"):
        shades = (plane - np.float32((low + high) / 2)) * np.float32(255 / max(high - low, min_span)) + 128
        return np.where(finite, shades.clip(0, 255), 0).astype(np.uint8)
