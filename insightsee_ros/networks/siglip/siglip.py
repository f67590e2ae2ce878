"""The network: SigLIP 2 B/16, by Google DeepMind, under the Apache-2.0 licence."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from insightsee_ros.core import Failure, Frame, Pixels, Status
from insightsee_ros.networks.runtime import network_folder, open_network
from insightsee_ros.networks.siglip import checkpoint
from insightsee_ros.networks.siglip.tokenizer import padded_tokens

Floats = NDArray[np.float32]

_MAX_CHARACTERS = 300


class TextVector(NamedTuple):
    """How well a picture fits the text is `weights @ picture_vector + bias`, as a logit."""

    weights: Floats
    bias: float


class Siglip:
    """Its methods block. Each tower is opened at its first use, because many processes need only one of them."""

    def __init__(self) -> None:
        """The first use on a machine downloads 1.5 GB. Raises SettingsError."""
        self._folder = network_folder(checkpoint.SIGLIP_NAME, "onnx-2", _convert)

    def picture_vector(self, pixels: Pixels, options: Any = None) -> Floats:
        """A vector of length 1, for a picture from `siglip_input`. All the work is done on the calling thread.

        `options` is a RunOptions of ONNX Runtime, with which another thread can stop it.
        """
        return np.asarray(self._picture_tower.run(None, {"pixels": pixels[None]}, options)[0][0, 0])

    def text_vector(self, text: str) -> TextVector:
        """The network was trained on lower-case texts, padded to one length."""
        tokens = padded_tokens(text.lower()[:_MAX_CHARACTERS], self._folder / checkpoint.PIECES_FILE, checkpoint.TOKENS)
        if len(tokens) > checkpoint.TOKENS or len(text) > _MAX_CHARACTERS:
            raise Failure(Status.BAD_REQUEST, "The text is too long to search for. Give a few words, such as 'ladder'.")
        words = np.load(self._folder / checkpoint.VOCABULARY_FILE, mmap_mode="r")[tokens]
        weights, bias = self._text_tower.run(None, {"words": np.asarray(words[None], np.float32)})
        return TextVector(weights[0, 0], float(bias[0]))

    def open_picture_tower(self) -> None:
        """Call this before several threads embed pictures, so that each does not open a tower of its own."""
        assert self._picture_tower

    @cached_property
    def _picture_tower(self) -> Any:
        return open_network(self._folder / checkpoint.PICTURE_FILE, threads=1)

    @cached_property
    def _text_tower(self) -> Any:
        return open_network(self._folder / checkpoint.TEXT_FILE)


def siglip_input(frame: Frame) -> Pixels:
    """The frame is stretched to a square with the same filter as in the publisher's code."""
    return np.asarray(Image.fromarray(frame.pixels).resize((checkpoint.SIDE,) * 2, Image.Resampling.BILINEAR))


def _convert(folder: Path) -> None:
    from insightsee_ros.networks.siglip.conversion import convert

    convert(folder)
