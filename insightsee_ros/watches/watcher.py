"""A watch asks its question again when the scene has changed, or when the last answer is too old.

Each such request is called a look. The Watcher calls the engine and reads the result; the engine never calls back.
"""

import asyncio
import itertools
import logging
import math
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import cast

import anyio

from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core import SECOND, Decision, Failure, Status, Time, Turn
from insightsee_ros.core.activity import WatchState
from insightsee_ros.engine.image_input import CameraInput, select_images
from insightsee_ros.engine.job import Job
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.settings.watch import Look, Watch
from insightsee_ros.watches.change import thumbnails_of
from insightsee_ros.watches.debounce import Debouncer
from insightsee_ros.watches.judged_scene import AnswerGuard, JudgedScene
from insightsee_ros.watches.live_settings import LiveSettings

logger = logging.getLogger(__name__)

_POLL_SECONDS = 0.05  # ROS time can pause and jump, so a wait polls the clock instead of sleeping once


class Watcher(Job):
    """Start a Watcher with `EngineRuntime.start`. Its `decision` is the final look, or says why the watch ended.

    `on_look` gets every look, failed ones too. `on_confirmed` gets only those that have passed the debouncer.
    With `on_change: unsure`, both also get the `unsure` that withdraws an answer.
    Only a declared watch has a `name`.
    """

    _settings: LiveSettings
    _debouncer: Debouncer

    def __init__(
        self,
        engine: EngineRuntime,
        watch: Watch,
        *,
        name: str = "",
        on_turn: Callable[[Turn], None] | None = None,
        on_look: Callable[[Decision], None] = lambda look: None,
        on_confirmed: Callable[[Decision], None] = lambda look: None,
    ) -> None:
        super().__init__(engine.loop)
        names = engine.settings.names_for(watch.question)
        watch = watch.of_named(engine.settings.questions[names[0]] if names else None)
        self._engine, self._watch, self._question = engine, watch, Look(**vars(watch.question), until=watch.until)
        self._on_turn, self._on_look, self._on_confirmed = on_turn, on_look, on_confirmed
        self._ids = (f"{name}-{n}" if name else watch.question.request_id for n in itertools.count(1))
        self._clock = engine.pipeline.clock
        self._judged: JudgedScene | None = None
        self._guard = AnswerGuard(self._cameras, self._withdraw) if watch.on_change == "unsure" else None
        self._request: Job | None = None
        self._last_look: Decision | None = None
        self._reported_no_frames = False
        # A look can be a bad request for a while, such as when a camera restarts with frames of another size.
        # A goal that has never worked is refused, but a declared watch has no client that could send it again.
        self._ends_on_bad_request = not name
        self._camera_outages = self._unreadable_looks = self._taken_ns = 0

    def state(self) -> WatchState:
        """That of a goal. Any thread may ask."""
        return self._watch.state(self._question.request_id, self._last_look, is_declared=False)

    def fail(self, failure: Failure) -> None:
        self._finish(self._refused(failure))

    async def _work(self) -> Decision:
        watch = replace(self._watch, question=self._engine.pipeline.resolver.completed(self._question).question)
        until = watch.checked()
        sources = self._cameras().sources  # this raises for bad options
        self._settings = LiveSettings(self._question, self._engine)
        self._debouncer = Debouncer(watch.confirmations, ranges=watch.ranges())
        if hint := until.hint_about_range:
            logger.warning("The watch of %r may never end. %s", until.question, hint)
        checks = [self._monitor(), *([self._guard.run()] if self._guard else [])]
        tasks = [asyncio.create_task(check) for check in checks]
        try:
            with anyio.move_on_after(watch.max_duration or None), ExitStack() as regions:
                for source, roi in zip(sources, watch.question.rois, strict=False):
                    regions.enter_context(source.region_sizes.watched(roi))
                return await self._look_until(until)
        finally:
            for task in tasks:
                task.cancel()
        waited = f"was not {until.expect!r} within" if until.expect else "has been watched for"
        raise Failure(Status.TIMED_OUT, f"The answer {waited} {watch.max_duration:g} s (max_duration).")

    async def _look_until(self, until: Task) -> Decision:
        while True:
            began_ns, count_frames = self._clock(), self._cameras().frames.received
            if self._settings.have_changed():
                self._judged, self._unreadable_looks = None, 0
                self._debouncer.restart()
            self._settings.accept()
            if await self._needs_a_look() and (look := await self._look()):
                confirmed = self._report(look)
                if until.expect and confirmed and confirmed.answer and until.meets_expectation(confirmed.answer):
                    return confirmed
            await self._wait_for_period(began_ns, count_frames)

    async def _wait_for_period(self, began_ns: int, count_frames: Callable[[], int]) -> None:
        """Wait until one period of ROS time has passed. If ROS time is paused but frames still come, use wall time."""
        await anyio.lowlevel.checkpoint()
        period, last_ns, paused_since, frames = self._watch.period, -1, 0.0, 0
        while 0 < (left := period - ((now := self._clock()) - began_ns) / SECOND) <= period:  # a jump back ends it too
            if self._settings.have_changed():
                return
            if now != last_ns:
                last_ns, paused_since, frames = now, time.monotonic(), count_frames()
            elif count_frames() != frames and time.monotonic() - paused_since >= period:
                return
            await anyio.sleep(min(_POLL_SECONDS, max(left, _POLL_SECONDS / 10)))

    async def _needs_a_look(self) -> bool:
        if self._reported_no_frames and self._cameras().frames.stale_failure():
            return False
        if not (judged_scene := self._judged) or self._debouncer.pending:
            return True
        is_recent = 0 <= self._clock() - judged_scene.judged_ns < judged_scene.valid_seconds * SECOND
        return not is_recent or await judged_scene.is_outdated(self._cameras())

    async def _look(self) -> Decision | None:
        """Ask the question once. Return None if the settings changed meanwhile, or the scene may have, unseen."""
        if self._guard:
            await self._guard.check()
        self._judged, outages = None, self._camera_outages
        look, scene = await self._ask()
        self._settings.was_cut_short = look.cut_short
        if self._settings.have_changed():
            return None
        if look.status is Status.INACTIVE or (look.status is Status.BAD_REQUEST and self._ends_on_bad_request):
            raise Failure(look.status, look.message)
        if scene:
            self._ends_on_bad_request = False
        if not scene or (look.status not in (Status.ANSWERED, Status.UNSURE) and not look.unreadable):
            return look
        judged = await asyncio.to_thread(thumbnails_of, scene)
        scene.release()
        self._question = replace(self._question, settle=None, not_before_ns=0)  # these are for the first look only
        # The same scene is likely to get the same unreadable reply again, so such looks back off exponentially.
        self._unreadable_looks = min(self._unreadable_looks + 1, 30) if look.unreadable else 0
        backoff = self._watch.period * (2 ** (self._unreadable_looks - 1) - 1) if look.unreadable else math.inf
        judged_scene = JudgedScene(judged, judged, self._clock(), min(backoff, self._watch.refresh))
        was_silent = self._camera_outages != outages or self._cameras().frames.stale_failure()
        is_guarded = self._guard and look.answer
        is_outdated = (was_silent or is_guarded) and await judged_scene.is_outdated(self._cameras())
        if is_outdated and is_guarded and not self._reported_no_frames:
            self._withdraw(look)
        if is_outdated or self._settings.have_changed():
            return None
        self._judged = judged_scene
        return look

    async def _ask(self) -> tuple[Decision, Scene | None]:
        question = replace(self._question, request_id=next(self._ids))
        if self._debouncer.pending and self._clock() > self._taken_ns:  # the same frame again would confirm nothing
            question = replace(question, not_before_ns=self._taken_ns + 1)
        self._request = request = self._engine.submit(question, on_turn=self._on_turn, background=True)
        try:
            look = await asyncio.wrap_future(request.decision)
        finally:
            self._request = None
            request.interrupt(self._interruption or Failure(Status.CANCELED, "The watch that asked has ended."))
            with anyio.CancelScope(shield=True):  # the look must be published before the watch's own Decision
                await asyncio.wrap_future(request.decision)
        if scene := request.trace.scene:
            self._taken_ns = scene.taken_ns
        return look, scene

    async def _monitor(self) -> None:
        """Act at once, even in the middle of a look, when the settings change or a camera stops sending frames."""
        settings = None
        while True:
            if settings is not self._engine.settings:
                settings, frames = self._engine.settings, self._cameras().frames
            if self._request and self._settings.have_changed():
                self._request.interrupt(Failure(Status.CANCELED, "A setting has changed, so the watch looks again."))
            failure = None if self._reported_no_frames else frames.stale_failure()
            if failure and failure.status is Status.STALE_FRAME:
                self._judged, self._camera_outages = None, self._camera_outages + 1
                self._report(self._refused(failure))
            await anyio.sleep(_POLL_SECONDS)

    def _report(self, look: Decision) -> Decision | None:
        self._reported_no_frames = look.status in (Status.NO_FRAME, Status.STALE_FRAME)
        self._last_look = look
        self._on_look(look)
        if confirmed := self._debouncer.take(look):
            if self._guard:
                self._guard.follow(confirmed, self._judged)
            self._on_confirmed(confirmed)
        return confirmed

    def _withdraw(self, look: Decision) -> None:
        """The engine does not make this Decision, because no request has ended. So it is not recorded or counted."""
        self._judged = None
        unsure = Decision(request_id=look.request_id, question=look.question, kind=look.kind, status=Status.UNSURE)
        message = "The scene has changed since the last look, so its answer is withdrawn (on_change)."
        self._report(replace(unsure, message=message, decided_at=Time.from_ns(self._clock())))

    def _refused(self, failure: Failure) -> Decision:
        question = replace(self._question, request_id=next(self._ids))
        return self._engine.submit(question, refusal=failure, background=True).decision.result()

    def _cameras(self) -> CameraInput:
        pipeline = self._engine.pipeline
        completed = pipeline.resolver.completed(self._question)
        return cast(CameraInput, select_images(completed, pipeline.cameras, pipeline.scenes, asked_ns=self._clock()))
