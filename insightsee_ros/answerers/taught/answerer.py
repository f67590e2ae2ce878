"""The strategy `taught`: the file that was taught a question answers it, or says why it has doubts."""

import asyncio
import time
from functools import cached_property
from pathlib import Path

import numpy as np

from insightsee_ros.agents.stance import Verdict
from insightsee_ros.answerers.base import CannotAnswer, Conclusion, Needs, SelfTest, TaughtAnswerer
from insightsee_ros.answerers.request import Attempt, Request
from insightsee_ros.answerers.taught.declared import check_declared
from insightsee_ros.answerers.taught.folders import files_in
from insightsee_ros.answerers.taught.questions import Classifiers, TaughtQuestion, unseen_share
from insightsee_ros.answers.task import Task
from insightsee_ros.core import Finding, Frame, Identity, Question, Roi
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.settings.cameras import CameraOptions
from insightsee_ros.settings.settings import Settings

_REVISION = "1"
"""Change this when the same classifier file can give other answers than before."""
_DIFFERENCE, _NOTABLE_SHARE = "unusual", 0.02
_CURE = "Get a better view, or label such pictures and teach again. on_doubt can pass them to the agents."


class TaughtFilesAnswerer(TaughtAnswerer):
    title, file_settings = "the classifier", ("classifiers",)

    @cached_property
    def _classifiers(self) -> Classifiers:
        return Classifiers(self.settings)

    def _taught(self, request: Request) -> TaughtQuestion:
        taught = self._classifiers.find(request.task.question, request.name)
        assert taught  # or `task` would have refused the question
        return taught

    async def answer(self, attempt: Attempt) -> Conclusion:
        request, scene, taught = attempt.request, attempt.scene, self._taught(attempt.request)
        least = request.settings.min_confidence
        found = await asyncio.to_thread(lambda: taught.answer(scene.frames()[0], request.task, min_confidence=least))
        answer, probabilities = "" if found.doubt else found.answer, dict(found.probabilities)
        regions = tuple(scene.region(0, box, label=_DIFFERENCE) for box in found.boxes)
        text, confidence = found.doubt or found.reason, probabilities.get(answer)
        attempt.transcript.add_turn(
            "classifier", "classify", text, answer=answer, confidence=confidence, regions=regions
        )
        verdict = Verdict(answer=found.answer, doubt=found.doubt, probabilities=probabilities)
        cure = (request.stands_for and taught.missing_preparation(scene.images[0])) or _CURE
        unseen = unseen_share(scene.frames()[0])
        remark = f"{unseen:.0%} of the station's view was not seen from here." * (unseen >= _NOTABLE_SHARE)
        return Conclusion(verdict, cure=cure, remark=remark, fields={"model": taught.learned.MODEL})

    def identity(self, request: Request) -> Identity:
        return {
            "the file of the classifier": self._taught(request).digest,
            "the code of the classifier": _REVISION,
        }

    def needs(self, settings: Settings) -> Needs:
        return Needs(networks=(DINOV2,))

    def open(self, *, has_cameras: bool) -> list[str]:
        warnings = check_declared(self._classifiers, self.settings, has_cameras=has_cameras)
        if self.is_configured():
            DINOV2.get()  # without it nothing can be answered, so its failure stops the start
        return warnings

    @staticmethod
    def files_in(folder: Path) -> list[Path]:
        return files_in(folder)

    def is_configured(self) -> bool:
        return bool(self.settings.classifiers)

    def examine(self) -> list[Finding | SelfTest]:
        return [_timed(taught) for taught in self._classifiers.all]

    def task(self, question: Question, name: str, settings: Settings) -> Task:
        task = Task.of(question)
        if not (taught := self._classifiers.find(task.question, name)):
            self._classifiers.check_not_ambiguous(task.question, name)
            raise CannotAnswer(self._classifiers.why_none(task.question, name))
        taught.spellings(task)
        return task

    def prepare(self, attempt: Attempt) -> None:
        request, taught = attempt.request, self._taught(attempt.request)
        taught.check_scene(attempt.scene)
        if not (request.question.is_prepared or request.question.same_frames_as):
            taught.check_station(request.station)
        super().prepare(attempt)

    def completed(self, question: Question, name: str) -> Question | None:
        taught = self._classifiers.find(question.text, name)
        return taught.completed(question) if taught else None

    def check_camera(self, request: Request, camera: CameraOptions | None, roi: Roi, *, pictures: int) -> None:
        self._taught(request).check_pictures(pictures)
        if camera:
            self._taught(request).check_station(request.station)
            self._taught(request).check_camera("the camera of its frame", camera, roi)

    def has_seen(self, request: Request, frame: Frame) -> bool:
        return self._taught(request).has_seen(frame)


def _timed(classifier: TaughtQuestion) -> Finding:
    device, began = DINOV2.get().device, time.perf_counter()
    classifier.judge(Frame(np.zeros((720, 1280, 3), np.uint8)))
    network = f", with {DINOV2.name} on {device}" if DINOV2.name == classifier.learned.MODEL else ""
    speed = f"{1000 * (time.perf_counter() - began):.0f} ms{network}"
    answers = f"It answers {classifier.title} with {classifier.gives}"
    return Finding("ok", f"classifier {classifier.path}", f"{answers}. An answer took {speed}.")


ANSWERER = TaughtFilesAnswerer
