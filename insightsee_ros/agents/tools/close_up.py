"""The tool `detector`, for a question about one small thing: it cuts that thing out of the full-size frame."""

import asyncio

from insightsee_ros.agents.agent import Agent
from insightsee_ros.agents.tools.boxes import detector_can_see, find_things
from insightsee_ros.agents.tools.questions.reader import subject_of
from insightsee_ros.cameras.scene import Box, Scene, SceneImage
from insightsee_ros.core import Roi
from insightsee_ros.networks.detector.selection import GOOD_SCORE

_MARGIN = 0.25  # of the box's width and height, on each side
_LARGEST_CROP = 0.25  # of the picture's area; a larger crop shows little that the whole picture does not
_SMALLEST_SIDE = 64


async def close_up(agent: Agent) -> Scene | None:
    """A scene of just the thing that is asked about, if exactly one is found, in a small part of the only picture."""
    scene, thing = agent.scene, subject_of(agent.task)
    if not (thing and len(scene.views) == 1 and detector_can_see(scene) and await asyncio.to_thread(_can_help, agent)):
        return None
    sightings, _ = await find_things([thing], agent)
    if len(found := sightings[thing]) != 1 or found[0].score < GOOD_SCORE:
        return None
    box = _around(found[0].box)
    region = scene.region(0, box, label="close-up")
    width, height = region.roi.width, region.roi.height
    if (box[2] - box[0]) * (box[3] - box[1]) > _LARGEST_CROP or max(width, height) < _SMALLEST_SIDE:
        return None
    text = f"Cut out a close-up of the {thing}, of {width}x{height} pixels."
    agent.transcript.add_turn("detector", "crop", text, regions=(region,))
    return await asyncio.to_thread(_crop, scene, box, caption=agent.render("close_up"))


def _can_help(agent: Agent) -> bool:
    """A capable model that gets the frame at its full size has all that a crop could show."""
    frame = agent.scene.frames()[0]
    return max(frame.width, frame.height) > (agent.image_side if agent.model.together else 2 * _SMALLEST_SIDE)


def _around(box: Box) -> Box:
    left, top, right, bottom = box
    across, down = _MARGIN * (right - left), _MARGIN * (bottom - top)
    return max(0, left - across), max(0, top - down), min(1, right + across), min(1, bottom + down)


def _crop(scene: Scene, box: Box, *, caption: str) -> Scene:
    frame = scene.frames()[0]
    left, top, right, bottom = (
        round(share * size) for share, size in zip(box, (frame.width, frame.height) * 2, strict=True)
    )
    x, y = min(left, frame.width - 1), min(top, frame.height - 1)
    return Scene([SceneImage.of(frame, Roi(x, y, max(1, right - x), max(1, bottom - y)), name="", title=caption)])
