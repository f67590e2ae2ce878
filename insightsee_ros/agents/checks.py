"""Ways to gather evidence about an answer without an argument. Each takes one round of short calls."""

from dataclasses import replace

from insightsee_ros.agents.agent import MOST_ORDERS, YES_OR_NO, Agent
from insightsee_ros.agents.stance import MIN_PROBABILITY, Stance, blended, pooled, reweighed
from insightsee_ros.answers.reading import CANNOT_TELL
from insightsee_ros.common.concurrency import run_concurrently

SURE = 0.8
"""Further evidence seldom overturns two answers that agree with this probability."""

# What a model answers without a picture is partly bias and partly common sense. Removing all of it was measured
# to be worse than removing half.
_BIAS_REMOVED = 0.5
_BLIND_ORDERS = 2
_SMOOTHING = 0.2  # without this, a model that is very sure without a picture would overturn what it sees with one


async def first_looks(picker: Agent, tester: Agent) -> list[Stance]:
    """Two small models' answers from the picture alone, which they reach in different ways, and so err differently.

    There are none unless they can be weighed. A capable model needs none, because its own reasoning leads it better.
    """
    if picker.model.together or tester.model.together or picker.temperature:
        return []
    if not ((picked := await picker.try_for_stance()) and picker.can_weigh(picked)):
        return []
    picker.transcript.add("pick", f'At first sight: "{picked.answer}".', picked)
    text, tested = await verify(tester, picked)
    if tested.confidence and not picker.task.candidates:  # a model says yes to most answers, however unlikely
        tested = reweighed(tested, {tested.answer: tested.confidence * (picked.confidence or 0)})
    tester.transcript.add("test", text, tested)
    both = blended([picked.probabilities, tested.probabilities])
    if picker.task.candidates and max((picker.evidence.applied_to(both) if picker.evidence else both).values()) < SURE:
        picked = await debias(picker, picked, rotate=True, blind=True)
    return [stance for stance in (picked, tested) if stance.probabilities]


async def verify(agent: Agent, picked: Stance) -> tuple[str, Stance]:
    """The words for the turn, and the stance."""
    return await (verify_each_choice(agent) if agent.task.candidates else _verify_answer(agent, picked.answer))


async def verify_each_choice(agent: Agent) -> tuple[str, Stance]:
    """Ask about each choice as a yes/no question of its own. Yes and no themselves are offered in the other order."""
    if agent.task.in_words:
        stance = await agent.rotations(2)[1].try_for_stance() or Stance(agent.role, CANNOT_TELL)
        return (f"With yes and no the other way round: {stance.answer or 'cannot tell'}.", stance)
    choices = agent.task.candidates
    replies = dict(zip(choices, await run_concurrently(_is_correct(agent, c) for c in choices), strict=True))
    approved = [choice for choice, reply in replies.items() if reply.answer == "yes"]
    stance = Stance(agent.role, approved[0] if len(approved) == 1 else CANNOT_TELL)
    text = " ".join(map(_described, choices, replies.values()))
    if agent.can_weigh(*replies.values()):
        ratios = {choice: _yes_to_no_ratio(reply) for choice, reply in replies.items()}
        stance = reweighed(stance, {choice: ratio / sum(ratios.values()) for choice, ratio in ratios.items()})
        text += f' Of these, "{stance.answer}" is the likeliest.' * (len(approved) != 1)
    return text, stance


async def _verify_answer(agent: Agent, answer: str) -> tuple[str, Stance]:
    """Ask whether another agent's count or free text is correct. Such questions have no choices to go through."""
    stance = Stance(agent.role, CANNOT_TELL)
    if not answer:
        return ("There is no answer to test.", stance)
    if (reply := await _is_correct(agent, answer)).answer == "yes":
        stance = Stance(agent.role, answer, "", {answer: reply.confidence} if reply.confidence else {})
    return (_described(answer, reply), stance)


async def debias(agent: Agent, first: Stance, *, rotate: bool, blind: bool) -> Stance:
    """Correct a first answer for position bias (`rotate`), and for what the model says without a picture (`blind`)."""
    orders = agent.rotations(MOST_ORDERS if rotate and not agent.task.in_words else 1)
    few_orders = agent.rotations(min(len(orders), _BLIND_ORDERS))
    blind_orders = [replace(order, images=()) for order in few_orders if blind and agent.can_weigh(first)]
    replies = await run_concurrently(order.try_for_stance() for order in orders[1:] + blind_orders)
    seen, unseen = [first, *filter(None, replies[: len(orders) - 1])], list(filter(None, replies[len(orders) - 1 :]))
    if len(seen) == 1 and not unseen:
        return first
    text = f"Over {len(seen)} orders of the choices: {_listed(seen)}." if len(seen) > 1 else ""
    text += f" With no picture: {_listed(unseen)}." if unseen else ""
    if agent.can_weigh(*seen):
        bias = blended([stance.probabilities for stance in unseen])
        bias = {answer: (1 - _SMOOTHING) * share + _SMOOTHING / len(bias) for answer, share in bias.items()}
        stance = reweighed(first, blended([blended([s.probabilities for s in seen]), bias], [1, -_BIAS_REMOVED]))
    else:
        stance = reweighed(first, pooled([replace(ballot, probabilities={}) for ballot in seen]))
    text += f' Allowing for such habits, the picture speaks most for "{stance.answer}".' if stance.answer else ""
    return agent.transcript.add("recheck", text.strip(), stance)


async def referee(agent: Agent, first: Stance, second: Stance) -> bool:
    """Ask whether two free-text answers mean the same."""
    prompt = agent.prompt("referee", agent.model.spec.answer_tokens, first=first, second=second)
    same = (await agent.ask_for_stance(prompt, YES_OR_NO))[0].answer == "yes"
    finding = "mean the same" if same else "differ"
    agent.transcript.add_turn(agent.role, "referee", f'"{first.answer}" and "{second.answer}" {finding}.')
    return same


async def _is_correct(agent: Agent, proposed: str) -> Stance:
    prompt = agent.prompt("test", agent.model.spec.answer_tokens, proposed=proposed)
    return await agent.try_for_stance(prompt, YES_OR_NO) or Stance(agent.role, CANNOT_TELL)


def _yes_to_no_ratio(reply: Stance) -> float:
    return max(reply.probabilities["yes"], MIN_PROBABILITY) / max(reply.probabilities["no"], MIN_PROBABILITY)


def _described(proposed: str, reply: Stance) -> str:
    confidence = f" ({reply.confidence:.2f})" if reply.confidence else ""
    return f'"{proposed}"? {(reply.answer or "cannot tell").capitalize()}{confidence}.'


def _listed(stances: list[Stance]) -> str:
    return ", ".join(stance.answer or "cannot tell" for stance in stances)
