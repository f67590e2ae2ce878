"""A standing question: it asks the Engine again when the scene has changed, or the answer has grown old."""

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

import anyio

from insightsee_ros.core.decision import Decision, Turn
from insightsee_ros.core.frame import SECOND
from insightsee_ros.core.status import Failure, Status
from insightsee_ros.core.task import Task
from insightsee_ros.core.watch import Watch
from insightsee_ros.engine.engine import Engine
from insightsee_ros.engine.job import Job
from insightsee_ros.engine.subject import CameraSubject, Decode, not_before_ns, subject_of
from insightsee_ros.evidence.scene import Scene
from insightsee_ros.monitor.change import Thumbnail, differs, thumbnails
from insightsee_ros.monitor.streak import Streak

_POLL_SECONDS = 0.05  # ROS time can pause and jump, so it is looked at rather than slept on


@dataclass
class _Seen:
    judged: list[Thumbnail]
    previous: list[Thumbnail]
    at_ns: int

    def is_outdated_by(self, decode: Decode) -> bool:
        previous, self.previous = self.previous, thumbnails(decode().frames())
        return differs(self.previous, previous=previous, judged=self.judged)


class Watcher(Job):
    """Start it with `Engine.start`. `decision` is the look that ended it, or says why it ended.

    `on_look` gets each look, failed ones too, and `on_standing` what the watch stands by.
    """

    def __init__(
        self,
        engine: Engine,
        watch: Watch,
        *,
        name: str = "",
        on_turn: Callable[[Turn], None] | None = None,
        on_look: Callable[[Decision], None] = lambda look: None,
        on_standing: Callable[[Decision], None] = lambda standing: None,
    ) -> None:
        super().__init__(engine.loop)
        self._engine, self._watch, self._question = engine, watch, watch.question
        self._on_turn, self._on_look, self._on_standing = on_turn, on_look, on_standing
        self._ids = (f"{name}-{n}" if name else watch.question.request_id for n in itertools.count(1))
        self._clock, self._streak = engine.resources.clock, Streak(watch.confirmations or 1)
        self._seen: _Seen | None = None
        self._blind = False
        """Whether the last thing that it said was that a camera is silent."""
        self._not_before_ns = self._taken_ns = 0

    def fail(self, failure: Failure) -> None:
        self.decision.set_result(self._refused(failure))

    async def _work(self) -> None:
        watch, until = self._watch, self._watch.checked()
        self._not_before_ns = not_before_ns(watch.question, self._clock())
        self._question = replace(watch.question, settle=None, not_before_ns=0)
        self._subject()  # it refuses bad options
        sentry = asyncio.create_task(self._mind_the_cameras())
        try:
            with self._within(watch.max_duration or None):
                return self.decision.set_result(await self._look_until(until))
        finally:
            sentry.cancel()
        waited = f"was not {until.expect!r} within" if until.expect else "has been watched for"
        raise Failure(Status.TIMED_OUT, f"The answer {waited} {watch.max_duration:g} s (max_duration).")

    async def _look_until(self, until: Task) -> Decision:
        period = self._watch.period or Watch.period
        while True:
            began_ns = self._clock()
            if await self._needs_a_look() and (look := await self._look()):
                standing = self._report(look)
                if until.expect and standing and standing.answer and until.meets_expectation(standing.answer):
                    return standing
            await anyio.lowlevel.checkpoint()
            while (left := period - (self._clock() - began_ns) / SECOND) > 0 and self._clock() >= began_ns:
                await anyio.sleep(min(_POLL_SECONDS, max(left, _POLL_SECONDS / 10)))

    async def _needs_a_look(self) -> bool:
        subject, seen = self._subject(), self._seen
        if self._blind and subject.frames.staleness():
            return False
        if not seen or self._streak.pending:
            return True
        if not 0 <= self._clock() - seen.at_ns < (self._watch.refresh or Watch.refresh) * SECOND:
            return True
        try:
            await subject.wait()
            decode = subject.newest()
            return not decode or await asyncio.to_thread(seen.is_outdated_by, decode)
        except Failure:
            return True  # the look meets the same fault, and reports it

    async def _look(self) -> Decision | None:
        if self._clock() < self._taken_ns:
            self._taken_ns = 0  # time has jumped back
        own_frame = self._taken_ns + 1 if self._streak.pending else 0  # the same frame again would confirm nothing
        question = replace(self._question, not_before_ns=max(self._not_before_ns, own_frame))
        self._seen = None
        noted: dict[int, list[Thumbnail]] = {}  # by scene, since a look that gives way sees a second one

        def note(scene: Scene) -> None:
            noted[scene.taken_ns] = thumbnails(scene.frames())

        question = replace(question, request_id=next(self._ids))
        request = self._engine.submit(question, on_turn=self._on_turn, on_scene=note, yields=True)
        try:
            look = await asyncio.wrap_future(request.decision)
        finally:
            request.interrupt(self._interruption or Failure(Status.CANCELED, "Its watch has ended."))
        if look.status in (Status.BAD_REQUEST, Status.INACTIVE):
            raise Failure(look.status, look.message)
        if look.status not in (Status.ANSWERED, Status.UNSURE) or not request.scene:
            return look
        judged = noted[request.scene.taken_ns]
        try:
            await self._subject().wait()  # an answer must not outlive its camera
        except Failure as failure:
            return None if self._blind else self._refused(failure)
        self._seen, self._not_before_ns, self._taken_ns = (
            _Seen(judged, judged, self._clock()),
            0,
            request.scene.taken_ns,
        )
        return look

    async def _mind_the_cameras(self) -> None:
        """It says at once when one falls silent, in the middle of a look too."""
        settings = None
        while True:
            if settings is not self._engine.settings:
                settings, frames = self._engine.settings, self._subject().frames
            if not self._blind and (failure := frames.staleness()) and failure.status is Status.STALE_FRAME:
                self._seen = None
                self._report(self._refused(failure))
            await anyio.sleep(_POLL_SECONDS)

    def _report(self, look: Decision) -> Decision | None:
        self._blind = look.status in (Status.NO_FRAME, Status.STALE_FRAME)
        self._on_look(look)
        if standing := self._streak.take(look):
            self._on_standing(standing)
        return standing

    def _refused(self, failure: Failure) -> Decision:
        question = replace(self._question, request_id=next(self._ids))
        return self._engine.submit(question, refusal=failure).decision.result()

    def _subject(self) -> CameraSubject:
        resources, question = self._engine.resources, self._question
        settings = resources.settings_for(question, resources.settings)
        subject = subject_of(question, settings, resources.cameras, resources.memory, asked_ns=0)
        assert isinstance(subject, CameraSubject)
        return subject
