"""The one loop of every request: get the frame, wait for a turn, answer, conclude."""

import asyncio
import math
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial

import anyio

from insightsee_ros.answerers.base import Conclusion, Needs
from insightsee_ros.answerers.request import Attempt, Request
from insightsee_ros.cameras.source import Clock, FrameSource
from insightsee_ros.cameras.stations.station import NotAtStation
from insightsee_ros.confidence.policy import ConfidencePolicy
from insightsee_ros.core import Decision, Role, SettingsError, Status, digest
from insightsee_ros.engine.configuration import Configurations, chained
from insightsee_ros.engine.failover import AgentModels, Failover
from insightsee_ros.engine.image_input import Decode, ImageInput, select_images
from insightsee_ros.engine.outcome import concluded, timed_out
from insightsee_ros.engine.queue import ConcurrencyLimiter, RequestQueue
from insightsee_ros.engine.resolver import Resolver, as_bad_request
from insightsee_ros.engine.scene_cache import SceneCache
from insightsee_ros.engine.trace import FRAME, LOADING, QUEUE, Stage, Trace
from insightsee_ros.models.client.errors import ModelError
from insightsee_ros.models.embedded.catalog import spelled
from insightsee_ros.models.model import ModelInfo, Models
from insightsee_ros.models.pool import ModelPool
from insightsee_ros.networks.runtime import follow_use_gpu, usable_cores
from insightsee_ros.settings.store import SettingsStore

_OF_THE_FALLBACK, _CUT_SHORT = "an answer of the fallback model", "an answer that the deadline cut short"


