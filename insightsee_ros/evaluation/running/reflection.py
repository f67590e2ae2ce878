"""The self-reflection of SSR-VLES: ask a question twice, and ask again if a referee finds that the answers differ."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple

from insightsee_ros.common.concurrency import run_concurrently
from insightsee_ros.core import Decision, Status

Channel = Callable[[int, tuple[str, ...]], Awaitable[Decision]]
"""Asks the question once. The number selects the seed, and the strings are earlier answers to show to the model."""
Referee = Callable[[tuple[str, str]], Awaitable[bool | None]]


class Reflected(NamedTuple):
    """The Decision that counts, and all that were asked for. Without self-reflection, there is only that one."""

    accepted: Decision
    decisions: list[Decision]
    consistency: float | None = None


async def reflect(channel: Channel, same: Referee, *, reflections: int) -> Reflected:
    """Accepts the answer that both channels agree on. If they never agree, accepts the very first answer."""
    decisions: list[Decision] = []
    earlier: tuple[str, ...] = ()
    for attempt in range(1 + reflections):
        first, second = await run_concurrently([channel(2 * attempt, earlier), channel(2 * attempt + 1, earlier[::-1])])
        decisions += [first, second]
        for decision in (first, second):
            if decision.status not in (Status.ANSWERED, Status.UNSURE):
                return Reflected(decision, decisions)
        earlier = first.answer, second.answer
        if (agreed := await same(earlier)) is None:
            return Reflected(decisions[0], decisions)
        if agreed:
            return Reflected(first, decisions, 0.5 if attempt else 1.0)
    return Reflected(decisions[0], decisions, 0.0)
