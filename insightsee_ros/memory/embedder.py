"""Gives the kept frames their vectors, with CPU time that nothing else wants."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from insightsee_ros.core import Pixels, SettingsError
from insightsee_ros.memory.source import MemoryFolder
from insightsee_ros.networks.catalog import SIGLIP
from insightsee_ros.networks.runtime import run_options
from insightsee_ros.networks.siglip.siglip import Floats

logger = logging.getLogger(__name__)

_POLL_SECONDS, _RETRY_SECONDS, _TRIES = 0.025, 60.0, 3


class Embedder:
    """It works at idle priority, and stops while `is_answering`, because that priority counts only within a session.

    Only the network runs at that priority. A thread that waits for a core while it holds the GIL would stop the node.
    """

    def __init__(self, folder: MemoryFolder, is_answering: Callable[[], bool]) -> None:
        self.fault = ""
        self._folder, self._is_answering = folder, is_answering
        self._has_work, self._closed = threading.Event(), threading.Event()
        self._idle_thread = ThreadPoolExecutor(1, "insightsee-idle", initializer=_take_idle_priority)
        threading.Thread(target=self._run, name="insightsee-embedder", daemon=True).start()

    def wake(self) -> None:
        self._has_work.set()

    def close(self) -> None:
        self._closed.set()
        self.wake()

    def _run(self) -> None:
        with self._idle_thread:
            while self._has_work.wait() and not self._closed.is_set():
                self._has_work.clear()
                try:
                    self._wait_for_a_pause()
                    if self._folder.embed_next(embed=self._embed):
                        self.wake()
                    self.fault = ""
                except Exception as error:  # the errors of ONNX Runtime have no common base class
                    if not (self.fault or self._closed.is_set() or isinstance(error, OSError)):
                        logger.warning("The memory keeps frames, but cannot search them yet: %s", error)
                    self.fault = str(error)
                    if isinstance(error, SettingsError):
                        self._closed.wait(_RETRY_SECONDS)
                        self.wake()

    def _wait_for_a_pause(self) -> None:
        while self._is_answering() and not self._closed.is_set():
            self._closed.wait(_POLL_SECONDS)

    def _embed(self, pixels: Pixels) -> Floats:
        """The last try is not stopped for a request, or frequent ones would keep any frame from being finished."""
        network, tries_left = SIGLIP.get(), _TRIES
        network.open_picture_tower()
        while True:
            self._wait_for_a_pause()
            options, tries_left = run_options(), tries_left - 1
            running = self._idle_thread.submit(network.picture_vector, pixels, options)
            while wait([running], _POLL_SECONDS).not_done:
                if self._closed.is_set() or (tries_left and self._is_answering()):
                    options.terminate = True
            if not (options.terminate and running.exception()) or self._closed.is_set():
                return running.result()


def _take_idle_priority() -> None:
    """On Linux, this applies to the calling thread alone. A sandbox may forbid it."""
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
