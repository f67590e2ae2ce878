"""One question on its way to exactly one Decision."""

import asyncio
import logging
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, replace

import anyio

from insightsee_ros.agents.panel import Panel
from insightsee_ros.agents.templates import Templates
from insightsee_ros.agents.transcript import Transcript
from insightsee_ros.cameras.source import Clock, FrameSource
from insightsee_ros.core.decision import Decision, Role, Turn, View
from insightsee_ros.core.frame import Roi, Time
from insightsee_ros.core.question import Question
from insightsee_ros.core.settings import Settings
from insightsee_ros.core.slot import Slot
from insightsee_ros.core.status import Failure, SettingsError, Status, Unreadable
from insightsee_ros.core.task import Task
from insightsee_ros.engine.outcome import concluded
from insightsee_ros.engine.queue import RequestQueue
from insightsee_ros.engine.seating import Models, config_id, seat
from insightsee_ros.engine.stopwatch import Stage, Stopwatch
from insightsee_ros.engine.subject import CameraSubject, Decode, PictureSubject, Subject
from insightsee_ros.evidence.encoding import cropped
from insightsee_ros.models.roster import Roster
from insightsee_ros.strategies.catalog import STRATEGIES

logger = logging.getLogger(__name__)

_OPTIONS = ("strategy", "timeout", "min_confidence", "temperature", "seed", "max_frame_age")


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What an Engine's requests share."""

    settings: Settings
    slots: dict[Role, Slot]
    roster: Roster
    templates: Templates
    queue: RequestQueue
    camera: FrameSource | None
    clock: Clock
    loop: asyncio.AbstractEventLoop

    async def models(self) -> Models:
        return {role: await self.roster.model(slot) for role, slot in self.slots.items()}


