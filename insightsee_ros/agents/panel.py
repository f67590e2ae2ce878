"""The four agents of one request, as a strategy sees them.

Users write their own strategies against these classes, so each public member of a class stays in every later release.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from insightsee_ros.agents.agent import Agent
from insightsee_ros.agents.checks import referee
from insightsee_ros.agents.open_calls import OpenCalls
from insightsee_ros.agents.reply_styles import argue, describe, overview
from insightsee_ros.agents.stance import Stance, reworded
from insightsee_ros.agents.templates import Templates
from insightsee_ros.agents.transcript import Transcript
from insightsee_ros.answers.phrases import normalise
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core import ROLES, Role
from insightsee_ros.models.model import Models
from insightsee_ros.settings.settings import Settings


class _Member:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent


class _Voter(_Member):
    async def answer(self, *, ballot: int = 0) -> Stance:
        """Answer in one call. Each `ballot` number gives an independent answer, by rotating the choices or sampling."""
        return await self._agent.for_ballot(ballot).answer()


class Describer(_Member):
    async def describe(self) -> str:
        """Describe the whole scene, then the part that the question is about. The describer never sees the choices."""
        return await describe(self._agent, await overview(self._agent))


class Reasoner(_Voter):
    """The first reasoner argues from the object itself, and the second from the object's surroundings."""

    async def propose(self, description: str) -> Stance:
        return await argue(self._agent, "propose", description=description)

    async def challenge(self, description: str, *, own: Stance, rival: Stance) -> Stance:
        """Attack the rival's latest argument, and then keep the own stance or revise it."""
        return await argue(self._agent, "challenge", description=description, own=own, rival=rival)


class Decider(_Voter):
    async def decide(self, description: str, first: Stance, second: Stance) -> Stance:
        """Read the debate and the reasoners' last stances, and cast a third vote."""
        first, second = sorted((first, second), key=lambda stance: stance.author)
        return await argue(self._agent, "decide", description=description, first=first, second=second)


class Panel:
    """The question and the agents who can be asked about it. The engine makes a Panel for each request."""

    def __init__(self, agents: Mapping[Role, Agent]) -> None:
        self._agents, self._task = agents, agents["decider"].task
        self._refereed: dict[frozenset[str], bool] = {}
        self.question, self.candidates = self._task.question, self._task.candidates
        self.describer, self.decider = Describer(agents["describer"]), Decider(agents["decider"])
        self.reasoners = Reasoner(agents["reasoner_a"]), Reasoner(agents["reasoner_b"])

    def author(self, stance: Stance) -> Reasoner:
        """The reasoner who took this stance."""
        if not stance.author.startswith("reasoner"):
            raise ValueError(f"author() needs a reasoner's stance, but this one is the {stance.author}'s.")
        return self.reasoners[stance.author == "reasoner_b"]

    async def agree(self, first: Stance, second: Stance) -> bool:
        """Whether two stances give the same answer. For different free text, the decider is asked as a referee."""
        kind = self._task.kind
        if kind.same(first.answer, second.answer):
            return True
        # After the first looks, two texts differ because B has rejected A's. A small referee would only gloss over it.
        if not (kind.is_free_text and first.answer and second.answer) or self._agents["decider"].looks:
            return False
        pair = frozenset(normalise(stance.answer) for stance in (first, second))
        if pair not in self._refereed:
            self._refereed[pair] = pair != {"yes", "no"} and await referee(self._agents["decider"], first, second)
        return self._refereed[pair]

    async def in_common_words(self, stances: Sequence[Stance]) -> list[Stance]:
        """Give each stance the wording of the first one that it agrees with, so that the answers can be counted."""
        worded: list[Stance] = []
        for stance in stances:
            for earlier in worded:
                if await self.agree(earlier, stance):
                    stance = reworded(stance, earlier.answer)
                    break
            worded.append(stance)
        return worded


def agents_of(panel: Panel) -> Mapping[Role, Agent]:
    """The agents behind a panel. Our own strategies can do more with them than the public API offers."""
    return panel._agents


def panel_with(panel: Panel, **changes: Any) -> Panel:
    """The same agents, with other values in some of their fields, such as `task`."""
    return Panel({role: replace(agent, **changes) for role, agent in panel._agents.items()})


def with_looks(panel: Panel, looks: Sequence[Stance]) -> Panel:
    """A decider with a model of its own is not given the reasoners' looks, because it is there to judge for itself."""
    models = {panel._agents[look.author].model.name for look in looks}
    return Panel({r: replace(a, looks=tuple(looks) * (a.model.name in models)) for r, a in panel._agents.items()})


def create_panel(
    task: Task,
    scene: Scene,
    models: Models,
    settings: Settings,
    templates: Templates,
    transcript: Transcript,
    tools: tuple[str, ...],
) -> Panel:
    agent = partial(Agent, task=task, scene=scene, templates=templates, transcript=transcript, tools=tools)
    agent = partial(agent, temperature=settings.temperature, seed=settings.seed, open_calls=OpenCalls())
    sides = image_sides(scene, models, settings)
    return Panel({r: agent(role=r, model=models[r], images=scene.encoded(n), image_side=n) for r, n in sides.items()})


def image_sides(scene: Scene, models: Models, settings: Settings) -> dict[Role, int]:
    """The longest side of each agent's pictures."""
    return {role: settings.max_image_side or models[role].image_side(len(scene.views)) for role in ROLES}
