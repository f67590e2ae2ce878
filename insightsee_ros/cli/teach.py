"""`insightsee teach`."""

import json
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from insightsee_ros.cli.common.limits import guarantee_flags, guaranteed_false_limits
from insightsee_ros.cli.common.options import settings_from
from insightsee_ros.core import SettingsError, printable, user_path

if TYPE_CHECKING:
    from insightsee_ros.teaching.examples import Labels
    from insightsee_ros.teaching.files import Outcome
    from insightsee_ros.teaching.summary import Taught


@click.command()
@click.argument("paths", metavar="LABELS...", nargs=-1, required=True, type=Path)
@click.option(
    "--out",
    metavar="FILE|DIR/",
    required=True,
    help="The file to write, or a folder for one file a question. An earlier file is kept as FILE.1.",
)
@click.option(
    "--question",
    metavar="TEXT",
    default="",
    help="The question, or its name. Needed when the labels have several questions, or none.",
)
@click.option(
    "--normal",
    metavar="ANSWER",
    type=click.Choice(["yes", "no"], case_sensitive=False),
    help="Learn from normal pictures, which need no labels. A picture like them gets this answer, yes or no.",
)
@guarantee_flags
@click.option("--config", metavar="FILE", help="The node's YAML file, with its cameras and named questions.")
@click.option("--images", metavar="DIR", type=user_path, help="The folder of the pictures, as for eval.")
@click.option("--bag", metavar="PATH", type=user_path, help="The rosbag that the rows refer to, as for eval.")
@click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
def teach(
    paths: tuple[Path, ...],
    out: str,
    question: str,
    normal: str | None,
    max_error: float | None,
    max_false: tuple[str, ...],
    config: str | None,
    images: Path | None,
    bag: Path | None,
    as_json: bool,
) -> None:
    """Learn a question from pictures, so that a robot answers it in a fraction of a second.

    It learns a yes/no or choice question, a gauge (a question of kind number), or with --normal, what a place usually
    looks like. LABELS is anything that `insightsee eval` reads: a labelled sample, the node's records, or a folder with
    a subfolder of pictures for each answer. Give the robot's --config, so that the pictures get its stations, rotation
    and regions.

    Exit codes: 0 written; 1 a question cannot be learned from these labels; 2 bad input.
    """
    if not find_spec("sklearn"):
        raise SettingsError(
            "Teaching needs scikit-learn, which is not installed. Run `make install` or `pip install '.[teach]'` "
            "in the checkout, or scripts/install_deps on a robot."
        )
    from threadpoolctl import threadpool_limits

    from insightsee_ros.answerers.taught.file import is_classifier
    from insightsee_ros.data.output_files import checked_destination, checked_folder
    from insightsee_ros.networks.runtime import follow_use_gpu
    from insightsee_ros.teaching import learners
    from insightsee_ros.teaching.earlier import Earlier
    from insightsee_ros.teaching.files import Teacher
    from insightsee_ros.teaching.questions import open_questions, the_only

    def within_limits(labels: "Labels") -> "Taught":
        limits = guaranteed_false_limits(max_false, [own.item for own in labels.examples])
        return learners.teach(labels, max_error=max_error, max_false=limits)

    is_folder = out.endswith("/") or user_path(out).is_dir()
    path = user_path(out).resolve() if is_folder else checked_destination(Path(out), "a classifier", is_classifier)
    settings, normal = settings_from(config=config, assignments=()), normal or ""
    follow_use_gpu(settings.use_gpu)
    config_file = user_path(config) if config and user_path(config).is_file() else None  # a preset has no camera
    teacher, outcomes = Teacher(settings, Earlier(path, paths, config_file, images, bag), within_limits), []
    with (
        open_questions(paths, settings, question=question, normal=normal, images=images, bag=bag) as questions,
        threadpool_limits(1, "blas"),  # more threads gain little, and are ten times slower on a busy machine
    ):
        if is_folder:
            each = teacher.into_folder(questions, checked_folder(path), normal)
        else:
            each = iter([teacher.into_file(the_only(questions), path, normal)])
        for outcome in each:
            outcomes.append(outcome)
            _show(outcome, Path(out, outcome.file.name) if is_folder else Path(out), as_json=as_json)
    if as_json:
        summaries = [outcome.summary.model_dump(mode="json") for outcome in outcomes]
        click.echo(json.dumps(summaries if is_folder else summaries[0]))
    refused = [
        outcome.summary.name or repr(outcome.summary.question) for outcome in outcomes if outcome.summary.refusal
    ]
    if outcomes[1:]:
        missing = f" These could not be learned: {', '.join(refused)}." if refused else ""
        click.echo(
            printable(f"Taught {len(outcomes) - len(refused)} of {len(outcomes)} questions.{missing}"), err=as_json
        )
    if refused:
        raise click.exceptions.Exit(1)
    flags = shlex.join(["--strategy", "taught", "--classifier", out, *(["--config", config] if config else [])])
    click.echo(
        f"Test it on labelled pictures that it has not seen, with `insightsee eval` and the flags {flags}\n"
        "If it passes, name it in the setting `classifiers`, and ask with `strategy: taught`.",
        err=as_json,
    )


def _show(outcome: "Outcome", shown: Path, *, as_json: bool) -> None:
    summary = outcome.summary
    if not as_json and summary.learner:
        click.echo(printable("\n".join(summary.lines())))
    for warning in summary.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)
    if summary.refusal:
        title = "" if summary.learner else f"{summary.name or summary.question}: "
        kept = f", and {shown} is still the earlier file" if outcome.file.exists() else ""
        click.echo(printable(f"Error: {title}{summary.refusal} Nothing was written{kept}."), err=True)
    else:
        kept = f" The file that it replaces is kept as {outcome.copy}." if outcome.copy else ""
        click.echo(f"Wrote {shown}.{kept}", err=as_json)
