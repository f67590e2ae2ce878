"""A network that is loaded once for the whole process, when it is first needed."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from insightsee_ros.core import Failure, SettingsError, Status

Loaded = TypeVar("Loaded")


class Network(Generic[Loaded]):
    """`load` fetches, converts and opens the network, and raises SettingsError if it cannot. A failure is not kept."""

    def __init__(self, name: str, load: Callable[[], Loaded]) -> None:
        self.name, self._load = name, load
        self._loading: Future[Loaded] | None = None
        self._starting = threading.Lock()

    def start(self) -> Future[Loaded]:
        """Start loading, unless that has begun."""
        with self._starting:
            if not self._loading or (self._loading.done() and self._loading.exception()):
                self._loading = Future()
                self._loading.set_running_or_notify_cancel()  # so that a request that gives up does not cancel it
                # It is a daemon, so that a download does not keep the process from ending.
                threading.Thread(target=self._run, args=(self._loading,), name=self.name, daemon=True).start()
            return self._loading

    def get(self) -> Loaded:
        """Wait for the network. Raises SettingsError."""
        return self.start().result()

    async def ready(self) -> Loaded:
        """Wait for the network within a request. Raises a `model_error` Failure."""
        try:
            loading = self.start()
            return loading.result() if loading.done() else await asyncio.wrap_future(loading)
        except SettingsError as error:
            raise Failure(Status.MODEL_ERROR, str(error)) from error

    async def ready_within(self, seconds: float) -> None:
        """Wait on behalf of a request that has this much time left. Its own deadline ends the wait."""
        await self.ready()

    def _run(self, result: Future[Loaded]) -> None:
        try:
            result.set_result(self._load())
        except Exception as error:
            result.set_exception(error)
