"""A Backend that hands each call to a free worker, and to another if that one dies."""

import math
from collections.abc import Sequence
from typing import Any, get_args

import anyio
from ray.exceptions import RayError

from insightsee_ros.core.decision import Decision, Role, Usage
from insightsee_ros.core.question import Question
from insightsee_ros.core.settings import Settings
from insightsee_ros.core.slot import Slot
from insightsee_ros.core.status import Failure, Status
from insightsee_ros.evaluation.cluster.parcel import Parcel
from insightsee_ros.evaluation.cluster.pool import Pool
from insightsee_ros.evaluation.row import total_cost
from insightsee_ros.models.budget import CAPS
from insightsee_ros.models.chat import Prompt, Reply

_TRIES = 3  # a question that kills its worker must not go on to kill them all
_SECONDS_OF_GRACE = 30  # a worker keeps the deadline itself, so one that is this late is stuck


class Cluster:
    def __init__(self, settings: Settings, *, cpus: int, concurrency: int) -> None:
        threads = settings.embedded_threads or 1
        if all(settings.slot(role).base_url for role in get_args(Role)):
            self.concurrency = concurrency or settings.concurrency()
            workers, cpus_each = min(self.concurrency, max(1, cpus)), 1
        else:
            self.concurrency = workers = concurrency or max(1, cpus // threads)
            cpus_each = threads
        places = math.ceil(self.concurrency / workers)
        shares = {name: _share(getattr(settings, name), workers) for name in CAPS}
        parcel = Parcel.of(settings.changed(shares | {"embedded_threads": threads, "max_concurrent": places}))
        self.settings, self.pool = settings, Pool(parcel, workers=workers, cpus_each=cpus_each, places=places)

    async def ready(self, strategies: Sequence[str]) -> dict[str, Any]:
        return await self.pool.start(strategies)

    async def ask_async(self, question: Question) -> Decision:
        try:
            decision: Decision = await self._call("ask", question, seconds=self.settings.timeout)
        except Failure as failure:
            return Decision(request_id="", question=question.text, status=failure.status, message=str(failure))
        return decision

    async def name_of(self, slot: Slot) -> str:
        return str(await self._call("name_of", slot))

    async def consult(self, slot: Slot, prompt: Prompt, usage: Usage) -> Reply:
        reply, spent = await self._call("consult", slot, prompt)
        for name, amount in vars(spent).items():
            before = getattr(usage, name)
            setattr(usage, name, total_cost([before, amount]) if name == "cost" else before + amount)
        if isinstance(reply, Reply):
            return reply
        raise reply

    async def _call(self, method: str, *arguments: object, seconds: float = math.inf) -> Any:
        for _ in range(_TRIES):
            async with self.pool.worker() as worker:
                try:
                    with anyio.fail_after(seconds + _SECONDS_OF_GRACE):
                        return await worker.call(method, *arguments)
                except (RayError, TimeoutError):
                    worker.end()
        raise Failure(
            Status.MODEL_ERROR,
            f"{_TRIES} Ray workers were lost over this request. Check the free memory, the last on {worker.host}.",
        )


def _share(cap: float, workers: int) -> float:
    """A cap is for the whole run. Zero would mean none."""
    return max(cap // workers, min(cap, 1)) if isinstance(cap, int) else cap / workers
