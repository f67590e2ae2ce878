"""Estimates how long an answer takes, from a model's published dimensions and this machine's measured speed."""

from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field

from insightsee_ros.models.embedded.catalog import Variant
from insightsee_ros.models.profiles import profile_of


class Speed(BaseModel):
    operations: float = Field(gt=0)
    """Arithmetic operations a second, which limit the encoding of pictures and the reading of prompts."""
    bytes: float = Field(gt=0)
    """Bytes of weights read a second, which limit the writing of replies."""
    was_busy: bool = False
    """Whether other programs held cores during the measurement, so that the machine may be faster than this."""


class Machine(BaseModel):
    description: str
    speed: Speed
    folder: Path
    """Where this machine's measurement and choices are kept."""


class _Dimensions(NamedTuple):
    parameters: float
    """Those of the language model, without its vocabulary."""
    bytes: float
    """The weights that are read for each generated token."""
    encoder_layers: int
    encoder_width: int
    patches_a_token: int
    debate: tuple[int, int]
    """The tokens of text that a debate reads, beyond the cached ones, and the tokens that it writes."""
    tile: int = 0
    """For a model that stretches each picture to a square, its side in pixels. llama.cpp encodes that square twice."""


# SmolVLM's debate was counted. Qwen's is an assumption: four calls, whose replies take half of their token limits.
_DIMENSIONS = {
    "qwen3-vl-2b": _Dimensions(1.41e9, 1.11e9, 24, 1024, 4, debate=(1200, 600)),
    "smolvlm-500m": _Dimensions(0.315e9, 0.385e9, 12, 768, 16, debate=(310, 55), tile=512),
    "smolvlm-256m": _Dimensions(0.106e9, 0.143e9, 12, 768, 16, debate=(310, 55), tile=512),
}
_ONE_CALL = (60, 4)
_PATCH, _ASPECT_RATIO = 16, 4 / 3
_ONNX_GAIN = 2.0  # on a CPU with AVX2 alone; with VNNI it is twice that


def when_idle(whole: Speed, one_core: Speed, threads: int) -> Speed:
    """`whole` is the speed of all threads. `one_core` is timed in CPU seconds, and suffers less from other programs.

    A machine that was busy counts as at least two such cores.
    """
    cores = min(threads, 2) if whole.was_busy else 1
    return Speed(
        operations=max(whole.operations, cores * one_core.operations),
        bytes=max(whole.bytes, cores * one_core.bytes),
        was_busy=whole.was_busy,
    )


def seconds(variant: Variant, speed: Speed, *, debate: bool = True, max_image_side: int = 0) -> float:
    """The time of a debate, or of one call, about a new picture."""
    model = _DIMENSIONS[variant.name]
    width = max_image_side or variant.image_side or profile_of(variant.name).image_side
    height, tiles = width / _ASPECT_RATIO, 1
    if model.tile:
        width, height, tiles = model.tile, model.tile, 1 if variant.encoder == "onnx" else 2
    patches = width * height / _PATCH**2
    a_layer = 24 * patches * model.encoder_width**2 + 4 * patches**2 * model.encoder_width
    encoding = tiles * model.encoder_layers * a_layer / (_ONNX_GAIN if variant.encoder == "onnx" else 1)
    read, written = model.debate if debate else _ONE_CALL
    reading = 2 * model.parameters * (read + tiles * patches / model.patches_a_token)
    return (encoding + reading) / speed.operations + written * model.bytes / speed.bytes
