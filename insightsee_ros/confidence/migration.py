"""Recognises a calibration of format version 1 or 2, or of a run of version 1, whose answers cannot have changed.

Such a calibration has no identity, only a hash of what those versions took into account. This module works out that
hash for today's identity. If the two are equal, and nothing that the hash left out has changed, the calibration holds.
"""

from typing import Any

from insightsee_ros.agents.templates import Templates
from insightsee_ros.confidence.file import Fit
from insightsee_ros.core import ROLES, Identity, digest
from insightsee_ros.models.profiles import profile_of
from insightsee_ros.settings.catalog import BUILT_IN_STRATEGIES
from insightsee_ros.settings.settings import Settings

_TEMPLATES = (
    *("again", "answer", "case", "challenge", "decide", "describe", "describe_detail", "describe_global", "form"),
    *("opening", "propose", "question", "referee", "stance", "system", "test", "verdict", "writing"),
)
_REWORDED = {
    "challenge": "1e6a2ae322949f70",
    "decide": "c78eae411ed33b03",
    "describe_detail": "2833e7770250f970",
    "describe_global": "6d021a39abbbea29",
    "opening": "a3e1a858ea536910",
    "propose": "6990e2fc178b2f17",
    "stance": "f19f99d599023d32",
    "verdict": "f709a520670812b3",
}
"""The digests that those versions' templates had. The old hash covered them even for a strategy that uses none."""
_BARE = "e39a7694e9e7b47f"
_WEIGHTS = {
    "",
    "HuggingFaceTB/SmolVLM-256M-Instruct@d039ab0d4b9311b617e8ffec1d06c8464364aeb3",
    "HuggingFaceTB/SmolVLM-500M-Instruct@753c1752602b5e739af7a7fa6947a635051897a3",
}
"""A server's model, and the SmolVLM weights that those versions got. Other weights may have been replaced."""


def change_since_release(fit: Fit, identity: Identity, settings: Settings) -> str:
    """What has or may have changed, in words. It is empty if the calibration holds, as far as is known yet."""
    roles = [role for role in ROLES if f"the {role}'s model" in identity]
    models = [{name.removeprefix(f"the {role}'s "): value for name, value in identity.items()} for role in roles]
    if any(model["model"] is None for model in models):
        return ""
    if (names := " + ".join(dict.fromkeys(model["model"] for model in models))) != fit.model:
        return f"it is for the model {fit.model}, not {names}"
    if any(model["weights"] not in _WEIGHTS for model in models):
        return f"it is from an earlier release, which did not record the weights of {names}"
    if identity.get("the code of the agents") != "1" or (fit.scope and "number" in fit.scope.kinds):
        return "it is from an earlier release, which read some replies in another way"

    sides = [model["picture size"] for model in models]
    unset = [
        0 if side == profile_of(model["model"]).image_side else side for side, model in zip(sides, models, strict=True)
    ]
    templates = Templates(settings.prompts)
    unused = (name for name in _REWORDED if name not in templates.edited and f"prompt {name}.j2" not in identity)
    digests = templates.digests | {f"{name}.j2": _REWORDED[name] for name in unused}
    parts = _hashed_parts(identity, dict(zip(roles, models, strict=True)), digests)
    for own in (sides, unset):  # the family's own size was written as 0, unless max_image_side named it
        parts["settings"]["max_image_side"] = own if len(set(own)) > 1 else own[0]
        if digest(parts) == fit.config_id:
            return ""
    return "it is from an earlier release, and the prompts, settings, picture encoder or strategy have changed since"


def _hashed_parts(identity: Identity, models: dict[Any, Identity], digests: dict[str, str]) -> dict[str, Any]:
    is_built_in = identity["strategy"] in BUILT_IN_STRATEGIES
    templates = [name for name in _TEMPLATES if is_built_in or name not in ("test", "writing")]
    templates += ["bare"] * (digests["bare.j2"] != _BARE)
    hashed_settings = ("strategy", "temperature", "max_rounds", "votes", "adaptive_steps")
    model_settings = ("extra_body", "description_tokens", "reason_tokens", "answer_tokens")
    return {
        "models": {
            role: [
                *(own["model"], own["reply_style"] == "together", own["prefill"]),
                {name: own[name] for name in model_settings},
                *[own["picture encoder"]] * own["picture encoder"].startswith("onnx"),
            ]
            for role, own in models.items()
        },
        "settings": {name: identity[name] for name in hashed_settings if name in identity},
        "prompts": {f"{name}.j2": digests[f"{name}.j2"] for name in templates},
        "ocr": identity.get("OCR") == "used",
        **({"revision": revision} if (revision := identity["the code of the strategy"]) else {}),
    }
