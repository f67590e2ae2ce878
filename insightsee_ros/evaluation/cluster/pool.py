"""The set of Ray workers that one evaluation uses."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from insightsee_ros import __version__
from insightsee_ros.core import Incomplete, InputError, SettingsError, differences
from insightsee_ros.evaluation.cluster.handle import WorkerHandle, WorkerLost
from insightsee_ros.evaluation.cluster.worker import SettingsBundle
from insightsee_ros.evaluation.results.run_folder import Configuration
from insightsee_ros.evaluation.running.backend import Preparation

logger = logging.getLogger(__name__)

_SCHEDULING_TIMEOUT = 120.0
_BACKOFF_SECONDS = 10.0
_MAX_STARTS = 3


class WorkerPool:
    """Starts the workers, restarts those that die, and lends out the WorkerHandle of a free one.

    A worker joins when its model is loaded. So a run starts with the first worker, and speeds up as others join.
    """

    def __init__(self, bundle: SettingsBundle, *, workers: int, cpus_each: int, requests_each: int) -> None:
        self.bundle, self.workers, self.cpus_each, self.requests_each = bundle, workers, cpus_each, requests_each
        self._handles: dict[int, WorkerHandle] = {}
        self._tasks: list[asyncio.Task[None]] = []
        self.configurations: list[Configuration] = []
        self._last_error: Exception = Incomplete()
        self._paused_until: dict[str, float] = {}
        # LIFO, because the next question is often about the picture that the last freed worker has in its cache.
        self._free: asyncio.LifoQueue[WorkerHandle] = asyncio.LifoQueue()

    async def start(self, preparation: Preparation, *, load: bool) -> list[Configuration]:
        """Returns what the first ready worker has. Workers that differ are excluded, because a run tests one model.

        A second call keeps the workers that are running, and each of them joins again when it is prepared.
        """
        if not self._tasks:
            logger.info("Starting Ray workers: %d, with %d CPU each.", self.workers, self.cpus_each)
        for task in self._tasks:
            task.cancel()
        self._free, self.configurations = asyncio.LifoQueue(), []
        self._tasks = [asyncio.create_task(self._supervise(n, preparation, load=load)) for n in range(self.workers)]
        async with self.worker():
            if str(self._last_error):
                logger.warning("%s", self._last_error)
            return self.configurations

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[WorkerHandle]:
        """Waits for a free worker. Raises if all workers are excluded, or if no machine has free CPUs for too long."""
        handle, scheduled_at = None, time.monotonic()
        while not (handle and handle.alive):
            if all(task.done() for task in self._tasks):
                raise self._last_error
            if any(other.alive and other.host for other in self._handles.values()):
                scheduled_at = time.monotonic()
            elif time.monotonic() - scheduled_at > _SCHEDULING_TIMEOUT:
                raise Incomplete(
                    f"For {_SCHEDULING_TIMEOUT:g} s no machine of the Ray cluster had {self.cpus_each} CPU free. "
                    "Check `ray status`, or lower embedded_threads."
                )
            with anyio.move_on_after(0.5):
                handle = await self._free.get()
            if handle and (delay := self._backoff_left(handle)):
                asyncio.get_running_loop().call_later(delay, self._free.put_nowait, handle)
                handle = None
        try:
            yield handle
        finally:
            self._free.put_nowait(handle)

    def fail_over(self, handle: WorkerHandle, fault: str) -> None:
        """Pauses the worker's machine, and raises WorkerLost to retry elsewhere. Does nothing if no other is available.

        The fault may be on one machine only, such as an expired API key. A machine that fails at once is always free,
        so without this backoff it would get every question.
        """
        others = (other for other in self._handles.values() if other.alive and other.host not in ("", handle.host))
        if all(map(self._backoff_left, others)):
            return
        if handle.host not in self._paused_until:
            logger.warning("A request failed on %s, and goes to another machine. %s", handle.host, fault)
        self._paused_until[handle.host] = time.monotonic() + _BACKOFF_SECONDS
        raise WorkerLost(fault)

    def exclude(self, handle: WorkerHandle, error: Exception) -> None:
        handle.excluded = True
        handle.kill()
        message = f"A Ray worker{f' on {handle.host}' if handle.host else ''} cannot be used. {error}"
        bad_input = isinstance(error, SettingsError) and not self.configurations
        self._last_error = InputError(message) if bad_input else Incomplete(message)
        if self.configurations:  # until a worker is ready, the error may instead be raised and end the run
            logger.warning("%s", message)

    def _backoff_left(self, handle: WorkerHandle) -> float:
        return max(0.0, self._paused_until.get(handle.host, 0.0) - time.monotonic())

    async def _supervise(self, index: int, preparation: Preparation, *, load: bool) -> None:
        """Runs one worker, and restarts it whenever it dies. Gives up after `_MAX_STARTS` failed starts in a row."""
        starts, handle = 0, self._handles.get(index)
        while not (handle and handle.excluded):
            starts += 1
            if not (handle and handle.alive):
                handle = self._handles[index] = WorkerHandle(cpus=self.cpus_each)
            try:
                await self._start_worker(handle, preparation, load=load)
                starts = 0
                await handle.call("wait_forever")
            except WorkerLost as error:
                if starts == _MAX_STARTS:
                    self.exclude(handle, error)
                elif not starts and not handle.excluded:
                    logger.warning("The Ray worker on %s was lost. Its questions go to the others.", handle.host)
            except Exception as error:
                self.exclude(handle, error)

    async def _start_worker(self, handle: WorkerHandle, preparation: Preparation, *, load: bool) -> None:
        handle.host, version = await handle.call("greet")
        if version != __version__:
            raise InputError(f"It has insightsee_ros {version}, but this machine has {__version__}. Install the same.")
        own = await handle.call("prepare", self.bundle, preparation, load)
        self.configurations = self.configurations or own
        for first, its in zip(self.configurations, own, strict=True):
            if changed := differences(first["identity"], its["identity"]):
                cure = "Name the model, and install the same extras everywhere."
                raise InputError(f"It differs from the first worker: {changed}. {cure}")
        if load:
            logger.info("A worker on %s is ready.", handle.host)
        for _ in range(self.requests_each):
            self._free.put_nowait(handle)
