"""A small model's reason for the stance that it has already taken."""

from dataclasses import replace
from typing import Any

from insightsee_ros.agents.agent import Agent
from insightsee_ros.agents.stance import Stance
from insightsee_ros.answers.certainty import is_plain_reason
from insightsee_ros.answers.reading import CANNOT_TELL, argues_for_another, overrules
from insightsee_ros.core import Step


async def reason_for(agent: Agent, step: Step, stance: Stance, values: dict[str, Any]) -> tuple[Stance, str]:
    """The stance with its reason, and the words of the turn. A reason that shows doubt takes the answer back."""
    task, spec, answer = agent.task, agent.model.spec, stance.answer
    if not answer:
        return stance, agent.render("unexplained", **values)
    values = values | {"answer": answer}
    if agent.evidence and _rests_on_the_evidence(agent, step, answer):
        seen = [look.answer for look in agent.looks if look.author == agent.role and look.answer != answer]
        conceded = f' That outweighs my own look, which gave "{seen[0]}".' if seen else ""
        words = agent.render("unexplained", reason=agent.evidence.reason + conceded, **values)
        return replace(stance, reason=agent.evidence.reason), words

    opening = agent.render("opening", **values) if agent.model.takes_prefill else ""
    # Shown the description or the arguments, the embedded model repeats them, whichever answer they speak for.
    shown = values | {"description": "", "debate": []} if opening else values
    words = await agent.ask_for_sentence(step, spec.reason_tokens, opening=opening, **shown)
    own_words, checked = words.removeprefix(opening), stance
    if not is_plain_reason(words, task):
        prompt = agent.prompt("stance", spec.answer_tokens, reason=words, **values)
        checked, _ = await agent.ask_for_stance(prompt, confirm=True)
    if not checked.answer or overrules(own_words, answer, task):
        return Stance(agent.role, CANNOT_TELL, own_words.strip()), own_words.strip()
    if argues_for_another(own_words, answer, task) or not any(map(str.isalnum, own_words)):
        return stance, agent.render("unexplained", **values)
    return replace(stance, reason=words), words


def _rests_on_the_evidence(agent: Agent, step: Step, answer: str) -> bool:
    """A reasoner whom only the boxes have persuaded must not claim to have seen it."""
    has_seen_it = any(look.author == agent.role and look.answer == answer for look in agent.looks)
    is_supported = agent.evidence is not None and agent.evidence.answer == answer
    return is_supported and bool(agent.looks) and (step == "decide" or not has_seen_it)
