"""Sizing a pool of Ray workers, and sending calls to it."""

import math
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import TypeVar

from insightsee_ros.core import ROLES, Decision, Failure, InputError, Question, Status, Usage
from insightsee_ros.evaluation.cluster.handle import WorkerHandle, WorkerLost
from insightsee_ros.evaluation.cluster.pool import WorkerPool
from insightsee_ros.evaluation.cluster.worker import SettingsBundle
from insightsee_ros.evaluation.results.row import total_cost
from insightsee_ros.evaluation.results.run_folder import Configuration
from insightsee_ros.evaluation.running.backend import Preparation
from insightsee_ros.models.budget import CAPS
from insightsee_ros.models.chat import Prompt, Reply
from insightsee_ros.settings.model import ModelSpec
from insightsee_ros.settings.settings import Settings

Result = TypeVar("Result")

_TRIES = 3  # limited, so that a question which crashes its worker cannot crash all the workers
_BYTES_PER_MODEL = 2 * 10**9


class Cluster:
    """The Backend on a Ray cluster. Sends each call to a worker of its WorkerPool, and retries on another if needed.

    `resources` is the result of `ray.cluster_resources()`.
    """

    def __init__(
        self, settings: Settings, strategies: Sequence[str], resources: Mapping[str, float], *, concurrency: int
    ) -> None:
        if cap := next((name for name in CAPS if getattr(settings, name)), None):
            raise InputError(f"Workers cannot share {cap}. Add --set {cap}=0, and cap the run with --max-cost.")
        cpus, threads = int(resources.get("CPU", 0)), settings.embedded_threads or 1
        if all(settings.agent_model(role).base_url for role in ROLES):
            self.concurrency = concurrency or settings.concurrency()
            workers, cpus_each = min(self.concurrency, max(1, cpus)), 1
        else:
            capacity = min(cpus // threads, int(resources.get("memory", 0) // _BYTES_PER_MODEL))
            self.concurrency = workers = concurrency or max(1, capacity)
            cpus_each = threads
        requests_each = math.ceil(self.concurrency / workers)
        own = settings.changed({"embedded_threads": threads, "max_concurrent": requests_each})
        self.settings, bundle = settings, SettingsBundle(own, strategies)
        self.pool = WorkerPool(bundle, workers=workers, cpus_each=cpus_each, requests_each=requests_each)
        self._names: dict[ModelSpec, str] = {}

    async def prepare(self, preparation: Preparation, *, load: bool) -> list[Configuration]:
        """The workers are asked even if nothing is to be loaded, because only they know what they have installed."""
        return await self.pool.start(preparation, load=load)

    async def ask_async(self, question: Question) -> Decision:
        async def ask(worker: WorkerHandle) -> Decision:
            decision: Decision = await worker.call("ask", question, timeout=self.settings.timeout)
            if decision.status is Status.MODEL_ERROR and not decision.unreadable:
                self.pool.fail_over(worker, decision.message)
            return decision

        try:
            return await self._on_a_worker(ask)
        except Failure as failure:
            return Decision(request_id="", question=question.text, status=failure.status, message=str(failure))

    async def load_model(self, spec: ModelSpec) -> str:
        return await self._on_a_worker(lambda worker: self._load(worker, spec))

    async def complete(self, spec: ModelSpec, prompt: Prompt, usage: Usage) -> Reply:
        async def call(worker: WorkerHandle) -> Reply:
            await self._load(worker, spec)
            reply, spent = await worker.call("complete", spec, prompt, timeout=self.settings.timeout)
            usage.calls += spent.calls
            usage.cost = total_cost([usage.cost, spent.cost])
            if isinstance(reply, Reply):
                return reply
            self.pool.fail_over(worker, str(reply))
            raise reply

        return await self._on_a_worker(call)

    async def _load(self, worker: WorkerHandle, spec: ModelSpec) -> str:
        """The judge is checked only once, so all workers must load the same model. With `auto`, they might not."""
        if spec not in worker.models:
            worker.models[spec] = await worker.call("load_model", spec)
        if (name := worker.models[spec]) != (expected := self._names.setdefault(spec, name)):
            error = InputError(f"Its judge is {name}, and the first worker's {expected}. Set judge.model.")
            self.pool.exclude(worker, error)
            raise WorkerLost(str(error))
        return name

    async def _on_a_worker(self, work: Callable[[WorkerHandle], Awaitable[Result]]) -> Result:
        for _ in range(_TRIES):
            async with self.pool.worker() as worker:
                try:
                    return await work(worker)
                except WorkerLost as error:
                    last = f"The last, on {worker.host}: {error}"
        raise Failure(Status.MODEL_ERROR, f"{_TRIES} Ray workers failed at this request. {last}")
