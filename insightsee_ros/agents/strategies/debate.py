"""The InsightSee paper: a describer, two adversarial reasoners and a decider."""

from insightsee_ros.agents.panel import Panel
from insightsee_ros.agents.stance import Stance, Verdict, pooled, rationale_for
from insightsee_ros.agents.strategies.strategy import FOR_TOOLS, TO_DEBATE, Strategy, debate_calls
from insightsee_ros.agents.tools.use import describe_with_tools, with_the_tools_doubt
from insightsee_ros.common.concurrency import run_concurrently
from insightsee_ros.settings.settings import Settings


async def debate(panel: Panel, settings: Settings) -> Verdict:
    """Describe the scene, let two reasoners argue until they agree, then decide."""
    panel, description = await describe_with_tools(panel, settings.debate_tools)
    first, second = await run_concurrently(reasoner.propose(description) for reasoner in panel.reasoners)
    for _ in range(2 * settings.max_rounds):  # they take turns, and stop as soon as one concedes
        if await panel.agree(first, second):
            break
        first, second = second, await panel.author(first).challenge(description, own=first, rival=second)
    third = await panel.decider.decide(description, first, second)
    return with_the_tools_doubt(_majority(*await panel.in_common_words([first, second, third])), panel)


def _majority(first: Stance, second: Stance, third: Stance) -> Verdict:
    """When the reasoners agree, the decider's dissent only lowers the confidence. Otherwise the decider decides."""
    consensus = first.answer == second.answer
    winner = second if consensus and third.answer != second.answer else third
    return Verdict(
        answer=winner.answer or third.answer,
        doubt="" if winner.answer else "The agents cannot tell from this picture.",
        rationale=rationale_for(winner.answer, [winner, second, first]),
        probabilities=pooled([first, second, third]),
        consensus=consensus,
        split=len({first.answer, second.answer, third.answer}) == 3,
    )


STRATEGY = Strategy(
    run=debate,
    calls=lambda work: debate_calls(work) + work.checks() * bool(work.settings.debate_tools and work.is_separate),
    templates=(*TO_DEBATE, *FOR_TOOLS),
    settings=("max_rounds", "debate_tools"),
    tools=lambda settings: settings.debate_tools,
    revision="2",
)
