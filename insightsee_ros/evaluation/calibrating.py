"""Turns the rows of a finished run into samples of answers, and fits a calibration to them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from insightsee_ros.answerers.base import TaughtAnswerer
from insightsee_ros.answerers.catalog import answerer_type
from insightsee_ros.cameras.stations.station import IDENTITY_KEY
from insightsee_ros.confidence.file import Fit, FittedQuestion
from insightsee_ros.confidence.fitting import checked_groups, fit_curve, scope_of
from insightsee_ros.confidence.max_false import MaxFalse
from insightsee_ros.confidence.sample import Answer, Sample
from insightsee_ros.confidence.threshold import guarantee
from insightsee_ros.core import Identity, Incomplete, InputError, Status, differences, digest
from insightsee_ros.evaluation.results.row import Key, Row
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.results.statistics import by_strategy


def usable_rows(run: RunFolder, all_rows: Sequence[Row], strategies: Sequence[str] = ()) -> dict[str, list[Row]]:
    """Splits the run's grouped rows by strategy, with a node's raw confidences. Raises if those are not known.

    Without `strategies`, it takes all those to which a calibration applies.
    """
    if run.manifest["conditions"]["reflect"]:
        raise InputError(
            f"{run.folder} was made with self-reflection, so its answers differ from those that a node gives. "
            "Run it again without --reflect (reflect:=false)."
        )
    if (missing := run.manifest["rows"] - len(run.rows)) > 0:
        raise Incomplete(f"{run.folder} lacks {missing} rows. Run the same `insightsee eval` again to finish it.")
    present = by_strategy(map(with_raw_confidence, all_rows))
    if unknown := set(strategies) - set(present):
        raise InputError(f"{run.folder} has no strategy {min(unknown)!r}. Use {', '.join(present)}.")
    applicable = [name for name in present if answerer_type(name).takes_thresholds]
    chosen = {name: rows for name, rows in present.items() if name in (strategies or applicable or present)}
    if refused := [name for name in chosen if name not in applicable]:
        cause, cure = f"the strategy {refused[0]}, which has thresholds of its own", "Calibrate a run of the agents."
        if issubclass(answerer_type(refused[0]), TaughtAnswerer):
            cure = "For a guarantee on what is taught, give --max-error or --max-false to `insightsee teach`."
        raise InputError(f"A calibration does not apply to {cause}. {cure}")
    for name, rows in chosen.items():
        if any(run.configuration_of(row).get("calibration") or row.calibrated for row in rows):
            raise InputError(
                f"{run.folder} was made with a calibration, so its answers are already calibrated or withheld. "
                "Run it again into another --out, with --set calibration=."
            )
        if len(identities := list(_identities(run, rows).values())) > 1:
            cause = differences(*identities[:2]) or "a node does not say how they differ, and each station counts"
            raise InputError(
                f"The rows of {name} come from several configurations: {cause}. Run `insightsee eval` into another "
                "--out, and with --question if a named question has settings of its own."
            )
        if unscored := usable_answers(run, rows).left_out["unscored"]:
            raise Incomplete(
                f"{unscored} answers of {name} are unscored, and the rest would make the model look better than it is. "
                "Run the same `insightsee eval` with a judge that works: it scores them without asking again."
            )
    return chosen


def with_raw_confidence(row: Row) -> Row:
    return row if row.raw_confidence is None else replace(row, confidence=row.raw_confidence, calibrated=False)


def fit(
    run: RunFolder, rows: Sequence[Row], own: Sample, max_error: float | None, max_false: Sequence[MaxFalse] = ()
) -> Fit:
    """Fits the curve of one strategy, and a threshold if a limit is given. Raises NoFit if the data is too weak."""
    groups = checked_groups(own)
    [((config_id, model), identity)] = _identities(run, rows).items()
    fitted_on = {answer.item for answer in own.answers}
    items = {row.id: row for row in rows if row.id in fitted_on}.values()
    return Fit(
        strategy=rows[0].strategy,
        model=model,
        config_id=config_id,
        identity=identity if run.can_be_resumed else None,
        rows=len(own.answers),
        groups=groups,
        logprobs=2 * sum(row.logprobs for row in rows) >= sum(row.confidence is not None for row in rows),
        curve=fit_curve(own.answers),
        guarantee=guarantee(own, max_error, max_false) if max_error or max_false else None,
        scope=scope_of([FittedQuestion.of(row.question, row.kind, row.choices, row.name) for row in items]),
    )


def usable_answers(run: RunFolder, rows: Sequence[Row]) -> Sample:
    """The usable answers among `rows`, which must all be of one strategy.

    A withheld guess is an answer. No judge has seen it, so free text counts as right only if a rule says so.
    """
    left_out = Counter(reason for row in rows if (reason := _exclusion_reason(row)))
    asked = [row for row in rows if not _exclusion_reason(row)]
    guesses = {row.key: row.best_guess for row in asked if row.guess_withheld}
    guesses |= _guesses_below_threshold(run, [row for row in asked if not row.guess_withheld])
    answers, unanswered = [], []
    for row in asked:
        name, label = f"{row.id} {row.repeat}", row.answer_kind.category(row.reference or "")
        is_open = not row.answer_kind.has_few_answers
        blank = Answer(0.0, False, row.group, name, item=row.id, label=label, is_open=is_open)
        is_unsure = row.status == Status.UNSURE and row.key not in guesses
        if is_unsure or row.confidence is None:
            left_out["unsure" if is_unsure else "without a confidence"] += 1
            unanswered.append(blank)
        else:
            right = row.is_right(guesses[row.key]) if row.key in guesses else row.score == 1
            given = row.answer_kind.category(guesses.get(row.key, row.answer))
            answers.append(blank._replace(confidence=row.confidence, right=right, given=given))
    return Sample(answers, len(asked), left_out, unanswered)


def _exclusion_reason(row: Row) -> str:
    reasons = {
        "probes": bool(row.probe),
        "unlabelled": row.reference is None,
        "failed": row.failed,
        "by the fallback model": row.fallback,
        "cut short": row.cut_short,
        "unscored": row.status == Status.ANSWERED and row.score is None,
    }
    return next((reason for reason, applies in reasons.items() if applies), "")


def _guesses_below_threshold(run: RunFolder, rows: list[Row]) -> dict[Key, str]:
    """The best guesses of the rows that are unsure only because of a user's threshold.

    A run through a node does not know the threshold, but the threshold is below the confidence of every given answer.
    If any guess is free text, none is returned: no judge has scored it, and the others alone would be a biased sample.
    """
    if all(own.get("min_confidence") == 0 and not own.get("calibration") for own in map(run.configuration_of, rows)):
        return {}
    known = [(row, row.confidence) for row in rows if row.confidence is not None]
    least = min((confidence for row, confidence in known if row.status == Status.ANSWERED), default=float("inf"))
    guessed = [whole for row, confidence in known if confidence < least and (whole := run.full_row(row.key)).best_guess]
    return {} if any(row.answer_kind.is_free_text for row in guessed) else {row.key: row.best_guess for row in guessed}


def _identities(run: RunFolder, rows: Sequence[Row]) -> dict[tuple[str, str], Identity]:
    """The identities of the rows, by config_id and model. A calibration holds at any station, so they name none."""
    found = {}
    for row in {(r.configuration, r.config_id, r.model): r for r in rows if not (r.failed or r.fallback)}.values():
        identity = dict(run.configuration_of(row)["identity"])
        config_id = digest(identity) if identity.pop(IDENTITY_KEY, None) else row.config_id
        if row.config_id:  # a picture of another place may have reached no model
            found[config_id, row.model] = identity
    return found
