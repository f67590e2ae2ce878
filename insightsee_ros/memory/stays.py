"""Chooses which of the ranked frames to check, and joins those that show the thing into stays."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

import numpy as np

from insightsee_ros.core import SECOND
from insightsee_ros.memory.checks import LIKELY, POSSIBLE, Check, Outcome, Seen
from insightsee_ros.memory.ranking import NO_FRAMES, Ranked

_LEAST_CHECKS, _SPARE_CHECKS = 16, 6  # the second is how many more than the results that are wanted
_COST_OF_A_HIT = 0.5  # a thing that keeps being found is worth a deeper search
_MARGIN = 3.0  # a neighbour whose logit is lower by more than this is not presumed to show the same thing
_FEW = 3  # so few neighbours are all checked
_FLICKER_NS = 1.5 * SECOND  # a stay goes on after so short a miss, unless the ranking has dropped too
_NEAR_NS, _PENALTY = 5 * SECOND, 1.0  # the frames near a miss move down, so that one place cannot use up the checks


class Stay(NamedTuple):
    from_ns: int
    until_ns: int
    best: int
    """The place of its best frame in the list of all frames."""
    score: float


class Stays:
    """`search` may be cancelled. What it has found until then stands."""

    def __init__(self, cameras: Sequence[Ranked], check: Check, *, wanted: int, newest_first: bool) -> None:
        cameras = cameras or [NO_FRAMES]
        self.frames = frames = Ranked._make(map(np.concatenate, zip(*cameras, strict=True)))
        self.cameras = np.repeat(np.arange(len(cameras)), [len(camera.ids) for camera in cameras])
        """For each frame, the place of its camera in `cameras`."""
        self._check, self._wanted, self._newest_first = check, wanted, newest_first or not check.caption
        self._checks_left = np.inf if check.is_taught else max(_LEAST_CHECKS, wanted + _SPARE_CHECKS)
        self._seen = np.full(len(frames.ids), Seen.UNCHECKED, np.int8)
        self._scores: dict[int, float] = {}
        self._priorities = frames.logits.astype(np.float64)
        goes_on = (frames.from_ns[1:] == frames.until_ns[:-1]) & (frames.from_ns[1:] > 0)  # a file has no time
        self._follows = np.append(False, goes_on & (self.cameras[1:] == self.cameras[:-1]))

    @property
    def unchecked(self) -> int:
        """The number of candidates that are left, with the frames that have no vector yet."""
        is_ruled_out = (self.frames.logits < POSSIBLE) & (not self._check.is_a_question)
        return int(((self._seen == Seen.UNCHECKED) & ~is_ruled_out).sum())

    @property
    def doubted(self) -> list[int]:
        """The frames whose check was in doubt, with the one that ranks best first."""
        doubted = np.flatnonzero(self._seen == Seen.DOUBT)
        return list(map(int, doubted[np.argsort(-self.frames.logits[doubted], kind="stable")]))

    async def search(self, look: Callable[[int, bool], Awaitable[Outcome]]) -> None:
        """`look` checks a frame, and is told whether that lies within a stay."""

        async def shows_it(index: int, *, within_a_stay: bool) -> bool:
            outcome = await look(index, within_a_stay)
            self._seen[index], is_there = outcome.seen, outcome.seen is Seen.YES
            self._checks_left -= 0 if outcome.is_free else _COST_OF_A_HIT if is_there else 1
            if is_there:
                self._scores[index] = outcome.score
            return is_there

        logits, times = self.frames.logits, self.frames.from_ns
        while self._checks_left > 0 and (index := self._next()) is not None:
            if not await shows_it(index, within_a_stay=False):
                is_near = (self.cameras == self.cameras[index]) & (abs(times - times[index]) < _NEAR_NS)
                self._priorities[is_near] -= _PENALTY * bool(times[index])
                continue
            # If the neighbour that ranks lowest shows the thing too, so do the others. If not, the bar is raised.
            least = logits[index] - _MARGIN
            while not self._check.is_a_question and self._checks_left > 0 and len(near := self._around(index, least)):
                weakest = int(near[logits[near].argmin()])
                if not await shows_it(weakest, within_a_stay=True):
                    least = min(logits[index], (logits[index] + logits[weakest]) / 2)
                elif len(near) > _FEW:
                    self._seen[near[near != weakest]] = Seen.PRESUMED

    def found(self) -> list[Stay]:
        """At most as many as are wanted: the newest first, or else the best first."""
        stays = sorted(self.all(), key=lambda stay: (stay.until_ns, stay.best), reverse=True)
        return (stays if self._newest_first else sorted(stays, key=lambda stay: -stay.score))[: self._wanted]

    def all(self) -> list[Stay]:
        shown = np.flatnonzero((self._seen == Seen.YES) | (self._seen == Seen.PRESUMED))
        goes_on = (np.diff(shown) == 1) & self._follows[shown[1:]]
        for place in np.flatnonzero(~goes_on).tolist():
            goes_on[place] = self._is_a_flicker(shown[place], shown[place + 1])
        stays = []
        for own in np.split(shown, np.flatnonzero(~goes_on) + 1) if len(shown) else ():
            best = max(own[self._seen[own] == Seen.YES].tolist()[::-1], key=self._scores.__getitem__)
            times = int(self.frames.from_ns[own[0]]), int(self.frames.until_ns[own[-1]])
            stays.append(Stay(*times, best, self._scores[best]))
        return stays

    def _next(self) -> int | None:
        frames, found = self.frames, self.found()
        is_open = (self._seen == Seen.UNCHECKED) & ~np.isnan(frames.logits)
        if len(found) == self._wanted:  # only a newer stay, or more of the same ones, can change the result
            is_open &= (frames.until_ns >= max(1, found[-1].from_ns)) & self._newest_first
        is_likely = is_open & ((frames.logits >= LIKELY) & self._newest_first)
        if is_likely.any():
            likely = np.flatnonzero(is_likely)[::-1]
            return int(likely[frames.until_ns[likely].argmax()])
        return int(np.where(is_open, self._priorities, -np.inf).argmax()) if is_open.any() else None

    def _around(self, index: int, least: float) -> "np.typing.NDArray[np.intp]":
        """The unchecked frames that are joined to this one by frames that show the thing or rank well enough."""
        is_unchecked = self._seen == Seen.UNCHECKED
        fits = (is_unchecked & (self.frames.logits >= least)) | np.isin(self._seen, (Seen.YES, Seen.PRESUMED))
        runs = np.cumsum(~(self._follows & fits & np.roll(fits, 1)))
        return np.flatnonzero(is_unchecked & (runs == runs[index]))

    def _is_a_flicker(self, before: int, after: int) -> bool:
        frames = self.frames
        if self._check.is_a_question or frames.from_ns[after] - frames.until_ns[before] > _FLICKER_NS:
            return False
        least = min(frames.logits[before], frames.logits[after]) - _MARGIN / 3
        return bool(self._follows[before + 1 : after + 1].all() and (frames.logits[before:after] >= least).all())
