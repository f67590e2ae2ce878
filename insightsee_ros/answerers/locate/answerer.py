"""Finds things by name, with the built-in detector or a language model, and gives them positions from depth."""

import asyncio
import math
from collections.abc import Mapping
from typing import cast

from insightsee_ros.agents.stance import Verdict
from insightsee_ros.agents.strategies.strategy import Calls, Workload
from insightsee_ros.agents.templates import Templates
from insightsee_ros.answerers.base import Answerer, Conclusion, Needs, SelfTest
from insightsee_ros.answerers.locate import model_detector
from insightsee_ros.answerers.locate.checking import task_of
from insightsee_ros.answerers.locate.self_test import finding_a_circle
from insightsee_ros.answerers.request import Attempt, Request
from insightsee_ros.answers.ranges import Range
from insightsee_ros.answers.targets import checked_targets
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.depth.positions import with_positions
from insightsee_ros.core import Finding, Identity, Question, Role
from insightsee_ros.core.locating import DEFAULT_MAX_OBJECTS, Detections, LocatedObject, Search
from insightsee_ros.models.model import ModelInfo
from insightsee_ros.networks.catalog import OWLVIT
from insightsee_ros.networks.detector import detector
from insightsee_ros.settings.locating import MODEL_DETECTOR
from insightsee_ros.settings.named_files import NamedFiles
from insightsee_ros.settings.settings import Settings

_SETTINGS_OF_THE_AGENTS = ("model", "base_url", "agents", "fallback", "prompts", "calibration")


class Locate(Answerer):
    title, advice_when_slow = "the detector", "Raise timeout, or search fewer pictures in one request."
    passes_on_doubt = takes_thresholds = False

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._templates = NamedFiles("prompts", Templates)

    async def answer(self, attempt: Attempt) -> Conclusion:
        request, scene, depth, models, transcript, _ = attempt
        search, settings = cast(Search, request.question), request.settings
        targets, limit = checked_targets(search.targets), int(search.max_objects) or DEFAULT_MAX_OBJECTS
        if settings.detector == MODEL_DETECTOR:
            templates, context = self._templates.of(settings), request.task.context
            locator = model_detector.Locator(models["describer"], settings, templates, transcript, context)
            found = await locator.detect(scene, targets, max_objects=limit)
        else:
            found = await OWLVIT.get().detect(scene, targets, min_score=search.min_score)
        transcript.add_detections(regions := found.regions[:limit])
        return counted(request.task, found, *await asyncio.to_thread(with_positions, regions, depth))

    def identity(self, request: Request) -> Identity:
        settings = request.settings
        if settings.detector != MODEL_DETECTOR:
            return {"detector": settings.detector, "the code of the detector": detector.IDENTITY}
        own = settings.model_dump(include={"detector", "box_format"})
        prompts = self._templates.of(settings).identity(model_detector.TEMPLATES)
        return own | prompts | {"the code of the detector": model_detector.REVISION}

    def needs(self, settings: Settings) -> Needs:
        if settings.detector == MODEL_DETECTOR:
            return Needs(roles=("describer",), depth=True)
        return Needs(networks=(OWLVIT,), depth=True)

    def calls(self, work: Workload) -> list[Calls]:
        length = model_detector.reply_tokens(work.models["describer"].spec, DEFAULT_MAX_OBJECTS)
        return [Calls(role, 1, length) for role in self.needs(work.settings).roles]

    def open(self, *, has_cameras: bool) -> list[str]:
        self._templates.of(self.settings)
        return []

    def is_configured(self) -> bool:
        has_depth = any(camera.depth_topic for camera in self.settings.all_cameras().values())
        return has_depth or "detector" in self.settings.model_fields_set

    def replaces_the_default(self) -> bool:
        given = self.settings.model_fields_set
        return "detector" in given and given.isdisjoint(_SETTINGS_OF_THE_AGENTS)

    def examine(self) -> list[Finding | SelfTest]:
        return [finding_a_circle(self.settings.detector, self.settings)]

    def task(self, question: Question, name: str, settings: Settings) -> Task:
        return task_of(cast(Search, question), settings)

    def check_models(self, request: Request, models: Mapping[Role, ModelInfo]) -> None:
        model_detector.box_format_of(models["describer"], request.settings)


ANSWERER = Locate


def counted(task: Task, found: Detections, objects: tuple[LocatedObject, ...], why_no_positions: str) -> Conclusion:
    """The answer counts all that was found, also when `max_objects` allows fewer `objects`.

    The Decision is `unsure` if `expect` depends on boxes that are in doubt. It has its objects all the same.
    """
    span = f"{found.fewest} or more" if math.isinf(found.most) else f"between {found.fewest} and {found.most}"
    is_settled = _settles(found, task.expected_range or Range.only(task.expect))
    doubt = "" if is_settled else f"The count is {span}, and {task.expect!r} was expected."
    notes = [f"The count is {span}. {found.doubt}"] if found.doubt and is_settled else []
    if len(objects) < len(found.regions):
        notes.append(
            f"Only the best {len(objects)} of {len(found.regions)} boxes are given. Raise max_objects for more."
        )
    verdict = Verdict(answer=str(found.count), doubt=doubt)
    return Conclusion(verdict, found.doubt, remark=" ".join([*notes, why_no_positions]), fields={"objects": objects})


def _settles(found: Detections, expected: Range) -> bool:
    """Whether every possible count meets the expectation, or none does. A list that was cut can only meet it."""
    side = expected.side(str(found.fewest))
    if math.isinf(found.most):
        return side == 0 and expected.high.value.is_infinite()
    return side == expected.side(str(found.most))
