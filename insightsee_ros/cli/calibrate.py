"""`insightsee calibrate`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from insightsee_ros.cli.common.limits import guarantee_flags, guaranteed_false_limits
from insightsee_ros.core import Incomplete, printable

if TYPE_CHECKING:
    from collections.abc import Sequence

    from insightsee_ros.confidence.file import Fit
    from insightsee_ros.confidence.max_false import MaxFalse
    from insightsee_ros.confidence.sample import Sample


@click.command()
@click.argument("folder", metavar="RUN", type=Path)
@click.option("--out", metavar="FILE", required=True, type=Path, help="The calibration file to write.")
@guarantee_flags
@click.option("--strategy", "strategies", metavar="NAME", multiple=True, help="Repeatable. Default: all of the agents.")
def calibrate(
    folder: Path, out: Path, max_error: float | None, max_false: tuple[str, ...], strategies: tuple[str, ...]
) -> None:
    """Calibrate confidence on a finished run, and choose when to say unsure. Needs no model and no dataset."""
    from insightsee_ros.confidence.file import Calibration, is_calibration
    from insightsee_ros.confidence.threshold import NoFit
    from insightsee_ros.data.output_files import checked_destination, write_atomically
    from insightsee_ros.evaluation.calibrating import fit, usable_answers, usable_rows
    from insightsee_ros.evaluation.results.groups import grouped_rows
    from insightsee_ros.evaluation.results.run_folder import RunFolder

    run, path = RunFolder.finished(folder), checked_destination(out, "a calibration", is_calibration)
    all_rows, notes = grouped_rows(run)
    try:
        chosen = usable_rows(run, all_rows, strategies)
    except Incomplete as error:
        click.echo(f"Error: {error}", err=True)
        raise click.exceptions.Exit(3) from error

    limits = guaranteed_false_limits(max_false, all_rows)
    if not strategies and (others := sorted({row.strategy for row in all_rows} - chosen.keys())):
        notes.append(f"The rows of {' and '.join(others)} are left out, because a calibration does not apply to them.")
    for note in notes:
        click.echo(f"Note: {printable(note)}", err=True)

    fits = []
    for name, rows in chosen.items():
        answers = usable_answers(run, rows)
        if left_out := ", ".join(f"{count} {reason}" for reason, count in answers.left_out.most_common()):
            click.echo(f"{name}: Rows left out: {left_out}.", err=True)
        try:
            fits.append(fit(run, rows, answers, max_error, limits))
            _show(fits[-1], answers, limits)
        except NoFit as reason:
            click.echo(f"{name}: {reason}", err=True)
    if len(fits) < len(chosen):
        kept = f", and {out} is still the earlier file" if path.exists() else ""
        flags = " ".join(f"--strategy {done.strategy}" for done in fits)
        click.echo(f"Nothing was written{kept}." + (f" To leave the rest out, add {flags}." if fits else ""), err=True)
        raise click.exceptions.Exit(1)

    write_atomically(path, Calibration(fits=tuple(fits)).to_json())
    if temperature := run.manifest["conditions"]["temperature"]:
        click.echo(f"Note: the run had temperature {temperature:g}, so the node must use the same.", err=True)
    click.echo(f"Wrote {out}. Give it to the node as the setting `calibration`.")


def _show(fit: Fit, answers: Sample, limits: Sequence[MaxFalse]) -> None:
    from insightsee_ros.confidence.per_answer import count_per_answer, per_answer_table, per_answer_warnings

    examples = ", ".join(f"{raw:g} becomes {fit.confidence(raw):.3f}" for raw in (0.7, 0.9, 0.99, 1))
    lines = [f"{fit.strategy}: Fitted on {fit.rows} answers in {fit.groups} groups.", f"Raw confidence {examples}."]
    if fit.scope:
        lines.append(f"It applies only to {fit.scope}.")
    if guarantee := fit.guarantee:
        lines.append(
            f"Under {fit.threshold:.3f} the answer is unsure. In this run, that answers {guarantee.share_answered:.1%} "
            f"of the questions, with {guarantee.observed_error:.1%} of those wrong."
        )
        lines.append(guarantee.in_words())
    counts = count_per_answer(answers, guarantee.raw_threshold if guarantee else 0.0)
    click.echo("\n  ".join(map(printable, [*lines, *per_answer_table(counts)])))
    max_error = guarantee.max_error if guarantee else None
    for warning in per_answer_warnings(counts, max_error=max_error, max_false=limits):
        click.echo(f"Warning: {fit.strategy}: {printable(warning)}", err=True)
