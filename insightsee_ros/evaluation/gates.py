"""Pass or fail, for a user's CI."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from insightsee_ros.core.kind import Kind
from insightsee_ros.core.task import normalise
from insightsee_ros.evaluation.datasets.dataset import Dataset
from insightsee_ros.evaluation.errors import InputError
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.evaluation.report.statistics import by_strategy, paired
from insightsee_ros.evaluation.row import Row
from insightsee_ros.evaluation.store import Run


@dataclass(frozen=True)
class Ruling:
    passed: bool | None
    """None when rows that nobody scored could tip it either way."""
    text: str


class Gates:
    """Made before the run, so that a gate which could never be checked costs no model call."""

    def __init__(self, plan: Plan, dataset: Dataset) -> None:
        self._min_accuracy = plan.min_accuracy
        self._max_false = [_limit(text, dataset) for text in plan.max_false]
        self._baseline = _baseline(plan, dataset) if plan.baseline else {}
        if plan.min_accuracy is not None and all(item.reference is None or item.probe for item in dataset.items()):
            raise InputError("min_accuracy needs labels, and no row has an answer. Fill them in.")

    def rulings(self, run: Run) -> Iterator[Ruling]:
        for strategy, rows in by_strategy(run.rows.values()).items():
            labelled = [row for row in rows if row.reference is not None and not row.probe]
            if self._min_accuracy is not None:
                yield _accuracy(strategy, labelled, self._min_accuracy)
            for answer, most, ids in self._max_false:
                others = [row for row in labelled if row.id in ids]
                false = sum(normalise(row.answer) == answer for row in others)
                share = f"{false} of {len(others)} rows labelled otherwise ({false / len(others):.2%})"
                yield Ruling(
                    false / len(others) <= most, f"{strategy}: said {answer!r} to {share}; at most {most:.2%}."
                )
            if strategy in self._baseline:
                yield _against_baseline(strategy, labelled, self._baseline[strategy])


def _accuracy(strategy: str, rows: list[Row], least: float) -> Ruling:
    low = sum(row.score or 0.0 for row in rows) / len(rows)
    high = low + sum(row.score is None for row in rows) / len(rows)
    figure = f"{low:.2%}" if low == high else f"from {low:.2%} to {high:.2%}, as some rows are unscored"
    passed = True if low >= least - 1e-12 else False if high < least else None
    return Ruling(passed, f"{strategy}: accuracy {figure}; at least {least:.2%}.")


def _against_baseline(strategy: str, rows: list[Row], baseline: list[Row]) -> Ruling:
    if not (change := paired(rows, baseline)):
        return Ruling(None, f"{strategy}: no item is scored both here and in the baseline.")
    figure = f"{change['difference']:+.1%} ({change['low']:+.1%} to {change['high']:+.1%}) on {change['items']} items"
    return Ruling(change["high"] >= 0, f"{strategy}: {figure} against the baseline; not wholly below zero.")


def _limit(text: str, dataset: Dataset) -> tuple[str, float, set[str]]:
    """The answer, its share, and the items that are labelled otherwise."""
    answer, _, share = text.rpartition("=")
    answer = {"true": "yes", "false": "no"}.get(normalise(answer), normalise(answer))
    try:
        most = float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
    except ValueError:
        most = -1
    if not answer or not 0 <= most <= 1:
        raise InputError(f"max_false is {text!r}. Write an answer and a share from 0 to 1, such as yes=0.01.")
    labels = {item: normalise(item.reference) for item in dataset.items() if item.reference and not item.probe}
    its_questions = {item.question for item, label in labels.items() if label == answer}
    by_kind = {Kind.YES_NO: answer in ("yes", "no"), Kind.COUNT: answer.isdecimal()}
    # Questions that could never get this answer would only thin the share.
    open_to_it = [
        item
        for item in labels
        if by_kind.get(item.kind) or answer in map(normalise, item.choices) or item.question in its_questions
    ]
    if not open_to_it:
        raise InputError(f"max_false {text}: no question here can be answered {answer!r}. Check its spelling.")
    if not (others := {item.id for item in open_to_it if labels[item] != answer}):
        raise InputError(f"max_false {text}: no row is labelled otherwise, so it cannot be measured. Add some.")
    return answer, most, others


def _baseline(plan: Plan, dataset: Dataset) -> dict[str, list[Row]]:
    """For each strategy, the baseline's rows of that name, or of its only strategy."""
    run = Run.finished(Path(plan.baseline).expanduser())
    if run.folder.resolve() == Path(plan.out).expanduser().resolve():
        raise InputError("baseline is the run's own folder. Give an earlier run.")
    if any(row.failed and not row.unreadable for row in run.rows.values()) or len(run.rows) < run.manifest["rows"]:
        raise InputError(f"The baseline {run.folder} is incomplete. Finish it with the command that began it.")
    digests = {(item.id, item.digest) for item in dataset.items()}
    if not (theirs := by_strategy(row for row in run.rows.values() if (row.id, row.item_digest) in digests)):
        raise InputError(f"The baseline {run.folder} shares no item with this dataset. Give a run on the same data.")
    if len(theirs) == 1:
        return dict.fromkeys(plan.strategies, *theirs.values())
    if missing := set(plan.strategies) - theirs.keys():
        raise InputError(f"The baseline has {', '.join(theirs)}, but not {min(missing)}. Give a run that has it.")
    return theirs
