"""`insightsee eval`."""

from typing import Any

import click

from insightsee_ros.cli.common.limits import gate_flags
from insightsee_ros.cli.common.options import model_flags, on_doubt_flag, settings_from, timeout_flag


class _KeepingItsArguments(click.Command):
    """The run stores them, so that `insightsee review` can show the command that scores it again."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["arguments"] = tuple(args)
        return super().parse_args(ctx, args)


@click.command("eval", cls=_KeepingItsArguments)
@click.argument("dataset")
@click.option(
    "--out", metavar="RUN", help="The folder for the results. Repeat the command to resume, or to score new labels."
)
@click.option("--question", metavar="TEXT", help="The question, if DATASET has none. If it has several: only this one.")
@click.option("--strategy", "strategies", metavar="NAME", multiple=True, help="A strategy to score. Repeatable.")
@click.option("--reflect", is_flag=True, help="Self-reflection: ask twice, and ask again if the two answers differ.")
@click.option("--reflections", metavar="N", type=int, help="How often --reflect may ask again. Default: 1.")
@click.option("--repeats", metavar="N", type=int, help="Ask each question N times, with random sampling.")
@click.option("--sample", metavar="N", type=int, help="Use only N questions, with equal shares for the dimensions.")
@click.option("--seed", metavar="S", type=int, help="The random seed for --sample, --probes and the model. Default: 0.")
@click.option("--dimension", "dimensions", metavar="NAME", multiple=True, help="Only this dimension. Repeatable.")
@click.option("--probes", is_flag=True, help="Also ask each question with typing mistakes, and in another format.")
@click.option("--tolerance", metavar="T", type=float, help="How far off a number may be, in rows without a tolerance.")
@click.option("--images", metavar="DIR", help="The folder of the pictures, if they are not next to the dataset.")
@click.option("--bag", metavar="PATH", help="The rosbag that the times in the dataset refer to.")
@click.option("--concurrency", metavar="N", type=int, help="Requests at once. Default: 8, or 1 per embedded model.")
@click.option("--max-cost", metavar="C", type=float, help="Stop once the run has cost this much.")
@click.option("--dry-run", is_flag=True, help="Check every file, and estimate calls, tokens and cost.")
@gate_flags
@click.option("--ray", metavar="ADDRESS", help="Ask on the workers of this Ray cluster, such as auto or head:6379.")
@on_doubt_flag
@timeout_flag
@model_flags
def evaluate(**flags: Any) -> None:
    """Score a model on DATASET: a benchmark, or your own labels for pictures or a bag. Needs no ROS."""
    try:
        from insightsee_ros.cameras.transforms import use_one_opencv_thread
        from insightsee_ros.evaluation.evaluate import evaluate as run
        from insightsee_ros.evaluation.plan import Plan

        use_one_opencv_thread()
        plan_flags = {name: value for name in Plan.model_fields if (value := flags.pop(name)) is not None}
        arguments = click.get_current_context().meta["arguments"]
        raise click.exceptions.Exit(run(Plan(**plan_flags), settings_from(**flags), arguments=arguments))
    except KeyboardInterrupt:  # click would exit with 1, which means that a gate failed
        click.echo("\nThe run was interrupted. Run the same command to resume it.", err=True)
        raise click.exceptions.Exit(3) from None
