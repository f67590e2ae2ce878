"""Get two cheap answers in different ways. Gather evidence only if doubt remains, and debate only if it still does."""

from dataclasses import replace

from insightsee_ros.agents.checks import SURE, debias, verify, verify_each_choice
from insightsee_ros.agents.panel import Panel, agents_of, with_looks
from insightsee_ros.agents.stance import Stance, Verdict, blended, leaders, pooled, rationale_for
from insightsee_ros.agents.strategies.debate import debate
from insightsee_ros.agents.strategies.strategy import TO_DEBATE, Strategy, debate_calls
from insightsee_ros.agents.tools.use import with_writing
from insightsee_ros.agents.tools.writing import needs_reading
from insightsee_ros.answers.task import Task
from insightsee_ros.common.concurrency import run_both
from insightsee_ros.settings.settings import Settings


async def adaptive(panel: Panel, settings: Settings) -> Verdict:
    decider = agents_of(panel)["decider"]
    steps, task, can_read = settings.adaptive_steps, decider.task, "ocr" in decider.tools
    if reads_first := can_read and needs_reading(task):
        panel = await with_writing(panel)

    picked, tested = await _quick_answers(panel)
    if _settled(picked, tested):
        return _verdict(task, picked, tested)

    picker = agents_of(panel)["reasoner_a"]
    if task.candidates:
        picked = await debias(picker, picked, rotate="rotation" in steps, blind="habit" in steps)
    elif can_read and task.kind.is_free_text and not reads_first:
        panel = await with_writing(panel)  # an open question may be about writing without saying so
        if "debate" not in steps and agents_of(panel)["decider"].task != task:  # no later step would use the text
            picked, tested = await _quick_answers(panel)
    if _settled(picked, tested) or "debate" not in steps:
        return _verdict(task, picked, tested)

    if task.candidates and picker.can_weigh(picked, tested):
        panel = with_looks(panel, (picked, tested))
    verdict = await debate(panel, settings.model_copy(update={"debate_tools": ()}))
    return await _with_earlier_doubt(verdict, panel, picked, tested)


async def _quick_answers(panel: Panel) -> tuple[Stance, Stance]:
    picker, tester = agents_of(panel)["reasoner_a"], agents_of(panel)["reasoner_b"]
    if panel.candidates:
        picked, check = await run_both(picker.answer("pick"), verify_each_choice(tester))
    else:
        check = await verify(tester, picked := await picker.answer("pick"))
    return picked, tester.transcript.add("test", *check)


def _settled(picked: Stance, tested: Stance) -> bool:
    """Whether the two answers agree surely enough. Without logprobs, any agreement is enough."""
    agreed = bool(picked.answer) and picked.answer == tested.answer
    return agreed and _probabilities(picked, tested)[picked.answer] >= SURE


def _blend(picked: Stance, tested: Stance) -> dict[str, float]:
    weighed = picked.probabilities and picked.probabilities.keys() == tested.probabilities.keys()
    return blended([picked.probabilities, tested.probabilities]) if weighed else {}


def _probabilities(picked: Stance, tested: Stance) -> dict[str, float]:
    return _blend(picked, tested) or pooled([picked, tested])


def _verdict(task: Task, picked: Stance, tested: Stance) -> Verdict:
    probabilities = _probabilities(picked, tested)
    leader, *tied = leaders(filter(None, (picked.answer, tested.answer)), probabilities) or [""]
    doubted = tied or not picked.answer or not (tested.answer or task.candidates)  # the only proposal was rejected
    return Verdict(
        answer=leader,
        doubt="The reasoners cannot tell from this picture." if doubted else "",
        rationale=rationale_for(leader, [picked, tested]),
        probabilities=probabilities,
        consensus=picked.answer == tested.answer,
        split=picked.answer != tested.answer,
    )


async def _with_earlier_doubt(verdict: Verdict, panel: Panel, picked: Stance, tested: Stance) -> Verdict:
    """Agents are overconfident after a debate, so the confidence is averaged with the one from before the debate."""
    decided = Stance("decider", verdict.answer, probabilities=verdict.probabilities)
    _, picked, tested = await panel.in_common_words([decided, picked, tested])
    return replace(
        verdict, probabilities=pooled([decided, replace(picked, probabilities=_probabilities(picked, tested))])
    )


STRATEGY = Strategy(
    run=adaptive,
    calls=lambda work: work.checks() + debate_calls(work) * work.worst_case,
    templates=(*TO_DEBATE, "test", "writing"),
    settings=("max_rounds", "adaptive_steps"),
    tools=lambda settings: ("ocr",) * ("ocr" in settings.adaptive_steps),
    revision="2",
)
