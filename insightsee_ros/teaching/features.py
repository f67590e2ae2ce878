"""Keeps the features of pictures on disk, so that teaching again runs the feature extractor only on new ones."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.answerers.taught.classifier.head import Floats
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import Pixels
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.networks.dinov2 import EXTRACTOR_ID, GRID, WIDTH
from insightsee_ros.teaching.examples import digest_of_pixels

_SHAPE, _STORED_AS = (GRID * GRID, WIDTH), "<f2"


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
        features = np.empty((len(pictures), *_SHAPE), np.float32)
        for index, pixels in enumerate(with_progress(pictures, description)):
            features[index] = self._of(pixels)
        return features

    def _of(self, pixels: Pixels) -> NDArray[np.float16]:
        file = self._folder / digest_of_pixels(pixels)
        with suppress(OSError, ValueError):  # the file is missing, or was cut off
            stored = np.fromfile(file, _STORED_AS).reshape(_SHAPE)
            if np.allclose(np.linalg.norm(stored.astype(np.float32), axis=1), 1, atol=0.01):
                return stored
        self.encoded += 1
        features = self._extractor.features(pixels).astype(_STORED_AS)
        with suppress(OSError):  # a full or read-only cache only costs time
            features.tofile(file)
        return features
