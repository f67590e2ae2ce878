"""Keeps the features of pictures on disk, so that teaching again runs the feature extractor only on new ones."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.answerers.taught.learned import Floats
from insightsee_ros.answerers.taught.unusual.patches import Patches, patches_of
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import Frame, Pixels
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.networks.dinov2 import EXTRACTOR_ID, GRID, PATCH, WIDTH
from insightsee_ros.teaching.examples import digest_of_pixels

_STORED_AS = "<f2"
_LENGTHS = 0.5, 3.5  # of any intact vector


class FeatureCache:
    """A picture is known by its pixels, so a renamed file is not encoded again, and a changed region is."""

    def __init__(self) -> None:
        self._extractor = DINOV2.get()  # first, because it says what to install if huggingface_hub is missing
        from huggingface_hub import cached_assets_path

        self._folder = cached_assets_path(
            "insightsee", "features", hashlib.sha256(EXTRACTOR_ID.encode()).hexdigest()[:8]
        )
        self.encoded = 0
        """How many pictures were not in the cache."""

    def features(self, pictures: Sequence[Pixels], description: str) -> Floats:
        features = np.empty((len(pictures), GRID * GRID, WIDTH), np.float32)
        for index, pixels in enumerate(with_progress(pictures, description)):
            features[index] = self._of(pixels, self._extractor.features, (GRID * GRID, WIDTH))
        return features

    def patches(self, frames: Sequence[Frame], description: str) -> list[Patches]:
        """The frames must be `fitted` to a grid."""
        return [
            patches_of(frame, self._of(frame.pixels, self._extractor.patch_features, (*grid, WIDTH), f"-{grid[0]}"))
            for frame in with_progress(frames, description)
            for grid in [(frame.height // PATCH, frame.width // PATCH)]
        ]

    def _of(
        self, pixels: Pixels, encode: Callable[[Pixels], NDArray[Any]], shape: tuple[int, ...], suffix: str = ""
    ) -> NDArray[np.float16]:
        file = self._folder / (digest_of_pixels(pixels) + suffix)
        with suppress(OSError, ValueError):  # the file is missing, or was cut off
            stored = np.fromfile(file, _STORED_AS).reshape(shape)
            lengths = np.linalg.norm(stored.astype(np.float32), axis=-1)
            if _LENGTHS[0] < lengths.min() and lengths.max() < _LENGTHS[1]:
                return stored
        self.encoded += 1
        features = encode(pixels).astype(_STORED_AS)
        with suppress(OSError):  # a full or read-only cache only costs time
            features.tofile(file)
        return features
