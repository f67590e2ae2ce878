"""What happens before the first request: the declared questions are checked, and what they need is loaded."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from insightsee_ros.answerers.base import CannotAnswer
from insightsee_ros.answerers.catalog import combined
from insightsee_ros.answerers.request import Request
from insightsee_ros.core import ROLES, Failure, Question, Role, SettingsError
from insightsee_ros.engine.pipeline import Pipeline
from insightsee_ros.engine.resolver import Resolver
from insightsee_ros.models.model import ModelInfo, Models
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.uses import uses_of

logger = logging.getLogger(__name__)

ANY_QUESTION = "What would any question that has no name be answered with?"
"""It stands for those questions in a check, and is never asked. No named question is likely to have this wording."""


class Planned(NamedTuple):
    """A request that is going to be made."""

    request: Request
    place: str = ""
    """Where the settings declare it, such as `questions.bay`. Without that, it stands for any question."""


def open_files(pipeline: Pipeline) -> None:
    """Read and check all that the settings name. Raises SettingsError."""
    settings, has_cameras = pipeline.store.current, bool(pipeline.cameras)
    pipeline.configurations.calibrations.read_all(settings)
    for station in pipeline.resolver.stations.read_all():
        for warning in station.warnings:
            logger.warning("%s", warning)
    for answerer in pipeline.answerers:
        for warning in answerer.open(has_cameras=has_cameras):
            if has_cameras:  # elsewhere, the caller chooses the strategy, and sees at once what went wrong
                logger.warning("%s", warning)
    check_declared(pipeline, settings)


def check_declared(pipeline: Pipeline, settings: Settings) -> None:
    check(pipeline, declared(pipeline.resolver, settings, watches=bool(pipeline.cameras)))


def declared(resolver: Resolver, settings: Settings, *, watches: bool = True) -> list[Planned]:
    """The requests that the settings declare, with those that `on_doubt` may pass on. Raises SettingsError."""
    planned = []
    for use in uses_of(settings, watches=watches):
        with _blamed_on(use.place):
            try:
                request = resolver.resolve(use.question or Question(ANY_QUESTION), settings)
            except CannotAnswer:
                continue  # its answerer has warned of that
            planned += [Planned(link, use.place) for link in request.chain]
    return planned


def check(pipeline: Pipeline, planned: Sequence[Planned], loaded: Mapping[Role, ModelInfo] | None = None) -> None:
    """Raises SettingsError unless each calibration holds, as far as that shows before the models are `loaded`."""
    configurations = pipeline.configurations
    for request, place in planned:
        with _blamed_on(place):
            if loaded and pipeline.needs(request).roles:
                pipeline.answerers.of(request.strategy).check_models(request, loaded)
            if (calibrator := configurations.calibrator(request)).fits:
                identity = configurations.identity(request, loaded or expected_models(pipeline, request))
                calibrator.check(identity, request.settings)
                if place:
                    calibrator.check_covers(request.task, request.name, request.settings)


def expected_models(pipeline: Pipeline, request: Request) -> dict[Role, ModelInfo]:
    """The models as far as they are known without loading any. `model: auto` takes the calibration's model."""
    calibrator, models = pipeline.configurations.calibrator(request), {}
    fit = calibrator.fit(request.strategy)
    for role in ROLES:
        spec = request.settings.agent_model(role)
        name, side = fit.model_of(role) if fit and role in pipeline.needs(request).roles else ("", 0)
        pipeline.pool.follow(spec, name, side, source=f"the calibration {calibrator.path}")
        if model := pipeline.pool.expected(spec) or (ModelInfo(name, spec) if name and spec.base_url else None):
            models[role] = model
    return models


async def load(pipeline: Pipeline, requests: Sequence[Request] | None) -> Models:
    """Load the networks and the models, and check the requests against them. By default these are the declared ones."""
    if requests is None:
        planned = declared(pipeline.resolver, pipeline.store.current, watches=bool(pipeline.cameras))
        needs = pipeline.answerers.needed_at_start(watches=bool(pipeline.cameras))
    else:
        planned, needs = list(map(Planned, requests)), combined(list(map(pipeline.needs, requests)))
    for network in needs.networks:
        network.start()  # they load meanwhile, also if the language model fails
    models = await pipeline.failover.load() if needs.roles else {}
    check(pipeline, planned, models)
    for network in needs.networks:
        await network.ready()
    check(pipeline, planned, models)  # again, because a tool that failed to load has changed the identity
    if requests is None:  # a program that names its requests asks them at once, and would only lose time
        await pipeline.pool.embedded.warm_up()
    return models


@contextmanager
def _blamed_on(place: str) -> Iterator[None]:
    try:
        yield
    except (SettingsError, Failure) as error:
        raise SettingsError(f"{place}: {str(error).removeprefix(f'{place}: ')}" if place else str(error)) from None
