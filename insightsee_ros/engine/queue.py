"""The bound on how many requests are open, and how many are at the models."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio

from insightsee_ros.core.status import Failure, Status


class RequestQueue:
    def __init__(self, *, concurrent: int, waiting: int) -> None:
        self.at_the_models = anyio.Semaphore(concurrent)
        self._concurrent, self._waiting = concurrent, waiting
        self._open = 0

    @contextmanager
    def place(self) -> Iterator[None]:
        if self._open >= self._concurrent + self._waiting:
            raise Failure(
                Status.BUSY,
                f"{self._open} requests are open (max_concurrent is {self._concurrent}, max_queue is "
                f"{self._waiting}). Ask again later, or raise max_queue.",
            )
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1
