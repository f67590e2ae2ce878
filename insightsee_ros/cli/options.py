"""The flags that subcommands share, and the Settings that they make."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from insightsee_ros.core.settings import Settings

Command = TypeVar("Command", bound=Callable[..., Any])

timeout_flag = click.option("--timeout", metavar="S", type=float, help="For one question. Unset: 30 minutes.")
_MODEL_FLAGS = (
    click.option("--config", metavar="FILE|PRESET", help="The node's YAML file, or a preset such as openai."),
    click.option("--model", metavar="NAME", help="An embedded model, or one on the server at --base-url."),
    click.option("--base-url", metavar="URL", help="An OpenAI-compatible server."),
    click.option("--set", "assignments", metavar="KEY=VALUE", multiple=True, help="Any setting. Repeatable."),
)
_QUESTION_FLAGS = (
    click.option("--choice", "choices", metavar="TEXT", multiple=True, help="A possible answer. Repeatable."),
    click.option("--strategy", metavar="NAME", help="debate (the default), adaptive, direct or vote."),
    timeout_flag,
)


def _with(flags: tuple[Callable[[Any], Any], ...], command: Command) -> Command:
    for flag in reversed(flags):
        command = flag(command)
    return command


def model_flags(command: Command) -> Command:
    return _with(_MODEL_FLAGS, command)


def question_flags(command: Command) -> Command:
    return _with(_QUESTION_FLAGS + _MODEL_FLAGS, command)


def settings_from(*, config: str | None, assignments: tuple[str, ...], **flags: Any) -> Settings:
    """The configuration, then `--set`, then the flags that are named after settings."""
    from insightsee_ros.core.settings import PATIENT_TIMEOUT, Settings
    from insightsee_ros.engine.settings_file import load_settings

    if any("=" not in assignment for assignment in assignments):
        raise click.BadParameter("write KEY=VALUE, such as max_rounds=1.", param_hint="--set")
    changes: dict[str, Any] = {key.strip(): value for key, _, value in (text.partition("=") for text in assignments)}
    changes |= {name: value for name, value in flags.items() if value is not None}
    configured = load_settings(config) if config else Settings()
    if configured.base_url and changes.get("base_url", configured.base_url).rstrip("/") != configured.base_url:
        # The configuration's keys are for its own server: those of the slots that follow base_url too.
        given = configured.given()
        keys = [name for name in given if name.endswith("api_key_env")]
        changes = {
            n: "" for n in keys if n == "api_key_env" or n.replace("api_key_env", "base_url") not in given
        } | changes
    if "timeout" not in configured.given():
        changes = {"timeout": PATIENT_TIMEOUT} | changes
    return configured.changed(changes)
