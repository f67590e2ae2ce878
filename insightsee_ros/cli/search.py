"""`insightsee search`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from insightsee_ros.cli.common.options import model_flags, settings_from, timeout_flag
from insightsee_ros.core import Status, user_path
from insightsee_ros.core.recalling import DEFAULT_MAX_RESULTS, SearchDecision, SourceSearch

_INCOMPLETE = 3


@click.command()
@click.argument("text")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--topic", metavar="T", default="", help="The image topic of the bags. Optional if a bag has only one.")
@click.option(
    "--top", metavar="N", type=click.IntRange(1, 1000), default=DEFAULT_MAX_RESULTS, help="Give at most N. Default: 10."
)
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@click.option("--out", metavar="DIR", type=user_path, help="Write the pictures and a labels.csv, for `review`.")
@click.option("--strategy", metavar="NAME", help="Let the agents check the best frames, and not the detector.")
@click.option("--expect", default="", metavar="ANSWER", help="If TEXT is a question: the answer to look for.")
@timeout_flag
@model_flags
def search(
    text: str,
    sources: tuple[str, ...],
    topic: str,
    top: int,
    as_json: bool,
    out: Path | None,
    strategy: str | None,
    expect: str,
    **flags: Any,
) -> None:
    """Find what TEXT describes, such as "pallet", in bags, folders of pictures, records or a memory. Needs no ROS.

    TEXT may also be a question, or the name of one in --config. The first search of a source makes its index, which
    later searches use again. Exits with 1 if there is none, and with 3 if none was found but that is not certain.
    """
    from insightsee_ros.data.bags.sampling import check_no_sheet
    from insightsee_ros.engine.runtime import EngineRuntime
    from insightsee_ros.memory.search import searching
    from insightsee_ros.memory.sheet import write_matches
    from insightsee_ros.review.shell import shell_command
    from insightsee_ros.settings.store import SettingsStore

    if out:
        check_no_sheet(out)
    request = SourceSearch(text, max_results=top, strategy=strategy, expect=expect)
    store = SettingsStore(settings_from(**flags), more_strategies=filter(None, [strategy]))
    try:
        with EngineRuntime(store) as engine, searching(engine, request, sources, topic=topic) as searched:
            code = _show(searched.decision, as_json=as_json)
            if out and searched.found:
                write_matches(searched, out)
                click.echo(f"Label the pictures in a browser with:\n  {shell_command('review', out)}", err=True)
    except KeyboardInterrupt:
        click.echo("\nStopped. The index is kept, and the same command goes on from here.", err=True)
        code = _INCOMPLETE
    raise click.exceptions.Exit(code)


def _show(decision: SearchDecision, *, as_json: bool) -> int:
    """Returns the exit code. No failure has the code 1, which means that there was none."""
    from insightsee_ros.memory.search import place_of

    if decision.status not in (Status.ANSWERED, Status.UNSURE):
        click.echo(f"Error: {decision.message}", err=True)
        return 2 if decision.status is Status.BAD_REQUEST else _INCOMPLETE
    lines = (f"{match.score:.2f}  {place_of(match)}" for match in decision.matches)
    for line in [json.dumps(list(map(asdict, decision.matches)))] if as_json else lines:
        click.echo(line)
    if decision.message:
        click.echo(decision.message, err=True)
    return _INCOMPLETE if decision.status is Status.UNSURE else int(not decision.as_expected)
