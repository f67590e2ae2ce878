"""Finds the times for which no frame stands, because nothing can be said about them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from insightsee_ros.core import SECOND
from insightsee_ros.memory.ranking import Ranked

_LEAST_GAP, _GREATEST_GAP = 2.0, 30.0  # seconds


class Gap(NamedTuple):
    start_ns: int
    end_ns: int


def max_gap_ns(frame_age: float) -> int:
    """How far apart two frames may be and still cover the time between them, if a frame is good for these seconds."""
    return round(SECOND * min(max(frame_age, _LEAST_GAP), _GREATEST_GAP))


def inner_gaps(frames: Ranked) -> list[Gap]:
    starts, ends = frames.until_ns[:-1], frames.from_ns[1:]
    return [Gap(int(starts[index]), int(ends[index])) for index in np.flatnonzero(ends > starts)]


def gaps_within(frames: Ranked, period: Gap, *, early_ns: int, late_ns: int) -> list[Gap]:
    """The frames may begin `early_ns` after the period does, and end `late_ns` before it does."""
    if not len(frames.ids):
        return [period]
    first, last = int(frames.from_ns[0]), int(frames.until_ns[-1])
    before = [Gap(period.start_ns, first)] if first - period.start_ns > early_ns else []
    after = [Gap(last, period.end_ns)] if period.end_ns - last > late_ns else []
    return [*before, *(gap for gap in inner_gaps(frames) if gap.start_ns < period.end_ns), *after]


def described(gaps: Sequence[Gap], moment: Callable[[int], str]) -> str:
    """Such as "from 5.0 s to 9.0 s, and in 2 earlier gaps". `moment` puts a time into words."""
    earlier = f", and in {len(gaps) - 1} earlier gap{'s' * (len(gaps) > 2)}" if gaps[1:] else ""
    return f"from {moment(gaps[-1].start_ns)} to {moment(gaps[-1].end_ns)}{earlier}"
