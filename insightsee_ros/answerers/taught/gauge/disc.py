"""The disc is a small square picture of a gauge as if seen from the front, with the needle's pivot in its middle.

Angles are in degrees, clockwise from the right. Radii are shares of the disc's radius.
"""

from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]

SIDE = 128
MIDDLE = (SIDE - 1) / 2
TIP = 0.82
"""The radius at which the needle ends. The marks of the scale are mostly within the disc too."""
Y, X = ((np.mgrid[:SIDE, :SIDE] - MIDDLE) / MIDDLE).astype(np.float32)
RADII = np.hypot(X, Y)
INSIDE = RADII <= 1


def disc_of(pixels: Floats, placement: Floats) -> Floats:
    """`placement` is a 2 x 3 matrix. It takes (X, Y, 1) of the disc to shares of the picture's width and height."""
    to_picture = np.array(pixels.shape[1::-1])[:, None] * placement
    to_picture = to_picture @ [[1 / MIDDLE, 0, -1], [0, 1 / MIDDLE, -1], [0, 0, 1]] - [0, 0, 0.5]
    if (step := np.linalg.norm(to_picture[:, :2], 2)) > 1.3:  # a thin needle must not fall between the samples
        pixels = blurred(pixels, 0.4 * float(step))
    return warped(pixels.astype(np.float32), to_picture)


def warped(image: Floats, to_image: Floats) -> Floats:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, (SIDE, SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def turned(disc: Floats, angle: float) -> Floats:
    return warped(disc, cv2.getRotationMatrix2D((MIDDLE, MIDDLE), float(angle), 1))


def blurred(image: Floats, sigma: float) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def magnitude(colours: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("...c,...c->...", colours, colours) / 3))


def circles(radii: Floats, angles: int) -> Floats:
    """Points on circles round the origin, as 2 x radii x angles."""
    turn = np.linspace(0, 2 * np.pi, angles, endpoint=False)
    return np.array([np.outer(radii, np.cos(turn)), np.outer(radii, np.sin(turn))])


def sampled(image: Floats, points: Floats) -> Floats:
    x, y = points.astype(np.float32)
    return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def wrapped(angles: Any) -> Any:
    """The same directions, from -180 to 180."""
    return (angles + 180) % 360 - 180
