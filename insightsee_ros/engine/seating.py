"""Putting a Panel together for one request, and naming its configuration."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

from insightsee_ros.agents.panel import Panel
from insightsee_ros.agents.roles import Decider, Describer, Reasoner
from insightsee_ros.agents.templates import Templates
from insightsee_ros.agents.transcript import Transcript
from insightsee_ros.core.decision import Role
from insightsee_ros.core.frame import Frame
from insightsee_ros.core.settings import Settings
from insightsee_ros.core.task import Task
from insightsee_ros.evidence.encoding import shown
from insightsee_ros.models.model import Model

Models = Mapping[Role, Model]

SHAPING_SETTINGS = {"strategy", "max_rounds", "votes", "temperature", "max_image_side"}
SHAPING_SLOT_SETTINGS = {"extra_body", "description_tokens", "reason_tokens", "answer_tokens"}


def seat(
    task: Task,
    frames: Sequence[Frame],
    models: Models,
    *,
    settings: Settings,
    templates: Templates,
    transcript: Transcript,
) -> Panel:
    sides = {role: settings.max_image_side or model.image_side for role, model in models.items()}
    pictures = {side: shown(frames, max_side=side) for side in set(sides.values())}

    def equipped(role: Role) -> dict[str, Any]:
        return {
            "role": role,
            "model": models[role],
            "task": task,
            "images": pictures[sides[role]],
            "templates": templates,
            "transcript": transcript,
            "temperature": settings.temperature,
            "seed": settings.seed,
        }

    reasoners = Reasoner(**equipped("reasoner_a")), Reasoner(**equipped("reasoner_b"))
    return Panel(task, Describer(**equipped("describer")), reasoners, Decider(**equipped("decider")))


def config_id(models: Models, settings: Settings, templates: Templates) -> str:
    """Changes with whatever shapes an answer. Addresses, keys, prices, seeds and thresholds do not."""
    shaping = {
        "models": {
            role: [
                model.name,
                model.together,
                model.takes_prefill,
                model.slot.model_dump(include=SHAPING_SLOT_SETTINGS),
            ]
            for role, model in models.items()
        },
        "settings": settings.model_dump(include=SHAPING_SETTINGS),
        "prompts": templates.digests,
    }
    return hashlib.sha256(json.dumps(shaping, sort_keys=True).encode()).hexdigest()[:16]
