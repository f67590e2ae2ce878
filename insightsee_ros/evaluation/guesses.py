"""Whether a run withholds guesses, as a node does by default, or scores every answer."""

from dataclasses import replace

from insightsee_ros.core import Decision, Question
from insightsee_ros.data.datasets.dataset import Dataset
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.evaluation.running.question_loop import Ask
from insightsee_ros.settings.settings import Settings

_FORMATS_OF_THE_PAPERS = ("SEED-Bench", "SSR-VLES", "MM-Vet")


def settings_of_the_run(settings: Settings, plan: Plan, dataset: Dataset) -> Settings:
    """The papers' protocols score every answer."""
    is_a_protocol = plan.repeats > 1 or plan.reflect or plan.probes or dataset.format in _FORMATS_OF_THE_PAPERS
    return settings.changed({"min_confidence": 0.0}) if is_a_protocol and settings.min_confidence < 0 else settings


def asking_for_every_answer(ask: Ask, settings: Settings) -> Ask:
    """A node has settings of its own, so a `min_confidence` of 0 must be sent with each question."""

    async def asked(question: Question) -> Decision:
        has_its_own = any(settings.questions[name].min_confidence is not None for name in settings.names_for(question))
        return await ask(question if has_its_own or question.OWN_STRATEGY else replace(question, min_confidence=0.0))

    return asked if settings.min_confidence == 0 else ask
