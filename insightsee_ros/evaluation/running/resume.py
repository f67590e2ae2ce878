"""A stored answer is kept only if it was given with today's settings and prompts. The run's data may change."""

from collections.abc import Sequence
from typing import Any

from insightsee_ros.cameras.stations.station import IDENTITY_KEY
from insightsee_ros.core import InputError, differences
from insightsee_ros.data.datasets.dataset import Dataset
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.evaluation.results.matching import Match, match_to_dataset
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.results.run_folder import Configuration, RunFolder
from insightsee_ros.evaluation.running.questions import RunConfigurations
from insightsee_ros.evaluation.scoring.relabelling import relabel_run

Kept = Sequence[tuple[Row, Item]]
"""The stored answers that the run keeps, each with its item."""


def check_format(run: RunFolder) -> None:
    if not (run.can_be_resumed or all(row.failed for row in run.stored_rows())):
        raise InputError(
            f"{run.folder} cannot be resumed, because the release that made it did not store all that its answers "
            f"depend on. Choose another --out. To compare the two runs, add --baseline {run.folder}."
        )


def start_or_resume(
    run: RunFolder, dataset: Dataset, plan: Plan, conditions: dict[str, Any], configurations: RunConfigurations
) -> Kept:
    """Raises if the run cannot go on. Otherwise makes its rows follow the dataset, and writes run.json.

    `conditions` are the flags that affect every answer of the run.
    """
    stored, kept = run.stored_rows(), []
    if all(row.failed for row in stored):
        run.discard_rows()  # nothing was answered, perhaps because of a mistyped model name, so any change is allowed
    else:
        if changed := differences(run.manifest["conditions"], conditions):
            raise cannot_resume(run, changed)
        matches = [_unless_given_up(match, plan) for match in match_to_dataset(stored, dataset)]
        kept = [(row, item) for row, item in matches if isinstance(item, Item) and not row.needs_retry]
        _check_questions(run, kept, plan)
        check_configurations(run, kept, configurations)
        relabel_run(run, matches)
    about = {"name": dataset.name, "format": dataset.format, "left_out": dataset.left_out, "digest": dataset.digest}
    run.save_manifest(
        dataset=about | {"items": sum(map(len, dataset.tasks))},
        conditions=conditions | {"strategy": sorted(plan.strategies)},
        configurations=run.configurations if kept else {},
        rows=plan.rows_for(dataset),
        gates=plan.gates(),
    )
    run.save_source(plan.source())
    return kept


def check_configurations(run: RunFolder, kept: Kept, configurations: RunConfigurations) -> None:
    """Call this again when the models have loaded, because more is known then."""
    for before, now in sorted({(row.configuration, configurations.id_of(item, row.strategy)) for row, item in kept}):
        if changed := differences(_flat(run.configurations[before]), _flat(configurations.by_id[now])):
            raise cannot_resume(run, changed)


def cannot_resume(run: RunFolder, difference: str) -> InputError:
    return InputError(f"{run.folder} cannot be resumed: {difference}. Undo that, or choose another --out.")


def _unless_given_up(match: Match, plan: Plan) -> Match:
    """A failed request of a strategy that is no longer named would never be retried, so it is dropped."""
    row, item = match
    is_given_up = row.needs_retry and isinstance(item, Item) and row.strategy not in plan.strategies_for(item)
    return Match(row, None) if is_given_up else match


def _flat(configuration: Configuration) -> dict[str, Any]:
    """To have no station is a known state, so that getting one counts as a change."""
    return {IDENTITY_KEY: "", **configuration["identity"], **configuration, "identity": None}


def _check_questions(run: RunFolder, kept: Kept, plan: Plan) -> None:
    """A run that shares no question with the dataset is most likely the wrong --out. Strategies may be added."""
    if not kept:
        earlier = run.manifest["dataset"]["name"]
        raise cannot_resume(
            run, f"it was run on {earlier}, and none of its answers is about a question and picture of this data"
        )
    for row, item in kept:
        if row.strategy not in (now := plan.strategies_for(item)):
            both = ",".join(dict.fromkeys([*run.manifest["conditions"]["strategy"], *plan.strategies]))
            raise InputError(
                f"{run.folder} cannot be resumed: the strategy was {row.strategy!r} and is now {', '.join(now)!r}. "
                f"To add a strategy, name them all: --strategy {both}. Otherwise choose another --out."
            )
