"""The Engine: questions in, Decisions out."""

from __future__ import annotations

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future
from functools import partial
from typing import Any, TypeVar

import anyio

from insightsee_ros.cameras.source import FrameSource
from insightsee_ros.core.decision import Decision, Role, Turn, Usage
from insightsee_ros.core.question import Question
from insightsee_ros.core.settings import Settings
from insightsee_ros.core.slot import Slot
from insightsee_ros.core.status import Failure, Status
from insightsee_ros.engine.job import Job
from insightsee_ros.engine.request import Request
from insightsee_ros.engine.resources import Resources
from insightsee_ros.evidence.scene import Scene
from insightsee_ros.models.chat import Prompt, Reply

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
TurnListener = Callable[[Turn], None]

SHUTTING_DOWN = "insightsee is shutting down. Ask again when it has been restarted."


class Engine:
    """Answers questions from any thread or event loop. Use it in a `with` block, or `close` it.

        with Engine(Settings(strategy="direct")) as engine:
            decision = engine.ask(Question("Is the door open?", image="door.jpg"))

    Asking does not raise: every fault is a Decision with a status and a message. Settings that cannot be
    used raise SettingsError here. `on_turn` is called on the Engine's own thread, and must not block.
    """

    def __init__(self, settings: Settings | None = None, *, cameras: Mapping[str, FrameSource] | None = None) -> None:
        self.resources = Resources(settings or Settings(), cameras or {})
        self.loop = asyncio.new_event_loop()
        self._observers: list[Callable[[Request], None]] = []
        self._open: dict[Job, asyncio.Task[None]] = {}
        self._closed, self._closing = False, threading.Lock()
        self._thread = threading.Thread(target=self.loop.run_forever, name="insightsee", daemon=True)
        self._thread.start()

    @property
    def settings(self) -> Settings:
        return self.resources.settings

    def update(self, **values: Any) -> None:
        """Change settings for the requests that begin from now on. Raises SettingsError, and then changes none."""
        self.resources.update(values)

    def ask(self, question: Question, *, on_turn: TurnListener | None = None) -> Decision:
        request = self.submit(question, on_turn=on_turn)
        try:
            return request.decision.result()
        finally:
            request.cancel()  # after Ctrl-C, say

    async def ask_async(self, question: Question, *, on_turn: TurnListener | None = None) -> Decision:
        """Cancelling the task stops the model."""
        request = self.submit(question, on_turn=on_turn)
        try:
            return await asyncio.wrap_future(request.decision)
        finally:
            request.cancel()

    def submit(
        self,
        question: Question,
        *,
        on_turn: TurnListener | None = None,
        on_scene: Callable[[Scene], None] | None = None,
        refusal: Failure | None = None,
        yields: bool = False,
    ) -> Request:
        """Ask without waiting. The request has a `decision` future, and `cancel()`.

        With a `refusal` it ends at once, for a fault that only the caller can see. One that `yields` takes no
        place in the queue, and gives way to any other. `on_scene` gets the full frames, on a worker thread.
        """
        tell = partial(_guarded, on_turn) if on_turn else lambda turn: None
        request = Request(
            question,
            self.resources,
            self.loop,
            on_turn=tell,
            on_scene=on_scene,
            on_end=self._tell_observers,
            yields=yields,
        )
        if refusal:
            request.fail(refusal)
        else:
            self.start(request)
        return request

    def start(self, job: Job) -> None:
        """Run a request, or a watch, on the Engine's loop."""
        with self._closing:
            if not self._closed:
                self.loop.call_soon_threadsafe(self._begin, job)
                return
        job.fail(Failure(Status.INACTIVE, SHUTTING_DOWN))

    def observe(self, observer: Callable[[Request], None]) -> None:
        """It is given each request that has ended, on any thread, and must not block."""
        self._observers.append(observer)

    def interrupt(self, failure: Failure) -> None:
        """End all that is open, and wait until it has ended. The models stay loaded."""
        asyncio.run_coroutine_threadsafe(self._interrupt(failure), self.loop).result()

    def load(self) -> Future[dict[Role, str]]:
        """Start loading the models now, rather than within the first question's deadline.

        The future gives each agent's model by name, or raises the reason why one cannot be used.
        """
        return asyncio.run_coroutine_threadsafe(self.resources.load(), self.loop)

    async def name_of(self, slot: Slot) -> str:
        """Loads a model that is no agent's, such as a judge."""
        return (await self._on_own_loop(self.resources.roster.model(slot))).name

    async def consult(self, slot: Slot, prompt: Prompt, usage: Usage) -> Reply:
        """One call to such a model, within `timeout`. It shares an embedded server with the agents."""

        async def call() -> Reply:
            model = await self.resources.roster.model(slot)
            with anyio.move_on_after(self.settings.timeout):
                return await model.complete(prompt, usage)
            raise Failure(
                Status.TIMED_OUT, f"{model.name} did not reply in {self.settings.timeout:g} s. Raise timeout."
            )

        return await self._on_own_loop(call())

    def close(self) -> None:
        """End open requests as `inactive`, and stop the embedded server."""
        with self._closing:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._shut_down(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def _on_own_loop(self, work: Coroutine[Any, Any, Result]) -> Result:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.loop))

    def _tell_observers(self, request: Request) -> None:
        for observer in self._observers:
            _guarded(observer, request)

    def _begin(self, job: Job) -> None:
        self._open[job] = task = self.loop.create_task(job.run())
        task.add_done_callback(lambda _: self._open.pop(job))

    async def _interrupt(self, failure: Failure) -> None:
        for job in self._open:
            job.interrupt(failure)
        await asyncio.gather(*self._open.values())

    async def _shut_down(self) -> None:
        await self._interrupt(Failure(Status.INACTIVE, SHUTTING_DOWN))
        await self.resources.roster.close()
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}  # of `load`, and of an outage
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self.loop.shutdown_asyncgens()


def _guarded(listener: Callable[[Result], None], news: Result) -> None:
    try:
        listener(news)
    except Exception:
        logger.exception("A listener, such as on_turn, raised. The request is not affected.")