class Request:
    """Made on any thread, run on the Engine's loop. `decision` always gets a Decision, never an exception."""

    def __init__(self, question: Question, resources: Resources, on_turn: Callable[[Turn], None]) -> None:
        self.decision: Future[Decision] = Future()
        self.decision.set_running_or_notify_cancel()  # only `cancel` below may end it early
        self._question, self._resources = question, resources
        self._stopwatch, self._asked_ns = Stopwatch(), resources.clock()
        self._transcript = Transcript(question.request_id or uuid.uuid4().hex, on_turn)
        self._draft = Decision(request_id=self._transcript.request_id, status=Status.UNKNOWN, question=question.text)
        self._scope: anyio.CancelScope | None = None
        self._interruption: Failure | None = None

    def cancel(self) -> None:
        """From any thread. It closes the connection to the model."""
        if not self.decision.done():
            failure = Failure(Status.CANCELED, "The request was canceled by its client.")
            self._resources.loop.call_soon_threadsafe(self.interrupt, failure)

    def interrupt(self, failure: Failure) -> None:
        self._interruption = self._interruption or failure
        if self._scope:
            self._scope.cancel()

    async def run(self) -> None:
        try:
            self._finish(await self._within_deadline())
        except Failure as failure:
            self.fail(failure)
        except Exception as error:
            logger.exception("Request %s met an internal error.", self._draft.request_id)
            self.fail(Failure(Status.MODEL_ERROR, f"Internal error: {error!r}. Please report it, with the log."))

    def fail(self, failure: Failure) -> None:
        unreadable = isinstance(failure, Unreadable)
        self._finish(replace(self._draft, status=failure.status, message=str(failure), unreadable=unreadable))

    async def _within_deadline(self) -> Decision:
        if self._interruption:
            raise self._interruption
        task, settings = Task.of(self._question), self._own_settings()
        self._draft = replace(self._draft, kind=task.kind.value, strategy=settings.strategy)
        subject = self._subject(settings)
        remaining = self._stopwatch.started + settings.timeout - time.monotonic()
        with self._resources.queue.place(), anyio.move_on_after(remaining) as self._scope:
            return await self._answer(task, subject, settings)
        if self._interruption:
            raise self._interruption
        if self._stopwatch.stage is Stage.FRAME and isinstance(subject, CameraSubject):
            raise subject.failure()
        spent, cure = self._stopwatch.account()
        progress = f"{self._transcript.usage.calls} calls begun, {len(self._transcript.turns)} turns finished"
        raise Failure(Status.TIMED_OUT, f"No answer within {settings.timeout:g} s: {spent} ({progress}). {cure}")

    async def _answer(self, task: Task, subject: Subject, settings: Settings) -> Decision:
        resources, strategy = self._resources, STRATEGIES[settings.strategy]
        await subject.wait()  # a dead camera is reported at once, and holds up no one in the queue

        self._stopwatch.enter(Stage.LOADING)
        models = await resources.models()
        speaking = {role: models[role] for role in strategy.roles}
        names = " + ".join(dict.fromkeys(model.name for model in speaking.values()))
        self._draft = replace(self._draft, model=names, config_id=config_id(speaking, settings, resources.templates))

        while True:
            self._stopwatch.enter(Stage.QUEUE)
            async with resources.queue.at_the_models:
                if decode := subject.newest():
                    return await self._judge(decode, task, models, settings)
            self._stopwatch.enter(Stage.FRAME)  # it went stale in the queue
            await subject.wait()

    async def _judge(self, decode: Decode, task: Task, models: Models, settings: Settings) -> Decision:
        self._stopwatch.enter(Stage.MODEL)
        views, panel = await asyncio.to_thread(self._prepare, decode, task, models, settings)
        self._transcript.header = views[0].header
        self._draft = replace(self._draft, header=views[0].header, views=views)
        verdict = await STRATEGIES[settings.strategy].run(panel, settings)
        return concluded(self._draft, verdict, task, min_confidence=settings.min_confidence)

    def _prepare(
        self, decode: Decode, task: Task, models: Models, settings: Settings
    ) -> tuple[tuple[View, ...], Panel]:
        """The work on pixels, which would hold up the loop and every other request's deadline."""
        named, templates = decode(), self._resources.templates
        views, frames = [], []
        for (name, frame), roi in zip(named, self._question.rois or [Roi()] * len(named), strict=True):
            views.append(View(camera=name, header=frame.header, width=frame.width, height=frame.height, roi=roi))
            frames.append(cropped(frame, roi))
        panel = seat(task, frames, models, settings=settings, templates=templates, transcript=self._transcript)
        return tuple(views), panel

    def _own_settings(self) -> Settings:
        options = {name: value for name in _OPTIONS if (value := getattr(self._question, name)) is not None}
        try:
            return self._resources.settings.changed(options)
        except SettingsError as error:
            raise Failure(Status.BAD_REQUEST, str(error)) from error

    def _subject(self, settings: Settings) -> Subject:
        pictures, rois = len(self._question.pictures), len(self._question.rois)
        if rois not in (0, pictures or 1):
            raise Failure(Status.BAD_REQUEST, f"There are {rois} rois. Give one for each picture, or none.")
        if pictures:
            return PictureSubject(self._question)
        if self._resources.camera is None:
            raise Failure(Status.NO_FRAME, "There is no picture to ask about. Give the Question an image.")
        return CameraSubject(self._resources.camera, self._question, settings, asked_ns=self._asked_ns)

    def _finish(self, decision: Decision) -> None:
        transcript = self._transcript
        usage = replace(transcript.usage, seconds=time.monotonic() - self._stopwatch.started)
        if usage.calls and not usage.prompt_tokens:
            usage.cost = None  # calls that were cut off may be billed all the same
        decided_at = Time.from_ns(self._resources.clock())
        self.decision.set_result(
            replace(
                decision, decided_at=decided_at, turns=tuple(transcript.turns), rounds=transcript.rounds, usage=usage
            )
        )
