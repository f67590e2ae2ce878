"""Finding the edits in a user's templates that can have no effect, so that the user can be told."""

from collections.abc import Iterable, Iterator
from itertools import product
from types import SimpleNamespace

from jinja2 import Environment, meta

from insightsee_ros.agents.templates import VARIABLES, Templates
from insightsee_ros.answers.kinds import KINDS
from insightsee_ros.core import ROLES, Failure
from insightsee_ros.models.model import ModelInfo

_ONLY_TOGETHER = ("describe",)
_ONLY_SEPARATE = ("describe_global", "describe_detail", "stance", "opening", "claim", "unexplained")
_TURN = SimpleNamespace(agent="reasoner_a", text="text", answer="answer", reason="reason")
_SAMPLE_VALUES = {name: name for name in VARIABLES} | {
    **dict.fromkeys(("own", "rival", "first", "second"), _TURN),
    **{"debate": [_TURN], "findings": [_TURN], "choices": [("A", "choice")], "candidates": ["yes", "no"]},
}


def edits_without_effect(templates: Templates, models: Iterable[ModelInfo]) -> Iterator[str]:
    """One sentence for each such edit."""
    if "system" in templates.edited:
        used = meta.find_undeclared_variables(Environment().parse(templates.edited["system"]))
        for variable in sorted(used - {"together"}):
            yield f"prompts: system.j2 uses {variable}, which is always empty there. Only `together` is set."
    if len(styles := {model.together: model for model in models}) > 1 or not templates.edited:
        return
    [(together, model)], built_in = styles.items(), Templates()
    for name in templates.edited:
        differs = {
            style: _renderings(templates, name, style, model) != _renderings(built_in, name, style, model)
            for style in (True, False)
        }
        if name in (_ONLY_SEPARATE if together else _ONLY_TOGETHER) or (
            differs[not together] and not differs[together]
        ):
            style, other = ("together", "separate") if together else ("separate", "together")
            yield (
                f"prompts: the edit in {name}.j2 has no effect, because it applies only to reply_style {other}, and "
                f"{model.name} uses {style}. Move the edit out of the part for that style, or change reply_style."
            )


def _renderings(templates: Templates, name: str, together: bool, model: ModelInfo) -> list[str]:
    style = {"together": together, "opening": "opening" * (model.takes_prefill and not together)}
    variants = ({"kind": kind, "role": role} | style for kind, role in product(KINDS, ROLES))
    try:
        return [templates.render(name, **_SAMPLE_VALUES | variant) for variant in variants]
    except Failure:
        return []  # the template needs real values, so it counts as different
