"""The tasks that call a panel's models. A strategy can leave some running, as `asyncio.gather` may do."""

import asyncio
from typing import Any


class OpenCalls:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any] | None] = set()
        self._closed = False

    def enter(self) -> None:
        if self._closed:
            raise asyncio.CancelledError
        self._tasks.add(asyncio.current_task())

    def close(self) -> None:
        """Cancel the calls in other tasks, and refuse new ones."""
        self._closed = True
        for task in filter(None, self._tasks - {asyncio.current_task()}):
            task.cancel()
