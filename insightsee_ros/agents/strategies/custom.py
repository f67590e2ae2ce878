"""A user's own strategy, which the settings name as `package.module:function`."""

import asyncio
import hashlib
import inspect
import logging
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from typing import Any

import anyio
from pydantic import TypeAdapter, ValidationError

from insightsee_ros.agents.panel import Panel, agents_of
from insightsee_ros.agents.stance import Verdict
from insightsee_ros.agents.strategies.debate import debate
from insightsee_ros.agents.strategies.strategy import TO_DEBATE, Strategy, debate_calls
from insightsee_ros.answers.task import Task
from insightsee_ros.core import Failure, SettingsError, Status, listed, printable
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

_FORM = "`async def function(panel, settings) -> Verdict`"
_VERDICT = TypeAdapter(Verdict)

DECLARATION = Strategy(
    run=debate,
    calls=debate_calls,
    templates=TO_DEBATE,
    settings=("max_rounds", "votes", "adaptive_steps"),
    can_be_cut_short=False,  # the leading stance could be an answer that the user's rule would not give
)
"""A user's strategy is taken to be like the paper's debate."""


def load_custom_strategy(name: str) -> Strategy:
    """Raises SettingsError when the function cannot be imported, or has the wrong form."""
    module_name, _, function_name = name.partition(":")
    try:
        function = getattr(import_module(module_name), function_name, None)
    except (Exception, SystemExit) as error:  # importing runs the user's code, which can raise anything
        cure = "Correct the name or the module, and check that the module's folder is in PYTHONPATH."
        raise SettingsError(f"strategy is {name}, but {module_name} cannot be imported: {error!r}. {cure}") from error
    if not callable(function):
        raise SettingsError(f"strategy is {name}, but {module_name} has no such function. Write {_FORM}.")
    if not inspect.iscoroutinefunction(function) or len(inspect.signature(function).parameters) < 2:
        raise SettingsError(f"strategy is {name}, but it must be async and take two arguments. Write {_FORM}.")
    return replace(
        DECLARATION,
        run=partial(_run, name, function),
        revision=_source_digest(module_name, function),
    )


@cache
def _source_digest(module_name: str, function: Any) -> str:
    """Cached, because Python goes on running the code that it first imported, even after the file has been edited."""
    modules = dict.fromkeys([import_module(module_name), inspect.getmodule(function)])
    try:
        return hashlib.sha256("".join(inspect.getsource(m) for m in modules if m).encode()).hexdigest()[:16]
    except (OSError, TypeError) as error:
        raise SettingsError(f"config_id needs the source of {module_name}: {error}. Put it in a .py file.") from error


async def _run(name: str, function: Any, panel: Panel, settings: Settings) -> Verdict:
    """Whatever goes wrong in the user's function ends as a failure of this one request, and never as an answer."""
    agent = agents_of(panel)["decider"]
    try:
        verdict = await function(panel, settings)
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        # The deadline, or a cancel by the caller, is no fault of the strategy.
        await anyio.lowlevel.checkpoint_if_cancelled()
        while inner := getattr(error, "exceptions", None):  # a task group wraps what its tasks raise
            error = inner[0]
        if isinstance(error, Failure):
            raise error from None
        logger.exception("The strategy %s raised an exception.", name)
        raise _fault(name, f"raised {printable(repr(error))[:300]}. The log has the traceback") from error
    finally:
        agent.open_calls.close()
    if not isinstance(verdict, Verdict):
        raise _fault(name, f"returned a {type(verdict).__name__}. Return Verdict(answer=...)")
    try:
        return _checked(_VERDICT.validate_python(vars(verdict)), agent.task, name)
    except ValidationError as error:
        problem = error.errors()[0]
        raise _fault(
            name, f"returned a Verdict with a bad {problem['loc'][0]}, {problem['input']!r:.100}. {problem['msg']}"
        ) from None


def _checked(verdict: Verdict, task: Task, name: str) -> Verdict:
    """The verdict with its answers spelled as in any other Decision, so that "Yes" becomes "yes"."""

    def spelled(answer: str, what: str) -> str:
        text = printable(answer).strip()
        if (known := text and task.kind.spelling(text, task.candidates)) is None:
            wanted = listed(task.candidates) if task.candidates else task.kind.description
            raise _fault(name, f"gave {what} {answer[:100]!r}, but the question asks for {wanted}")
        return known

    if not all(0 <= probability <= 1 for probability in verdict.probabilities.values()):
        raise _fault(name, "returned a probability that is not from 0 to 1")
    answer = spelled(verdict.answer, "the answer")
    doubt = printable(verdict.doubt).strip() or ("" if answer else "The strategy gave no answer.")
    doubt += "." * doubt[-1:].isalnum()  # more sentences follow it in the Decision's message
    probabilities = {spelled(key, "a probability for"): p for key, p in verdict.probabilities.items()}
    return replace(
        verdict, answer=answer, doubt=doubt, rationale=printable(verdict.rationale), probabilities=probabilities
    )


def _fault(name: str, what: str) -> Failure:
    return Failure(Status.MODEL_ERROR, f"The strategy {name} {what}.")
