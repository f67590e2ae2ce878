"""The networks of the agents' tools. A missing one is reported once, and the agents go on without it."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, partial

import anyio

from insightsee_ros.common.extras import missing_libraries
from insightsee_ros.core import Identity
from insightsee_ros.networks import ocr
from insightsee_ros.networks.catalog import OWLVIT
from insightsee_ros.networks.detector.detector import IDENTITY
from insightsee_ros.networks.network import Network
from insightsee_ros.networks.runtime import LIBRARIES

logger = logging.getLogger(__name__)

_PATIENCE = 20.0  # seconds
_IN_AN_IDENTITY = {"ocr": ("OCR", "used"), "detector": ("the agents' detector", IDENTITY)}


class Tool(Network[object]):
    """It never fails to load, so no later request waits for another download that fails."""

    def __init__(self, name: str, load: Callable[[], object]) -> None:
        super().__init__(name, partial(_if_possible, name, load))
        self.is_late = False

    @property
    def is_missing(self) -> bool:
        return bool(self._loading and self._loading.done() and self._loading.result() is None)

    async def ready_within(self, seconds: float) -> None:
        """Opening takes a moment, but a download takes minutes. Until that has ended, requests go without the tool."""
        if not self.is_late:
            with anyio.move_on_after(min(_PATIENCE, seconds / 2)):
                await self.ready()
        was_late, self.is_late = self.is_late, not self.start().done()
        if self.is_late and not was_late:
            logger.warning("The agents go without %s until it has loaded.", self.name)


def _if_possible(name: str, load: Callable[[], object]) -> object:
    try:
        return load()
    except Exception as error:  # a damaged library can raise anything
        logger.warning("The agents go without %s until the next start. %s", name, error)
        return None


TOOLS = {"ocr": Tool("rapidocr", ocr.load), "detector": Tool(OWLVIT.name, OWLVIT.get)}


def available(tools: Sequence[str]) -> tuple[str, ...]:
    """Those of the tools that can be used. One that is installed counts until it has failed to load, or is late."""
    is_installed = {"ocr": ocr.is_installed(), "detector": _has_the_detectors_libraries()}
    return tuple(tool for tool in tools if is_installed[tool] and not (TOOLS[tool].is_missing or TOOLS[tool].is_late))


def identity_of(tools: Sequence[str]) -> Identity:
    return {name: used if tool in tools else "not used" for tool, (name, used) in _IN_AN_IDENTITY.items()}


def tools_in(identity: Identity) -> tuple[str, ...]:
    """A request uses only these, even if another tool has loaded while it waited for its turn."""
    return tuple(tool for tool, (name, used) in _IN_AN_IDENTITY.items() if identity.get(name) == used)


@cache
def _has_the_detectors_libraries() -> bool:
    return not missing_libraries(*LIBRARIES)
