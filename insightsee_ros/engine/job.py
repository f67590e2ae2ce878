"""What a request and a watch share: work on the Engine's loop that ends in exactly one Decision."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

import anyio

from insightsee_ros.core.decision import Decision
from insightsee_ros.core.status import Failure, Status

logger = logging.getLogger(__name__)


class Job(ABC):
    """Made on any thread. `decision` always gets a Decision, never an exception."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self.decision: Future[Decision] = Future()
        self.decision.set_running_or_notify_cancel()  # only `cancel` below may end it early
        self._loop = loop
        self._scope: anyio.CancelScope | None = None
        self._interruption: Failure | None = None

    def cancel(self) -> None:
        """From any thread. It closes the connection to the model."""
        if not self.decision.done():
            failure = Failure(Status.CANCELED, "The request was canceled by its client.")
            self._loop.call_soon_threadsafe(self.interrupt, failure)

    def interrupt(self, failure: Failure) -> None:
        self._interruption = self._interruption or failure
        if self._scope:
            self._scope.cancel()

    async def run(self) -> None:
        try:
            if self._interruption:
                raise self._interruption
            await self._work()
        except Failure as failure:
            self.fail(failure)
        except Exception as error:
            logger.exception("A request met an internal error.")
            self.fail(Failure(Status.MODEL_ERROR, f"Internal error: {error!r}. Please report it, with the log."))

    @abstractmethod
    def fail(self, failure: Failure) -> None:
        """Sets `decision`."""

    @abstractmethod
    async def _work(self) -> None:
        """Sets `decision`, or raises a Failure."""

    @contextmanager
    def _within(self, seconds: float | None) -> Iterator[None]:
        """The code after this block runs when the time is up. An interruption is raised."""
        with anyio.move_on_after(seconds) as self._scope:
            yield
        if self._scope.cancelled_caught and self._interruption:
            raise self._interruption
