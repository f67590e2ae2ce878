"""The tool `ocr`: the describer reads the text in the scene, and tells the other agents."""

import asyncio
import logging

from insightsee_ros.agents.agent import Agent
from insightsee_ros.answers.phrases import is_about_writing
from insightsee_ros.answers.task import Task
from insightsee_ros.networks.ocr import read_writing

logger = logging.getLogger(__name__)


def needs_reading(task: Task) -> bool:
    """A price is written somewhere too, although "How much is it?" does not say so."""
    return is_about_writing(task.question) or task.question.lower().startswith("how much")


async def context_with_writing(agent: Agent) -> str:
    """The question's context, together with the text that OCR finds in the scene."""
    try:
        regions = await asyncio.to_thread(read_writing, agent.scene)
    except Exception as error:  # the OCR runtime can raise anything, and the agents can still look at the picture
        logger.warning("OCR failed, and is left out of this answer: %r", error)
        agent.transcript.add_turn(agent.role, "read", "OCR failed.")
        return agent.task.context
    lines = [region.label for region in regions]
    agent.transcript.add_turn(agent.role, "read", "\n".join(lines) or "No writing was found.", regions=tuple(regions))
    return agent.render("writing", lines=lines) if lines else agent.task.context
