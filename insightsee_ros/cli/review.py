"""`insightsee review`."""

import gc
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from insightsee_ros.cli.common.page import announce_and_run, page_flags


@click.command()
@click.argument("folder", type=Path)
@page_flags
@click.option("--config", metavar="FILE", default="", help="The node's YAML file, for named questions and rotation.")
@click.option("--question", metavar="TEXT", default="", help="The question, if the rows have none.")
@click.option("--dataset", metavar="PATH", type=Path, help="The dataset of a run, if the run does not find it.")
@click.option("--images", metavar="DIR", type=Path, help="The folder of the pictures, as for eval.")
@click.option("--bag", metavar="PATH", type=Path, help="The rosbag that the rows refer to, as for eval.")
def review(host: str, port: int, no_browser: bool, **given: Any) -> None:
    """Label pictures in a browser. FOLDER is from `sample`, a folder of records, or a run. Needs no ROS or model."""
    gc.disable()  # the collector would go through the rows again and again, while they are read and at every save
    from insightsee_ros.cameras.transforms import use_one_opencv_thread
    from insightsee_ros.review.app import make_app
    from insightsee_ros.review.session import open_session
    from insightsee_ros.review.sources.opening import Inputs
    from insightsee_ros.web.server import listening

    use_one_opencv_thread()
    sys.setswitchinterval(0.0005)  # or a save waits 5 ms for the background work after each of its system calls
    with (
        open_session(Inputs(**given)) as session,
        listening(make_app(session), host=host, port=port) as server,
        suppress(KeyboardInterrupt),
    ):
        gc.freeze()
        gc.enable()
        notes = [f"{session.summary()} Press Ctrl-C when you are done."]
        if skipped := session.labels.source.skipped:
            name, reason = min(skipped.items())
            notes.append(f"Records that are not shown: {len(skipped)}. The first is {name}: {reason}")
        announce_and_run(server, *notes, no_browser=no_browser)
    click.echo(f"\n{session.summary()}")
    for purpose, command in session.next_commands():
        click.echo(f"{purpose}:\n  {command}")
