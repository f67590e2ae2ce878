"""Runs a whole evaluation, from a Plan to an exit code. `insightsee eval` and the evaluation node both call this."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager

from insightsee_ros.core import Incomplete, InputError, user_path
from insightsee_ros.evaluation.acceptance.acceptance import DONE, EXIT_CODES, INCOMPLETE, Criteria
from insightsee_ros.evaluation.acceptance.gates import check_gates
from insightsee_ros.evaluation.cluster.connection import cluster_at
from insightsee_ros.evaluation.guesses import asking_for_every_answer, settings_of_the_run
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.evaluation.report import terminal
from insightsee_ros.evaluation.report.publish import publish
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.running.backend import Backend, LocalBackend
from insightsee_ros.evaluation.running.camera_replay import CameraReplay
from insightsee_ros.evaluation.running.estimate import estimate, has_prices
from insightsee_ros.evaluation.running.evaluator import Evaluator
from insightsee_ros.evaluation.running.question_loop import Ask
from insightsee_ros.evaluation.running.questions import RunQuestions, with_configured_strategies
from insightsee_ros.evaluation.running.taught import for_what_is_taught
from insightsee_ros.evaluation.running.tracker import Progress
from insightsee_ros.evaluation.scoring.baseline import Baseline, open_baseline
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

_HOW_TO_RESUME = "The finished rows are kept. Run the same command again to resume."


def evaluate(
    plan: Plan,
    settings: Settings,
    *,
    ask: Ask | None = None,
    on_progress: Callable[[Progress], None] | None = None,
    arguments: Sequence[str] = (),
) -> int:
    """Evaluates `ask`, or without it an Engine that has these settings. Raises SettingsError for bad input."""
    if not plan.dataset:
        raise InputError("No dataset is given. Name its file or folder.")
    if not (plan.out or plan.dry_run):
        raise InputError("The run needs a folder. Give --out RUN (in the node: out), or --dry-run to only check.")
    if ask and plan.ray:
        raise InputError("ray is set, but this evaluation asks one perception node. Use `insightsee eval --ray`.")

    if plan.repeats > 1 and not ask and "debate_tools" not in settings.given():
        settings = settings.changed({"debate_tools": ()})  # this is the InsightSee paper's protocol, so its debate too
    questions = RunQuestions(plan, settings)
    as_taught = None if ask else questions.as_taught  # a node has files of its own
    with plan.open_dataset(seed=settings.seed or 0, settings=settings, as_taught=as_taught) as dataset:
        if not plan.strategies:
            plan, dataset = with_configured_strategies(plan, dataset, settings)
        cameras = CameraReplay(dataset.items(), settings, as_taught)
        if not ask:
            dataset = for_what_is_taught(plan, dataset, questions, cameras)
        check_gates(plan, list(dataset.items()), has_baseline=bool(plan.baseline))
        baseline = None
        if plan.baseline:
            earlier = open_baseline(user_path(plan.baseline), user_path(plan.out))
            baseline = Baseline.checked(earlier, dataset, {s for i in dataset.items() for s in plan.strategies_for(i)})
        if plan.max_cost and not has_prices(dataset, plan, settings, questions):
            raise InputError("max_cost needs prices. Set input_price and output_price, for the judge too.")
        if plan.dry_run:
            if not ask:
                questions.check(dataset, plan)
            least, most = (estimate(dataset, plan, settings, questions, worst=worst) for worst in (False, True))
            terminal.show_estimate(dataset, plan, least, most)
            return DONE
        settings = settings_of_the_run(settings, plan, dataset)
        ask = ask and asking_for_every_answer(ask, settings)
        with RunFolder.for_writing(user_path(plan.out)) as run, _backend(plan, settings) as backend:
            evaluator = Evaluator(plan, dataset, run, baseline, questions, cameras, backend, ask, on_progress)
            return _run_and_report(evaluator, arguments)


def _run_and_report(evaluator: Evaluator, arguments: Sequence[str]) -> int:
    stop_reason, run = evaluator.run_until_stopped(), evaluator.run
    criteria = Criteria(evaluator.plan, evaluator.baseline, stopped=bool(stop_reason))
    has_gates = bool(evaluator.plan.gates())
    try:
        if run.rows and evaluator.has_started:
            run.save_command(arguments)
            summary = publish(run, evaluator.dataset, evaluator.cameras.whole_pictures, criteria)
            terminal.show(summary, run.folder / "report.html")
            if not stop_reason:
                if not evaluator.has_questions:
                    terminal.show_that_nothing_was_asked(run.folder, has_gates=has_gates)
                return EXIT_CODES[summary["verdict"]["result"]]
    except Incomplete as error:
        stop_reason = stop_reason or str(error)
    unchecked = ", so the gates were not checked" if has_gates else ""
    logger.error("The run is incomplete%s. %s\n%s", unchecked, stop_reason, _HOW_TO_RESUME)
    return INCOMPLETE


def _backend(plan: Plan, settings: Settings) -> AbstractContextManager[Backend]:
    """Turns off `fallback` and `cut_short`, because a score must not depend on server load or on an outage."""
    settings = settings.without("fallback").changed({"cut_short": False})
    if plan.ray:
        return cluster_at(plan.ray, settings, plan.strategies, concurrency=plan.concurrency)
    concurrency = plan.concurrency or settings.concurrency()
    return LocalBackend(settings.changed({"max_concurrent": concurrency}), plan.strategies)
