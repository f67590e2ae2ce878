"""The thread and the event loop behind an Engine, and the jobs that run on them."""

import asyncio
import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeVar

from insightsee_ros.answerers.request import Request
from insightsee_ros.cameras.source import FrameSource
from insightsee_ros.core import Decision, Failure, Question, Role, Status, Turn
from insightsee_ros.core.activity import RequestState
from insightsee_ros.engine import startup
from insightsee_ros.engine.job import Job
from insightsee_ros.engine.pipeline import Pipeline
from insightsee_ros.engine.request_job import RequestJob, RequestResult
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.store import SettingsStore

logger = logging.getLogger(__name__)

Event = TypeVar("Event")
TurnListener = Callable[[Turn], None]

SHUTTING_DOWN = "insightsee is shutting down. Ask again when it has been restarted."


class EngineRuntime(AbstractContextManager[Any]):
    """Does the work of the public Engine, and offers more to our nodes, watches and evaluations. It is not public."""

    def __init__(
        self, store: SettingsStore, *, cameras: Mapping[str, FrameSource] | None = None, check: bool = True
    ) -> None:
        """Without `check`, a file that the settings name is not read until a request needs it.

        A question that names a past time is then answered too, because a dataset's picture has no past to point to.
        Nor is a paraphrase pointed out.
        """
        self._checks = check
        self.pipeline = Pipeline(store, cameras or {})
        self.resolve = self.pipeline.resolver.resolve
        if check:
            startup.open_files(self.pipeline)
        self.loop = asyncio.new_event_loop()
        self._observers: list[Callable[[RequestResult], None]] = []
        self._open: dict[Job, asyncio.Task[None]] = {}
        self._closed, self._closing = False, threading.Lock()
        self._thread = threading.Thread(target=self.loop.run_forever, name="insightsee", daemon=True)
        self._thread.start()

    @property
    def settings(self) -> Settings:
        return self.pipeline.store.current

    def update(self, **values: Any) -> None:
        self.pipeline.store.update(values, check=partial(startup.check_declared, self.pipeline))

    def ask(self, question: Question, *, on_turn: TurnListener | None = None) -> Decision:
        return self.submit(question, on_turn=on_turn).wait()

    async def ask_async(self, question: Question, *, on_turn: TurnListener | None = None) -> Decision:
        return await self.submit(question, on_turn=on_turn).wait_async()

    def submit(
        self,
        question: Question,
        *,
        on_turn: TurnListener | None = None,
        refusal: Failure | None = None,
        background: bool = False,
        job: Callable[..., RequestJob] = RequestJob,
    ) -> RequestJob:
        """Ask without waiting. With a `refusal`, a fault that only the caller can see, the request ends at once."""
        if not isinstance(question, Question):
            raise TypeError(f"Give a Question(text, image=...), not a {type(question).__name__}.")
        tell = partial(_guarded, on_turn) if on_turn else lambda turn: None
        request = job(
            question,
            self.pipeline,
            self.loop,
            on_turn=tell,
            on_end=self._notify,
            background=background,
            checks_wording=self._checks,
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

    def is_answering(self) -> bool:
        """Whether a request is open, other than a watch's look. Any thread may ask."""
        return any(isinstance(job, RequestJob) and not job.trace.background for job in list(self._open))

    def open_requests(self) -> list[RequestState]:
        """Oldest first. Any thread may ask."""
        return [job.state() for job in list(self._open) if isinstance(job, RequestJob) and not job.decision.done()]

    def observe(self, observer: Callable[[RequestResult], None]) -> None:
        """The observer is called for each request that ends, on any thread, and it must not block."""
        self._observers.append(observer)

    def interrupt(self, failure: Failure) -> None:
        """End every open job, and wait until they have ended. The models stay loaded."""
        asyncio.run_coroutine_threadsafe(self._interrupt(failure), self.loop).result()

    def load(self, requests: Sequence[Request] | None = None) -> Future[dict[Role, str]]:
        """Load what the settings need, or what these requests need. The future gives each agent's model by name."""
        if self._closed:
            raise Failure(Status.INACTIVE, SHUTTING_DOWN)

        async def names() -> dict[Role, str]:
            return {role: model.name for role, model in (await startup.load(self.pipeline, requests)).items()}

        return asyncio.run_coroutine_threadsafe(names(), self.loop)

    def close(self) -> None:
        with self._closing:
            if self._closed:
                return
            self._closed = True
        asyncio.run_coroutine_threadsafe(self._shut_down(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _notify(self, result: RequestResult) -> None:
        for observer in self._observers:
            _guarded(observer, result)

    def _begin(self, job: Job) -> None:
        self._open[job] = task = self.loop.create_task(job.run())
        task.add_done_callback(lambda _: self._open.pop(job))

    async def _interrupt(self, failure: Failure) -> None:
        for job in self._open:
            job.interrupt(failure)
        await asyncio.gather(*self._open.values())

    async def _shut_down(self) -> None:
        await self._interrupt(Failure(Status.INACTIVE, SHUTTING_DOWN))
        await self.pipeline.pool.close()
        unfinished = asyncio.all_tasks() - {asyncio.current_task()}  # these load a model, or probe one that is down
        for task in unfinished:
            task.cancel()
        await asyncio.gather(*unfinished, return_exceptions=True)
        await self.loop.shutdown_asyncgens()


def _guarded(listener: Callable[[Event], None], event: Event) -> None:
    try:
        listener(event)
    except Exception:
        logger.exception("A listener, such as on_turn, raised. The request is not affected.")