class Pipeline:
    """One pipeline serves all requests. Creating it starts nothing, and raises SettingsError for an unusable model."""

    def __init__(self, store: SettingsStore, cameras: Mapping[str, FrameSource]) -> None:
        self.store, self.cameras, settings = store, cameras, store.current
        self.clock: Clock = next((camera.clock for camera in cameras.values()), time.time_ns)
        self.resolver, self.scenes = Resolver(store), SceneCache()
        self.answerers = self.resolver.answerers
        self.configurations = Configurations(self.answerers)
        self.queue = RequestQueue(concurrent=settings.concurrency(), max_queue=settings.max_queue)
        self.pool = ModelPool(store)
        self.failover = Failover(self.pool, store)
        # An answerer that asks no language model never waits for one. Its network itself uses several cores.
        self._own_limiters = {answerer: ConcurrencyLimiter(1) for answerer in self.answerers}
        # Work on pixels would delay every deadline on the loop. With a thread for every core, it would starve the loop.
        self._picture_threads = ThreadPoolExecutor(max(1, usable_cores() - 1), thread_name_prefix="insightsee-pictures")
        follow_use_gpu(settings.use_gpu)

    def needs(self, request: Request) -> Needs:
        return self.answerers.of(request.strategy).needs(request.settings)

    async def answer(self, request: Request, trace: Trace) -> Decision:
        """Raises a Failure when the request ends without a conclusion."""
        trace.note(kind=request.task.kind.name, strategy=request.strategy)
        images = select_images(request, self.cameras, self.scenes, asked_ns=trace.asked_ns)
        with closing(images), as_bad_request():
            decision = await self._before_the_deadline(request, images, trace)
            if decision.status is Status.UNSURE and request.on_doubt:
                trace.pass_on(request.on_doubt.strategy)
                return await self._before_the_deadline(request.on_doubt, images, trace)
            return decision

    async def _before_the_deadline(self, request: Request, images: ImageInput, trace: Trace) -> Decision:
        answerer, settings = self.answerers.of(request.strategy), request.settings
        attempt = partial(self._attempt, request, images, trace)
        with self.queue.place(counted=answerer.is_queued and not trace.background):
            with anyio.move_on_after(trace.seconds_left(settings)):
                return await (self.failover.run(attempt, settings) if self.needs(request).roles else attempt())
        if settings.cut_short and (verdict := answerer.at_the_deadline(request, trace.transcript)):
            policy = self._policy(request, trace, uncalibrated=_OF_THE_FALLBACK if trace.draft.fallback else _CUT_SHORT)
            policy = policy.for_turns(trace.transcript.current_turns).for_scene(trace.scene, cut_short=True)
            return concluded(replace(trace.draft, cut_short=True), Conclusion(verdict), request.task, policy)
        raise timed_out(settings, images, trace)

    async def _attempt(
        self,
        request: Request,
        images: ImageInput,
        trace: Trace,
        agents: AgentModels | None = None,
        timeout: float = math.inf,
    ) -> Decision:
        """The failover calls this again when a model fails."""
        trace.note(fallback=bool(agents and agents.is_fallback))
        await _wait_for_frames(images, trace)  # first, so that a dead camera is reported at once and blocks no one
        models = await self._load(request, trace, agents, timeout)
        policy = self._policy(request, trace, uncalibrated=_OF_THE_FALLBACK if trace.draft.fallback else "")
        limiter = agents.limiter if agents else self._own_limiters[self.answerers.of(request.strategy)]
        take_turn = partial(self._take_turn, request, images, models, trace)
        while True:
            trace.stopwatch.enter(QUEUE)
            if conclusion := await limiter.run(take_turn, background=trace.background and bool(agents)):
                policy = policy.for_turns(trace.transcript.current_turns).for_scene(trace.scene)
                return concluded(trace.draft, conclusion, request.task, policy)
            await _wait_for_frames(images, trace)  # the request was preempted, or its frame went stale in the queue

    async def _load(self, request: Request, trace: Trace, agents: AgentModels | None, timeout: float) -> Models:
        """Wait for what the answerer needs. That settles the request's identity."""
        needs = self.needs(request)
        trace.stopwatch.enter(LOADING)
        models = await agents.ready(timeout) if agents else {}
        for network in needs.networks:
            await network.ready_within(trace.seconds_left(request.settings))
        names = [models[role].name for role in needs.roles] or [network.name for network in needs.networks]
        trace.identities[request.strategy] = self.configurations.identity(request, models)
        later = [self.configurations.identity(link, self._named_models(link)) for link in request.chain[1:]]
        config_id = digest(chained([*trace.identities.values(), *later, request.station_identity]))
        trace.note(model=" + ".join(dict.fromkeys(names)), config_id=config_id)
        try:
            if agents:
                self.answerers.of(request.strategy).check_models(request, models)
        except SettingsError as error:  # the caller did not choose the fallback, so its faults are not the request's
            raise (ModelError(str(error)) if trace.draft.fallback else error) from None
        return models

    def _named_models(self, request: Request) -> dict[Role, ModelInfo]:
        """No answer waits for the models of `on_doubt`, so its config_id has only those that the settings name."""
        specs = {role: request.settings.agent_model(role) for role in self.needs(request).roles}
        named = {role: self.pool.expected(spec) for role, spec in specs.items() if spelled(spec.model) != "auto"}
        return {role: model for role, model in named.items() if model}

    async def _take_turn(self, request: Request, images: ImageInput, models: Models, trace: Trace) -> Conclusion | None:
        answerer = self.answerers.of(request.strategy)
        seconds_for_depth = trace.seconds_left(request.settings) if self.needs(request).depth else None
        if not (decode := await images.newest(seconds_for_depth=seconds_for_depth)):
            return None

        def prepare(decode: Decode) -> Attempt:
            attempt = Attempt(request, *decode(), models, trace.transcript, trace.identities[request.strategy])
            if attempt.scene.not_at_station:
                attempt.scene.encode_later()
            else:
                answerer.prepare(attempt)
            return attempt

        trace.stopwatch.enter(Stage(f"at {answerer.title}", answerer.advice_when_slow))
        threads = self._picture_threads if models else None
        attempt = await asyncio.get_running_loop().run_in_executor(threads, prepare, decode)
        del decode  # this frees the camera's message
        trace.note_scene(attempt.scene)
        self.scenes.keep(trace.draft, attempt.scene, background=trace.background)
        if doubt := attempt.scene.not_at_station:
            raise NotAtStation(doubt)  # no answerer gets the frame, not even that of on_doubt
        return await answerer.answer(attempt)

    def _policy(self, request: Request, trace: Trace, *, uncalibrated: str) -> ConfidencePolicy:
        """`uncalibrated` names the sort of answer, if no user's calibration can hold for it."""
        calibrator = self.configurations.calibrator(request)
        if not self.answerers.of(request.strategy).takes_thresholds:
            return ConfidencePolicy(0.0)
        if uncalibrated and not calibrator.is_shipped:
            return calibrator.uncalibrated_policy(request.settings, uncalibrated)
        return calibrator.policy(request.task, request.name, trace.identities[request.strategy], request.settings)


async def _wait_for_frames(images: ImageInput, trace: Trace) -> None:
    trace.transcript.begin(trace.transcript.header)
    trace.stopwatch.enter(FRAME)
    await images.wait()
