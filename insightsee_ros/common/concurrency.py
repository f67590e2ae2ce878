"""Running several coroutines at the same time."""

from collections.abc import Awaitable, Iterable
from typing import Any, TypeVar

import anyio

Result = TypeVar("Result")
Other = TypeVar("Other")


async def run_concurrently(work: Iterable[Awaitable[Result]]) -> list[Result]:
    """Return the results in order. The first exception cancels the other work, and is raised without a group."""
    results: dict[int, Result] = {}
    failures: list[Exception] = []

    async def run(index: int, job: Awaitable[Result]) -> None:
        try:
            results[index] = await job
        except Exception as failure:
            failures.append(failure)
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for index, job in enumerate(work):
            group.start_soon(run, index, job)
    if failures:
        raise failures[0]
    return [results[index] for index in sorted(results)]


async def run_both(first: Awaitable[Result], second: Awaitable[Other]) -> tuple[Result, Other]:
    """The same for two results of different types."""
    work: list[Awaitable[Any]] = [first, second]
    one, other = await run_concurrently(work)
    return one, other
