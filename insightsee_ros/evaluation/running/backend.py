"""Where an evaluation's models run: on this machine (LocalBackend), or on Ray workers (cluster/)."""

import asyncio
from collections.abc import Coroutine, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

import anyio

from insightsee_ros.answerers.base import TaughtAnswerer
from insightsee_ros.answerers.request import Request
from insightsee_ros.core import ROLES, Decision, Failure, Identity, Question, SettingsError, Status, Usage
from insightsee_ros.engine import startup
from insightsee_ros.engine.configuration import chained
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.evaluation.results.run_folder import Configuration
from insightsee_ros.models.chat import Prompt, Reply
from insightsee_ros.models.model import Models, model_in
from insightsee_ros.settings.model import ModelSpec
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.store import SettingsStore

Result = TypeVar("Result")


class Preparation(NamedTuple):
    questions: Sequence[Question]
    """One for each configuration of the run."""
    stored: Sequence[tuple[str, Identity]]
    """The identities of the resumed run and of the baseline, with their sources. `model: auto` takes their model."""


class Backend(Protocol):
    """The interface through which an evaluation calls models. LocalBackend and Cluster implement it."""

    @property
    def settings(self) -> Settings: ...

    @property
    def concurrency(self) -> int:
        """How many requests the backend takes at the same time."""

    async def prepare(self, preparation: Preparation, *, load: bool) -> list[Configuration]:
        """Checks the questions, and describes what the answers to each depend on. Only `load` makes that complete."""

    async def ask_async(self, question: Question) -> Decision: ...

    async def load_model(self, spec: ModelSpec) -> str:
        """Loads a model that is not an agent, such as the judge. Returns the model's name."""

    async def complete(self, spec: ModelSpec, prompt: Prompt, usage: Usage) -> Reply:
        """Makes one call to a model like the judge, within `timeout`. Adds the calls and their cost to `usage`."""


class LocalBackend(EngineRuntime):
    """The Backend on this machine: an Engine that can also call the judge, so that both share one embedded server."""

    def __init__(self, settings: Settings, strategies: Sequence[str]) -> None:
        super().__init__(SettingsStore(settings, more_strategies=strategies), check=False)

    @property
    def concurrency(self) -> int:
        return self.settings.concurrency()

    async def prepare(self, preparation: Preparation, *, load: bool) -> list[Configuration]:
        try:
            requests = list(map(self.resolve, preparation.questions))
        except Failure as failure:
            raise SettingsError(str(failure)) from None
        links = [link for request in requests for link in request.chain]
        startup.check(self.pipeline, list(map(startup.Planned, links)))  # first, so that a calibration decides `auto`
        for source, identity in preparation.stored:
            for role in ROLES:
                self.pipeline.pool.follow(self.settings.agent_model(role), *model_in(identity, role), source=source)
        models = await self._on_engine_loop(startup.load(self.pipeline, links)) if load else {}
        return [self._described(request, models) for request in requests]

    def _described(self, request: Request, loaded: Models) -> Configuration:
        pipeline, chain = self.pipeline, request.chain
        identities = [
            pipeline.configurations.identity(link, loaded or startup.expected_models(pipeline, link)) for link in chain
        ]
        calibrations = "".join(pipeline.configurations.calibrator(link).digest for link in chain)
        answerer = pipeline.answerers.of(request.strategy)
        has_a_threshold = answerer.takes_thresholds or isinstance(answerer, TaughtAnswerer) or request.on_doubt
        return {
            "identity": chained([*identities, request.station_identity]),
            "calibration": calibrations,
            "min_confidence": max(0.0, request.settings.min_confidence) if has_a_threshold else 0.0,
            "defaults": pipeline.configurations.defaults_in_use(chain[-1]),
        }

    async def load_model(self, spec: ModelSpec) -> str:
        return (await self._on_engine_loop(self.pipeline.pool.model(spec))).name

    async def complete(self, spec: ModelSpec, prompt: Prompt, usage: Usage) -> Reply:
        timeout = self.settings.timeout

        async def call() -> Reply:
            model = await self.pipeline.pool.model(spec)
            with anyio.move_on_after(timeout):
                return await model.complete(prompt, usage)
            raise Failure(Status.TIMED_OUT, f"{model.name} did not reply in {timeout:g} s. Raise timeout.")

        return await self._on_engine_loop(call())

    async def _on_engine_loop(self, work: Coroutine[Any, Any, Result]) -> Result:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.loop))
