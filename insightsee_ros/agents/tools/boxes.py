"""The tool `detector`, for questions about where things are, whether they are there, and how many there are.

Code can misread a question, and the detector draws a box around a giraffe when it is asked for a zebra. So the model is
asked whether the thing is there and what the question means, and even then the boxes are only one voice.
"""

import logging
from collections.abc import Sequence
from dataclasses import replace

from insightsee_ros.agents.agent import YES_OR_NO, Agent
from insightsee_ros.agents.stance import Evidence
from insightsee_ros.agents.tools.evidence import evidence_for
from insightsee_ros.agents.tools.geometry import Sighting, Sightings
from insightsee_ros.agents.tools.questions.queries import HowMany, Query, Where
from insightsee_ros.agents.tools.questions.reader import query_of
from insightsee_ros.agents.tools.questions.things import Thing
from insightsee_ros.answers.kinds.choice import CHOICE
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core.locating import Detections
from insightsee_ros.networks.catalog import OWLVIT
from insightsee_ros.settings.cameras import DEFAULT_CAMERA

logger = logging.getLogger(__name__)

_NOT_RULED_OUT = 0.05  # a small model overlooks small things, so after a weaker no, the boxes still give a best guess
_NO_OTHER_MEANING = 0.8
_MEANINGS = Task("", CHOICE, ("state", "place"))


async def evidence_of_boxes(agent: Agent) -> Evidence | None:
    """What the boxes say about the agent's question. The detector runs only if they could say something."""
    task, scene = agent.task, agent.scene
    if not (detector_can_see(scene) and (query := query_of(task)) and _boxes_can_answer(query, task, scene)):
        return None
    objection, doubt = await _objections(agent, query) if isinstance(query, Where) else ("", "")
    if objection:
        agent.transcript.add_turn(agent.role, "locate", f"{objection}, so the detector is not asked.")
        return None
    sightings, detections = await find_things(query.things, agent)
    if not (evidence := evidence_for(query, sightings, detections, scene, task.candidates)):
        return None
    agent.transcript.add_turn("detector", "answer", evidence.reason, answer=evidence.answer)
    return replace(evidence, doubt=doubt)


def as_choice(task: Task, evidence: Evidence | None) -> Task:
    """Free text cannot be compared with boxes, so a question such as "Which side is it on?" gets their places."""
    if evidence and task.kind.is_free_text:
        return replace(task, kind=CHOICE, candidates=tuple(evidence.ratios))
    return task


async def find_things(things: Sequence[Thing], agent: Agent) -> tuple[Sightings, Detections]:
    """Run the detector, and add what it found to the transcript."""
    found = Detections(regions=[], count=0, fewest=0, most=0)
    try:
        found = await OWLVIT.get().detect(agent.scene, list(dict.fromkeys(map(str, things))))
        agent.transcript.add_detections(found.regions)
    except Exception as error:  # its runtime can raise anything, and the agents can still look at the picture
        logger.warning("The detector failed, and is left out of this answer: %r", error)
        agent.transcript.add_turn("detector", "locate", "The detector failed.")
    seen = [Sighting(region, agent.scene.box(region)) for region in found.regions]
    return {thing: [one for one in seen if one.region.label == thing] for thing in things}, found


def detector_can_see(scene: Scene) -> bool:
    """It knows neither depth nor thermal images, and a thing in an attached picture is not in front of the robot."""
    is_rendered = any(mark in image.caption for image in scene.images for mark in RENDERINGS.values())
    return not is_rendered and len({image.is_from_a_camera for image in scene.images}) == 1


def _boxes_can_answer(query: Query, task: Task, scene: Scene) -> bool:
    if task.context:  # only a model can read it, and it may say that the camera faces backwards, or what to leave out
        return False
    has_one_view = len(scene.views) == 1
    if not isinstance(query, Where):
        is_plain = len(query.things) > 1 or query.things[0].is_one_word
        return is_plain and (has_one_view or not isinstance(query, HowMany))  # two cameras may show the same thing
    if query.may_be_absent and not query.thing.is_one_word:
        return False
    if query.origin == "viewer":
        image = scene.images[0]
        return has_one_view and (not image.is_from_a_camera or image.view.camera in (DEFAULT_CAMERA, "front"))
    return has_one_view or isinstance(query.origin, Thing)


async def _objections(agent: Agent, where: Where) -> tuple[str, str]:
    """Why the model holds that boxes would mislead, and else why it doubts them. Each is empty if it does not."""
    length, doubt = agent.model.spec.answer_tokens, ""
    offers_only_places = not where.otherwise and len(agent.task.candidates) == len(where.places)
    for thing in where.things:
        reply = await agent.try_for_stance(agent.prompt("presence", length, thing=thing), YES_OR_NO)
        if not (reply and reply.answer == "yes"):
            if not (reply and offers_only_places and reply.probabilities.get("yes", 0) >= _NOT_RULED_OUT):
                return f"I cannot confirm that the picture shows any {thing}", ""
            doubt = f"Only the detector sees the {thing}, and the model does not."
    # In "Is the door open on the left?", what seems to be the second word of a name is what is asked.
    may_be_misread = bool(where.otherwise) and not where.thing.is_one_word
    if where.names_the_picture and not may_be_misread:
        return "", doubt
    reply = await agent.try_for_stance(agent.prompt("meaning", length), _MEANINGS)
    is_about_a_place = (
        reply and reply.answer == "place" and (reply.confidence or 1) >= _NO_OTHER_MEANING * may_be_misread
    )
    return "" if is_about_a_place else "The question may be about more than a place", doubt
