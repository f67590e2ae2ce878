"""The networks of the agents' tools. A missing one is reported once, and the agents go on without it."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.util import find_spec

from insightsee_ros.core import Identity, SettingsError
from insightsee_ros.networks import ocr
from insightsee_ros.networks.catalog import OWLVIT
from insightsee_ros.networks.detector.detector import IDENTITY
from insightsee_ros.networks.network import Network

logger = logging.getLogger(__name__)


def _if_possible(title: str, load: Callable[[], object]) -> object:
    try:
        return load()
    except SettingsError as error:
        logger.warning("The agents go without %s until the next start. %s", title, error)
        return None


TOOLS: dict[str, Network[object]] = {
    "ocr": Network("rapidocr", partial(_if_possible, "OCR", ocr.load)),
    "detector": Network(OWLVIT.name, partial(_if_possible, "the detector", OWLVIT.get)),
}
"""These never fail to load, so no later request waits for another download that fails."""


def available(tools: Sequence[str]) -> tuple[str, ...]:
    """Those of the tools that can be used. One that is installed counts until it has failed to load."""
    is_installed = {"ocr": ocr.is_installed(), "detector": _has_the_detectors_libraries()}
    return tuple(tool for tool in tools if is_installed[tool] and not TOOLS[tool].is_missing)


def identity_of(tools: Sequence[str]) -> Identity:
    return {
        "OCR": "used" if "ocr" in tools else "not used",
        "the agents' detector": IDENTITY if "detector" in tools else "not used",
    }


@cache
def _has_the_detectors_libraries() -> bool:
    return all(map(find_spec, ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")))
