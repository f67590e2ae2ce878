"""`insightsee demo`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from insightsee_ros.cli.common.exits import exit_with
from insightsee_ros.cli.common.node import needing_ros
from insightsee_ros.cli.common.options import question_flags, settings_from
from insightsee_ros.cli.pull import pull_models
from insightsee_ros.core import Question, SettingsError

_CREDIT = "coffee.png from scikit-image: a photograph by Rachel Michetti, courtesy of Pikolo Espresso Bar (CC0)"
_QUESTION = "What lies on the saucer, partly hidden by the cup?"
_QUESTION_FOR_ANY_PICTURE = "What is the main object in the picture?"


@click.command()
@click.option("--image", metavar="FILE", help="Use this picture instead of the sample picture.")
@click.option("--question", metavar="TEXT", help="Ask this instead of the sample question.")
@question_flags
def demo(image: str | None, question: str | None, choices: tuple[str, ...], **flags: Any) -> None:
    """Start the node, publish a picture, call the service, and show the debate and the decision."""
    from insightsee_ros.cameras.pictures import read_picture
    from insightsee_ros.cli.common.display import Display
    from insightsee_ros.engine.runtime import EngineRuntime
    from insightsee_ros.settings.store import SettingsStore

    with needing_ros("The demo"):
        from insightsee_ros.nodes.demo import run

    if question is None:
        question = _QUESTION_FOR_ANY_PICTURE if image else _QUESTION
    settings, asked = settings_from(**flags), Question(question, choices)
    frame = read_picture(image or sample_picture())
    with EngineRuntime(SettingsStore(settings)) as engine:  # this raises for a missing API key or bad prompts
        needs = engine.pipeline.needs(engine.resolve(asked))  # and this for a bad question, before any download
    pull_models(settings)
    for network in needs.networks:
        network.get()  # or the node would download it within the question's timeout

    display = Display()
    display.line("picture", image or _CREDIT)
    display.line("question", question)
    decision = run(frame, asked, settings, display.turn)
    display.decision(decision)
    exit_with(decision)


def sample_picture() -> Path:
    if not (package := find_spec("skimage")):
        raise SettingsError("The demo's own picture comes with scikit-image. Install it, or give --image.")
    return Path(str(package.origin)).parent / "data" / "coffee.png"
