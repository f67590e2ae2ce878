"""The Engine: questions in, Decisions out."""

from __future__ import annotations

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar, get_args

import anyio

from insightsee_ros.agents.templates import Templates
from insightsee_ros.cameras.source import FrameSource
from insightsee_ros.core.decision import Decision, Role, Turn, Usage
from insightsee_ros.core.question import Question
from insightsee_ros.core.settings import Settings
from insightsee_ros.core.slot import Slot
from insightsee_ros.core.status import Failure, Status
from insightsee_ros.engine.queue import RequestQueue
from insightsee_ros.engine.request import Request, Resources
from insightsee_ros.models.chat import Prompt, Reply
from insightsee_ros.models.roster import Roster

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
TurnListener = Callable[[Turn], None]

_CLOSED = "insightsee is shutting down. Ask again when it has been restarted."


class Engine:
    """Answers questions from any thread or event loop. Use it in a `with` block, or `close` it.

        with Engine(Settings(strategy="direct")) as engine:
            decision = engine.ask(Question("Is the door open?", image="door.jpg"))

    Asking does not raise: every fault is a Decision with a status and a message. Settings that cannot be
    used raise SettingsError here. `on_turn` is called on the Engine's own thread, and must not block.
    """

    def __init__(self, settings: Settings | None = None, *, camera: FrameSource | None = None) -> None:
        self.settings = settings = settings or Settings()
        templates = Templates(settings.prompts)
        slots = {role: settings.slot(role) for role in get_args(Role)}
        roster = Roster(slots.values(), settings)
        self._loop = asyncio.new_event_loop()
        self._resources = Resources(
            settings=settings,
            slots=slots,
            roster=roster,
            templates=templates,
            queue=RequestQueue(concurrent=settings.concurrency(), waiting=settings.max_queue),
            camera=camera,
            clock=camera.clock if camera else time.time_ns,
            loop=self._loop,
        )
        self._open: dict[Request, asyncio.Task[None]] = {}
        self._closed, self._closing = False, threading.Lock()
        self._thread = threading.Thread(target=self._loop.run_forever, name="insightsee", daemon=True)
        self._thread.start()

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
        self, question: Question, *, on_turn: TurnListener | None = None, refusal: Failure | None = None
    ) -> Request:
        """Ask without waiting. The request has a `decision` future, and `cancel()`.

        With a `refusal` it ends at once, for a fault that only the caller can see.
        """

        def tell(turn: Turn) -> None:
            try:
                if on_turn:
                    on_turn(turn)
            except Exception:
                logger.exception("on_turn raised. The request goes on.")

        request = Request(question, self._resources, tell)
        with self._closing:
            if refusal or self._closed:
                request.fail(refusal or Failure(Status.INACTIVE, _CLOSED))
            else:
                self._loop.call_soon_threadsafe(self._begin, request)
        return request

    def load(self) -> Future[dict[Role, str]]:
        """Start loading the models now, rather than within the first question's deadline.

        The future gives each agent's model by name, or raises the reason why one cannot be used.
        """

        async def names() -> dict[Role, str]:
            return {role: model.name for role, model in (await self._resources.models()).items()}

        return asyncio.run_coroutine_threadsafe(names(), self._loop)

    async def name_of(self, slot: Slot) -> str:
        """Loads a model that is no agent's, such as a judge."""
        return (await self._on_own_loop(self._resources.roster.model(slot))).name

    async def consult(self, slot: Slot, prompt: Prompt, usage: Usage) -> Reply:
        """One call to such a model, within `timeout`. It shares an embedded server with the agents."""

        async def call() -> Reply:
            model = await self._resources.roster.model(slot)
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
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def __enter__(self) -> Engine:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    async def _on_own_loop(self, work: Coroutine[Any, Any, Result]) -> Result:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def _begin(self, request: Request) -> None:
        self._open[request] = task = self._loop.create_task(request.run())
        task.add_done_callback(lambda _: self._open.pop(request))

    async def _shut_down(self) -> None:
        for request in self._open:
            request.interrupt(Failure(Status.INACTIVE, _CLOSED))
        await asyncio.gather(*self._open.values())
        await self._resources.roster.close()
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}  # of `load`
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self._loop.shutdown_asyncgens()
