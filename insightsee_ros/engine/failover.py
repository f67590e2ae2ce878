"""Choosing the models for a request: the main ones, or the fallback while the main ones are down."""

import asyncio
import logging
import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

import anyio

from insightsee_ros.core import ROLES, Decision, Failure, Role
from insightsee_ros.engine.queue import ConcurrencyLimiter
from insightsee_ros.models.chat import Prompt
from insightsee_ros.models.client.errors import ModelChanged, ModelError, ModelTimeout, RequestRefused
from insightsee_ros.models.model import Models
from insightsee_ros.models.pool import ModelPool
from insightsee_ros.settings.model import ModelSpec
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.store import SettingsStore

logger = logging.getLogger(__name__)
_FIRST_BACKOFF, _MAX_BACKOFF = 2.0, 30.0
_MAX_DOUBLINGS = 7
_PROBE = Prompt(text="Say OK.", max_tokens=1)

Answering = Callable[["AgentModels", float], Awaitable[Decision]]
"""Answers a request with these models. The number is the timeout for each of their calls."""


class AgentModels:
    """A model for each agent, and the limit on how many requests use these models at once."""

    def __init__(self, specs: dict[Role, ModelSpec], pool: ModelPool, settings: Settings, *, is_fallback: bool) -> None:
        self._specs, self._pool, self.is_fallback = specs, pool, is_fallback
        self.limiter = ConcurrencyLimiter(settings.concurrency(specs.values()))
        for spec in specs.values():
            pool.add(spec)

    async def ready(self, timeout: float = math.inf) -> Models:
        """Wait until the models have loaded. `timeout` applies to that wait, and later to each call of a model."""
        with anyio.move_on_after(timeout):
            models = await self._pool.models(self._specs)
            return {role: replace(model, timeout=timeout) for role, model in models.items()}
        raise ModelTimeout(f"The model was not ready in {timeout:g} s. Check the model, or raise fallback_after.")

    async def run(self, answer: Answering, timeout: float = math.inf) -> Decision:
        """If the server changes its model, the request begins anew, once: its prompts and identity depend on that."""
        with suppress(ModelChanged):
            return await answer(self, timeout)
        return await answer(self, timeout)


class Failover:
    def __init__(self, pool: ModelPool, store: SettingsStore) -> None:
        self._store, settings = store, store.current
        self.main = AgentModels({r: settings.agent_model(r) for r in ROLES}, pool, settings, is_fallback=False)
        spec = settings.fallback_model()
        self._fallback = AgentModels(dict.fromkeys(ROLES, spec), pool, settings, is_fallback=True) if spec else None
        self._loading_fallback: asyncio.Task[None] | None = None
        self.outage = Outage(self.main.ready)

    async def load(self) -> Models:
        """The fallback is loaded too, because there may be no network to fetch it from when it is needed."""
        if self._fallback:
            self._loading_fallback = asyncio.create_task(_load_fallback(self._fallback))
        return await self.main.ready()

    async def run(self, answer: Answering, settings: Settings) -> Decision:
        """Answer with the main models, or with the fallback if they fail or are down."""
        if not self._fallback:
            return await self.main.run(answer)
        if not (fault := self.outage.fault):
            timeout, usual = _call_timeout(settings), _call_timeout(self._store.current)
            try:
                decision = await self.main.run(answer, timeout)
            except ModelError as error:
                hurried = isinstance(error, ModelTimeout) and timeout < usual
                self.outage.begin(error, timeout=usual, probe_at_once=hurried or not error.transient)
                fault = str(error)
            else:
                self.outage.reset_backoff()
                return decision
        try:
            return await self._fallback.run(answer)
        except ModelError as error:
            raise ModelError(f"{fault} The fallback failed too: {error}") from error


def _call_timeout(settings: Settings) -> float:
    return min(settings.fallback_after, settings.timeout / 2)


async def _load_fallback(fallback: AgentModels) -> None:
    try:
        await fallback.ready()
    except Failure as failure:
        logger.error("The fallback model cannot be used. %s", failure)


class Outage:
    """While the main model is down, requests go straight to the fallback, and only probes go to the main model."""

    def __init__(self, models: Callable[[], Awaitable[Models]]) -> None:
        self.fault = ""
        """The main model's error message. It is empty when there is no outage."""
        self._models, self._doublings = models, 0
        self._probing: asyncio.Task[None] | None = None

    def begin(self, error: ModelError, *, timeout: float, probe_at_once: bool) -> None:
        """Use `probe_at_once` for an error that may belong to one request alone, such as its short timeout."""
        if isinstance(error, RequestRefused) or self.fault:
            return
        self.fault = str(error)
        logger.warning("Using the fallback model until the main one is back. %s", error)
        pause = 0 if probe_at_once and not self._doublings else _FIRST_BACKOFF * 2**self._doublings
        self._doublings = min(self._doublings + 1, _MAX_DOUBLINGS)
        self._probing = asyncio.create_task(self._probe_until_back(pause, timeout))

    def reset_backoff(self) -> None:
        """Reset the backoff after a real answer. A probe is not enough: a server may pass it and hang on pictures."""
        self._doublings = 0

    async def _probe_until_back(self, pause: float, timeout: float) -> None:
        await anyio.sleep(pause)
        while not await self._probe(timeout):
            await anyio.sleep(pause := min(max(2 * pause, _FIRST_BACKOFF), _MAX_BACKOFF))
        self.fault = ""
        logger.info("The main model is back.")

    async def _probe(self, timeout: float) -> bool:
        """Probe each main model without a picture. Probes are not counted, so an outage cannot use up the budget."""
        with anyio.move_on_after(timeout), suppress(ModelError):
            models = await self._models()
            distinct = {(model.name, model.client): model for model in models.values()}
            for model in distinct.values():
                with suppress(RequestRefused):  # the server is up, and only rejects such a short request
                    await model.client.chat(model.client.dialect.adapt(model.body(_PROBE)))
            return True
        return False
