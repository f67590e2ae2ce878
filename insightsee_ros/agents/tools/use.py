"""How a strategy gives its panel the tools. Each step returns the same agents, who now know or see more."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from insightsee_ros.agents.agent import Agent
from insightsee_ros.agents.checks import first_looks
from insightsee_ros.agents.panel import Panel, agents_of, panel_with, with_looks
from insightsee_ros.agents.reply_styles import describe, overview
from insightsee_ros.agents.stance import Verdict, blended
from insightsee_ros.agents.tools.boxes import as_choice, evidence_of_boxes
from insightsee_ros.agents.tools.close_up import close_up
from insightsee_ros.agents.tools.writing import context_with_writing, needs_reading
from insightsee_ros.common.concurrency import run_both


async def describe_with_tools(panel: Panel, tools: Sequence[str]) -> tuple[Panel, str]:
    """The description, and the panel with all that the tools found. They work while the describer speaks."""
    if not tools:
        return panel, await panel.describer.describe()
    describer = agents_of(panel)["describer"]
    scene, panel = await run_both(overview(describer), _seeing_more(panel, describer))
    describing = describe(agents_of(panel)["describer"], scene)
    description, panel = await run_both(describing, _weighing(panel, describer))
    evidence = agents_of(panel)["decider"].evidence
    return panel, f"{description}\n{evidence.reason}" if evidence else description


def with_the_tools_doubt(verdict: Verdict, panel: Panel) -> Verdict:
    """Where the boxes and the reasoners' own looks conflict, the answer is only a best guess."""
    reasoner = agents_of(panel)["reasoner_a"]
    if verdict.doubt or not reasoner.evidence:
        return verdict
    unaided = blended([look.probabilities for look in reasoner.looks]) if reasoner.task.candidates else {}
    return replace(verdict, doubt=reasoner.evidence.doubt_about(verdict.answer, unaided))


async def with_writing(panel: Panel) -> Panel:
    """The agents are told what is written in the scene."""
    describer = agents_of(panel)["describer"]
    return panel_with(panel, task=replace(describer.task, context=await context_with_writing(describer)))


async def with_close_up(panel: Panel) -> Panel:
    """Reasoner A, and a describer with a call for the detail, get it in place of the picture: some servers take one."""
    agents = dict(agents_of(panel))
    if crop := await close_up(agents["reasoner_a"]):
        for role, agent in agents.items():
            if role == "reasoner_a" or (role == "describer" and not agent.model.together):
                agents[role] = replace(agent, images=await asyncio.to_thread(crop.encoded, agent.image_side))
    return Panel(agents)


async def _seeing_more(panel: Panel, describer: Agent) -> Panel:
    """OCR reads the whole frame at its full size, so writing needs no close-up."""
    if "ocr" in describer.tools and needs_reading(describer.task):
        return await with_writing(panel)
    return await with_close_up(panel) if "detector" in describer.tools else panel


async def _weighing(panel: Panel, describer: Agent) -> Panel:
    """`describer` has the question as it was asked, without the writing in its context."""
    evidence = await evidence_of_boxes(describer) if "detector" in describer.tools else None
    task = as_choice(agents_of(panel)["describer"].task, evidence)
    agents = agents_of(panel := panel_with(panel, task=task, evidence=evidence))
    return with_looks(panel, await first_looks(agents["reasoner_a"], agents["reasoner_b"]))
