"""Describing and arguing in the two reply styles: `together` in one call, or `separate` in several short calls."""

from dataclasses import replace
from typing import Any

from insightsee_ros.agents.agent import Agent
from insightsee_ros.agents.reasons import reason_for
from insightsee_ros.agents.stance import Stance, blended, in_first_wording, pooled, reweighed
from insightsee_ros.answers.failures import describes_nothing
from insightsee_ros.answers.reading import CANNOT_TELL
from insightsee_ros.core import Step

_NO_CHOICES: dict[str, Any] = {"choices": [], "candidates": ()}
_HEARSAY = 0.5  # an answer after the debate mostly echoes the looks, so it counts half as much as each of them
_DETAIL_OPENS = "I see"  # left to itself, the embedded model answers the question


async def overview(agent: Agent) -> str:
    """The global part of the description, if it takes a call of its own. That needs neither question nor tools."""
    if agent.model.together:
        return ""
    return await agent.ask_for_sentence("describe_global", agent.model.spec.description_tokens, **_NO_CHOICES)


async def describe(agent: Agent, scene: str) -> str:
    """`scene` is the overview."""
    length = agent.model.spec.description_tokens
    if agent.model.together:
        description = await agent.ask_for_prose(agent.prompt("describe", 2 * length, **_NO_CHOICES))
    else:
        values = _NO_CHOICES | {"description": scene, "opening": _DETAIL_OPENS * agent.model.takes_prefill}
        detail = await agent.ask_for_sentence("describe_detail", length, **values)
        description = f"Global: {scene}\nDetail: {detail}"
    agent.transcript.add_turn(agent.role, "describe", description)
    return description


async def argue(agent: Agent, step: Step, **values: Any) -> Stance:
    """Take a stance, and give its reason. The prompt holds the debate so far.

    A capable model reasons first. A small one contradicts its own reasoning, so it takes its stance first.
    """
    spec = agent.model.spec
    values["debate"] = [] if step == "propose" else agent.transcript.arguments()
    values["findings"] = agent.transcript.findings()
    if describes_nothing(values["description"], asked=agent.task.wording):
        stance, words = Stance(agent.role, CANNOT_TELL), "The description says that nothing can be seen."
    elif agent.model.together:
        prompt = agent.prompt(step, spec.reason_tokens + spec.answer_tokens, **values)
        stance, reply = await agent.ask_for_stance(prompt)
        words = stance.reason or reply
    else:
        stance, words = await reason_for(agent, step, await _stance(agent, step, values), values)
    return agent.transcript.add(step, words, stance)


async def _stance(agent: Agent, step: Step, values: dict[str, Any]) -> Stance:
    """A small model believes the words in its prompt more than the picture, so the first looks count most.

    A reasoner proposes what its own look says. In a dispute, both looks count, and so does the answer to the debate.
    """
    voices = [look for look in agent.looks if step != "propose" or look.author == agent.role]
    weights = [1.0] * len(voices)
    is_disputed = step == "challenge" or (step == "decide" and values["first"].answer != values["second"].answer)
    if is_disputed or not voices:
        if not agent.can_weigh(heard := await _after_hearing(agent, values)):
            return heard
        voices, weights = [*voices, heard], [*weights, _HEARSAY]
    if agent.task.candidates:
        probabilities = blended([voice.probabilities for voice in voices], weights)
    else:
        probabilities = pooled(in_first_wording(voices, agent.task))
    if agent.evidence:
        probabilities = agent.evidence.applied_to(probabilities)
    return reweighed(Stance(agent.role, CANNOT_TELL), probabilities)


async def _after_hearing(agent: Agent, values: dict[str, Any]) -> Stance:
    """Reasoner B sees the choices in another order, so that the two do not agree from position bias alone."""
    if agent.role == "reasoner_b" and agent.task.candidates:
        agent = agent.rotations(2)[1]
    prompt = agent.prompt("stance", agent.model.spec.answer_tokens, **values)
    return await agent.from_one_token(prompt) or replace((await agent.ask_for_stance(prompt))[0], reason="")
