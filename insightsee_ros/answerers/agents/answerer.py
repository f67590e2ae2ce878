"""The four agents, under one of the strategies in `agents/strategies/` or under a user's own."""

import logging
from collections.abc import Mapping
from functools import cache

from insightsee_ros.agents.panel import create_panel, image_sides
from insightsee_ros.agents.stance import Verdict, leading_verdict
from insightsee_ros.agents.strategies.catalog import declaration_of, load_strategy
from insightsee_ros.agents.strategies.strategy import Calls, Workload
from insightsee_ros.agents.template_edits import edits_without_effect
from insightsee_ros.agents.templates import Templates
from insightsee_ros.agents.transcript import Transcript
from insightsee_ros.answerers.base import Answerer, Conclusion, Needs, SelfTest
from insightsee_ros.answerers.locate.self_test import finding_a_circle
from insightsee_ros.answerers.request import Attempt, Request
from insightsee_ros.core import Finding, Identity, Role
from insightsee_ros.models.model import ModelInfo
from insightsee_ros.networks.catalog import OWLVIT
from insightsee_ros.networks.tools import TOOLS, available, identity_of, tools_in
from insightsee_ros.settings.catalog import BUILT_IN_STRATEGIES
from insightsee_ros.settings.named_files import NamedFiles
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

_REVISION = "1"
"""Raise this when a change to the agents' calls, or to how a reply is read, can change an answer of every strategy."""
_REVISION_OF_THE_TOOLS = "1"
"""Raise this when a change to `agents/tools/` can change an answer."""


class Agents(Answerer):
    title, advice_when_slow = "the model", "Raise timeout, or use strategy direct or a faster model."
    passes_on_doubt = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._templates, self._strategy = NamedFiles("prompts", Templates), cache(load_strategy)
        self._checked_templates: set[Templates] = set()

    async def answer(self, attempt: Attempt) -> Conclusion:
        request, settings = attempt.request, attempt.request.settings
        templates, tools = self._templates.of(settings), tools_in(attempt.identity)
        panel = create_panel(
            request.task, attempt.scene, attempt.models, settings, templates, attempt.transcript, tools
        )
        return Conclusion(await self._strategy(request.strategy).run(panel, settings))

    def identity(self, request: Request) -> Identity:
        strategy, settings = self._strategy(request.strategy), request.settings
        wanted, required = strategy.tools(settings), ("detector",) * (OWLVIT in strategy.networks)
        tools = identity_of(available(wanted) + required) | {"the code of the tools": _REVISION_OF_THE_TOOLS}
        return {
            **settings.model_dump(include=set(strategy.settings)),
            **self._templates.of(settings).identity(strategy.templates),
            **(tools if wanted or required else {}),
            "the code of the agents": _REVISION,
            "the code of the strategy": strategy.revision,
        }

    def needs(self, settings: Settings) -> Needs:
        strategy = declaration_of(settings.strategy)
        tools = (TOOLS[tool] for tool in strategy.tools(settings))
        return Needs(strategy.roles, (*strategy.networks, *(tool for tool in tools if not tool.is_missing)))

    def calls(self, work: Workload) -> list[Calls]:
        return declaration_of(work.settings.strategy).calls(work)

    def open(self, *, has_cameras: bool) -> list[str]:
        self._templates.read_all(self.settings)
        for name in self.settings.agents_strategies():
            self._strategy(name)
        return []

    def examine(self) -> list[Finding | SelfTest]:
        """The models themselves are checked for every answerer that needs them."""
        folders = {setting: folder for setting, folder in self.settings.paths("prompts").items() if folder}
        used = self.settings.agents_strategies()
        imported = [name for name in used if name not in BUILT_IN_STRATEGIES]
        locates = any(OWLVIT in declaration_of(name).networks for name in used)
        tools = {tool for name in used for tool in declaration_of(name).tools(self.settings)}
        missing = sorted(tools.difference(available(list(tools))))
        return [
            *(Finding("warning", "tools", f"The agents go without {tool}. The log says why.") for tool in missing),
            *(Finding("ok", setting, f"{folder} can be used.") for setting, folder in folders.items()),
            *(Finding("ok", "strategy", f"{name} can be imported.") for name in imported),
            *([finding_a_circle(OWLVIT.name, self.settings)] if locates else []),
        ]

    def check_models(self, request: Request, models: Mapping[Role, ModelInfo]) -> None:
        if (templates := self._templates.of(request.settings)) not in self._checked_templates:
            self._checked_templates.add(templates)
            for warning in edits_without_effect(templates, models.values()):
                logger.warning("%s", warning)

    def prepare(self, attempt: Attempt) -> None:
        for side in image_sides(attempt.scene, attempt.models, attempt.request.settings).values():
            attempt.scene.encoded(side)

    def at_the_deadline(self, request: Request, transcript: Transcript) -> Verdict | None:
        may_be_cut = self._strategy(request.strategy).can_be_cut_short
        return leading_verdict(transcript.stances, request.task) if may_be_cut else None


ANSWERER = Agents
