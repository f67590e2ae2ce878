"""`insightsee pull`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from insightsee_ros.cli.common.options import model_flags, settings_from
from insightsee_ros.core import ROLES, SettingsError, printable

if TYPE_CHECKING:
    from insightsee_ros.settings.settings import Settings


@click.command()
@click.argument("name", metavar="[MODEL]", required=False)
@model_flags
def pull(name: str | None, **flags: Any) -> None:
    """Download a model and check that it loads, so that a robot can work offline.

    Without MODEL, this downloads every embedded model that the configuration uses. The classifiers of
    `insightsee teach` need the model dinov2-small, and locating needs owlvit-base. `insightsee search` and the
    memory need siglip2-base and owlvit-base.
    """
    from insightsee_ros.answerers.base import Needs
    from insightsee_ros.answerers.catalog import Answerers
    from insightsee_ros.engine.single_model import LOADING_SETTINGS
    from insightsee_ros.networks.catalog import NETWORKS
    from insightsee_ros.networks.runtime import follow_use_gpu
    from insightsee_ros.networks.tools import TOOLS, available

    settings = settings_from(**flags)
    follow_use_gpu(settings.use_gpu)
    if not name:
        needs = Answerers(settings).needed_at_start()
    elif network := NETWORKS.get(name.strip().lower()):
        needs = Needs(networks=(network,))
    else:
        needs, settings = Needs(ROLES), type(settings)(model=name, **settings.model_dump(include=LOADING_SETTINGS))
    installed = [TOOLS[tool] for tool in available(list(TOOLS))]
    # A tool's network is None, and has given a warning, if it is not installed or cannot be fetched.
    networks = dict.fromkeys(network.name for network in needs.networks if network.get() is not None)
    ready = [*networks, *(pull_models(settings).values() if needs.roles else ())]
    for model in ready:
        click.echo(f"{model} is ready for use offline.")
    if failed := [tool.name for tool in installed if tool.is_missing]:
        raise SettingsError(f"{failed[0]} is not ready, for the reason above. Pull again, or set debate_tools.")
    if not (name or needs.roles):
        click.echo("This configuration needs no language model, so none was downloaded.")
    elif not ready:
        click.echo("This configuration uses model servers only. There is nothing to download.")


def embedded_models(settings: Settings) -> list[str]:
    """Their names as they are configured. There are none if the configuration needs no language model."""
    from insightsee_ros.answerers.catalog import Answerers

    specs = [*map(settings.agent_model, ROLES), settings.judge.over(settings), settings.standby.over(settings)]
    names = [spec.model for spec in (*specs, settings.fallback_model()) if spec and not spec.base_url]
    return list(dict.fromkeys(names)) if Answerers(settings).needed_at_start().roles else []


def pull_models(settings: Settings) -> dict[str, str]:
    """Download and load each embedded model. The result maps configured names, such as `auto`, to real names."""
    from insightsee_ros.api import Engine
    from insightsee_ros.engine.single_model import as_calibrated, settings_of_one_model
    from insightsee_ros.settings.model import ModelSpec

    pulled = {}
    for name in embedded_models(settings):
        spec = ModelSpec(model=name)
        own = settings_of_one_model(spec, settings)
        try:
            own = own.changed(as_calibrated(spec, settings))
        except SettingsError as error:  # a robot's image may be built before its calibration exists
            warning = f"Warning: the calibration is ignored, and may need another model. {printable(str(error))}"
            click.echo(warning, err=True)
        with Engine(own) as engine:
            pulled[name] = engine.load().result()["decider"]
    return pulled
