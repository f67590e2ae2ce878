"""`insightsee doctor`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from insightsee_ros.cli.common.options import model_flags, with_flags
from insightsee_ros.core import Finding

if TYPE_CHECKING:
    from insightsee_ros.settings.settings import Settings

_MAX_WAIT_SECONDS = 3600


@click.command()
@click.option("--image", metavar="TOPIC", help="The default camera's topic, without /compressed. Default: image.")
@click.option("--remap", "rules", metavar="FROM:=TO", multiple=True, help="The node's other remappings. Repeatable.")
@click.option("--namespace", default="/", metavar="NAME", help="The node's namespace.")
@click.option("--use-sim-time/--no-use-sim-time", "sim_time", default=None, help="Use /clock. Default: from --config.")
@click.option("--wait", default=10.0, metavar="S", help="Listen to the cameras for at most S seconds. Default: 10.")
@click.option("--only", type=click.Choice(["cameras", "models"]), help="Run only this group of checks.")
@model_flags
def doctor(
    image: str | None,
    rules: tuple[str, ...],
    only: str | None,
    namespace: str,
    sim_time: bool | None,
    wait: float,
    config: str | None,
    **flags: Any,
) -> None:
    """Check the cameras, their depth, QoS and clocks, and that each model can see. Exits with 1 if a check fails.

    Give the same configuration and remappings as you give the node. The node does not have to be running.
    Each model is asked about two generated pictures, and an embedded model is timed on one more for each strategy.
    No camera frame is sent anywhere.
    """
    if any(":=" not in rule for rule in rules):
        raise click.BadParameter("write FROM:=TO, such as wrist/image:=/arm/image_raw.", param_hint="--remap")
    if not 0 < wait <= _MAX_WAIT_SECONDS:
        raise click.BadParameter(f"give seconds, above 0 and at most {_MAX_WAIT_SECONDS}.", param_hint="--wait")
    from insightsee_ros.cli.common.display import Display
    from insightsee_ros.memory.health import check_memory
    from insightsee_ros.nodes.doctor.models import check_models
    from insightsee_ros.settings.file import Config, load_config
    from insightsee_ros.settings.settings import Settings

    remaps = dict(rule.split(":=", 1) for rule in rules) | ({} if image is None else {"image": image})
    configured = load_config(config, namespace=namespace) if config else Config(Settings(), use_sim_time=False)
    settings, display, grades = with_flags(configured.settings, **flags), Display(), Counter[str]()
    sim_time = configured.use_sim_time if sim_time is None else sim_time
    ros = {"remaps": remaps, "namespace": namespace, "sim_time": sim_time, "wait": wait}
    cameras = () if only == "models" else _check_cameras(settings, **ros)
    for finding in chain(cameras, () if only == "cameras" else chain(check_models(settings), check_memory(settings))):
        display.finding(finding)
        grades[finding.grade] += 1
    click.echo("\n" + ", ".join(f"{count} {grade}" for grade, count in sorted(grades.items())))
    raise click.exceptions.Exit(int("failed" in grades))


def _check_cameras(settings: Settings, **ros: Any) -> Iterable[Finding]:
    try:
        from insightsee_ros.nodes.doctor.cameras import check_cameras
    except ImportError as error:
        why = f"These checks need ROS 2 ({error}). Source its setup file or, on x86_64 Linux, install the `ros` extra."
        return [Finding("skipped", "cameras, QoS and clocks", why)]
    return check_cameras(settings, **ros)
