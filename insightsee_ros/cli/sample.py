"""`insightsee sample`."""

from pathlib import Path
from typing import Any

import click

from insightsee_ros.cli.common.options import choice_flag, settings_from
from insightsee_ros.core import Content, Question, printable


@click.command()
@click.argument("bags", metavar="BAG...", nargs=-1, required=True, type=Path)
@click.option("--topic", metavar="T", default="", help="The image topic. Optional if a bag has only one.")
@click.option(
    "--content",
    type=click.Choice(["auto", "light", "depth", "thermal"], case_sensitive=False),
    default="auto",
    help="What the camera measures. The default, auto, guesses it from the encoding and the topic name.",
)
@click.option("--every", metavar="S", type=click.FloatRange(0.001, 1e9), help="Take a picture every S seconds.")
@click.option("--on", metavar="TOPIC", default="", help="Take a picture at each message on this topic.")
@click.option(
    "--max",
    "most",
    metavar="N",
    type=click.IntRange(1),
    help="Keep at most N pictures, evenly spread. For visits, that is N of each station.",
)
@click.option("--question", metavar="Q", default="", help="The question to label, or its name in the settings.")
@choice_flag
@click.option("--config", metavar="FILE", help="The node's YAML file, to find the visits to its stations.")
@click.option("--out", metavar="DIR", required=True, type=Path, help="The folder for the pictures and labels.csv.")
def sample(
    bags: tuple[Path, ...],
    topic: str,
    content: Content,
    every: float | None,
    on: str,
    most: int | None,
    question: str,
    choices: tuple[str, ...],
    config: str | None,
    out: Path,
) -> None:
    """Extract pictures from rosbags, and write a CSV file for their labels. Needs no ROS and no model.

    With --config, it finds each visit to each station, and writes its best frame for each question there. For a
    question without a station, give --question, and --every or --on.
    """
    from insightsee_ros.answers.task import Task
    from insightsee_ros.data.bags.sampling import sample_bags
    from insightsee_ros.data.bags.visits import VisitFinder
    from insightsee_ros.data.records.format import LABELS_FILE
    from insightsee_ros.review.shell import shell_command

    times: dict[str, Any] = {"topic": topic, "content": content, "every": every or 0, "on": on}
    settings = settings_from(config=config, assignments=()) if config else None
    name = settings.name_of(question) if settings and question else ""
    if settings and (not question or (name and settings.questions[name].station)):
        if choices or (every and on):
            raise click.UsageError("The questions at stations take no --choice, and only one of --every and --on.")
        count, visits_to = VisitFinder(settings, only=name, **times).sample(bags, out, most=most or 0)
        for station, visits in visits_to.items():
            click.echo(printable(f"Found {visits} visit{'s' * (visits != 1)} to {station.path}."))
    elif not question:
        raise click.UsageError("Give --question, or the --config that declares the stations.")
    elif bool(every) == bool(on):
        raise click.UsageError("Give either --every or --on.")
    else:
        Task.of(Question(question, choices))  # this raises for a bad question or bad choices
        count = sample_bags(bags, out, most=most or 0, question=question, choices=choices, **times)
    click.echo(f"Wrote {count} pictures and {out / LABELS_FILE}. Label them in a browser with:")
    click.echo(f"  {shell_command('review', out, {'--config': config})}")
    if not config:
        click.echo("If the node's YAML file declares this question, add it with --config, there and for `teach`.")
