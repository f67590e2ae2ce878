"""Locate the things that the question names. Their boxes are one voice beside the agents of `adaptive`."""

from dataclasses import replace

from insightsee_ros.agents.panel import Panel, agents_of, panel_with
from insightsee_ros.agents.stance import Evidence, Verdict
from insightsee_ros.agents.strategies import adaptive
from insightsee_ros.agents.strategies.strategy import FOR_TOOLS, TO_DEBATE
from insightsee_ros.agents.tools.boxes import as_choice, evidence_of_boxes
from insightsee_ros.agents.tools.use import with_close_up
from insightsee_ros.networks.catalog import OWLVIT
from insightsee_ros.settings.settings import Settings


async def grounded(panel: Panel, settings: Settings) -> Verdict:
    describer = agents_of(panel)["describer"]
    if not (evidence := await evidence_of_boxes(describer)):
        return await adaptive.adaptive(await with_close_up(panel), settings)
    panel = panel_with(panel, task=as_choice(describer.task, evidence))
    if panel.candidates:  # the boxes are the third voice, in place of a debate
        steps = tuple(step for step in settings.adaptive_steps if step != "debate")
        settings = settings.model_copy(update={"adaptive_steps": steps})
    return _combined(await adaptive.adaptive(panel, settings), evidence)


def _combined(verdict: Verdict, evidence: Evidence) -> Verdict:
    """The boxes can break a tie between the agents, but they end no other doubt."""
    probabilities = evidence.applied_to(verdict.probabilities)
    answer = max(filter(None, probabilities), key=probabilities.__getitem__, default=evidence.answer)
    breaks_a_tie = answer == evidence.answer and verdict.probabilities.get(answer, 0) >= 0.5 and verdict.split
    reasons = verdict.rationale * (answer == verdict.answer), evidence.reason * (answer == evidence.answer)
    return replace(
        verdict,
        answer=answer,
        doubt=("" if breaks_a_tie else verdict.doubt) or evidence.doubt_about(answer, verdict.probabilities),
        rationale=" ".join(filter(None, reasons)),
        probabilities=probabilities,
        consensus=verdict.consensus and answer == verdict.answer,
    )


STRATEGY = replace(
    adaptive.STRATEGY,
    run=grounded,
    templates=(*TO_DEBATE, *FOR_TOOLS),
    networks=(OWLVIT,),
    revision="3",
)
