"""Changed copies of a normal picture: some that must pass, and some that should not."""

from dataclasses import replace
from typing import Any, cast

import cv2
import numpy as np

from insightsee_ros.core import Frame, Pixels

OBJECT_SHARE = 0.01
"""The share of the picture that a drawn object covers."""


def retaken(frame: Frame, random: np.random.Generator) -> Frame:
    """The same scene a little later. The camera has trembled, and the light, focus, noise and compression differ."""
    size = frame.width, frame.height
    motion = cv2.getRotationMatrix2D((frame.width / 2, frame.height / 2), random.uniform(-0.5, 0.5), 1)
    motion[:, 2] = motion[:, 2] + random.uniform(-1, 1, 2) * max(2, 0.015 * min(size))
    moved = cv2.warpAffine(frame.pixels, motion, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    picture = cv2.GaussianBlur(moved.astype(np.float32), (0, 0), random.uniform(0.1, 0.7))
    shade = cv2.resize(random.uniform(0.9, 1.1, (2, 3)), size)[..., None]
    exposure = 2 ** random.uniform(-0.55, 0.4) * random.uniform(0.96, 1.04, 3)
    exposed = 255 * (picture / 255) ** random.uniform(0.9, 1.1) * shade * exposure
    noisy = (exposed + random.normal(0, random.uniform(0, 5), picture.shape)).clip(0, 255).round().astype(np.uint8)
    jpeg = cv2.imencode(".jpg", noisy[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(70, 100))])[1]
    return replace(frame, pixels=cast(Any, cv2.imdecode(jpeg, cv2.IMREAD_COLOR))[..., ::-1])


def with_an_object(frame: Frame, random: np.random.Generator) -> Frame:
    """A shaded box, grey or coloured, somewhere in the middle of the picture."""
    side, stretch = (OBJECT_SHARE * frame.width * frame.height) ** 0.5, 2 ** random.uniform(-0.5, 0.5)
    half = np.array([side * stretch, side / stretch]) / 2
    centre = random.uniform(0.2, 0.8, 2) * (frame.width, frame.height)
    colour = random.uniform(40, 215) + random.uniform(-1, 1, 3) * random.choice([0, 80])
    pixels: Pixels = frame.pixels.copy()
    for shade, top in ((1.2, 1.0), (0.9, 0.5)):
        first, second = (tuple(map(round, own)) for own in (centre - half * (1, top), centre + half))
        cv2.rectangle(pixels, first, second, (shade * colour).clip(0, 255).tolist(), cv2.FILLED)
    return replace(frame, pixels=pixels)
