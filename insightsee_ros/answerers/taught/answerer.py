"""The strategy `taught`: the file that was taught a question answers it, or says why it has doubts."""

import asyncio
import time
from contextlib import suppress
from functools import cached_property

import numpy as np

from insightsee_ros.agents.stance import Verdict
from insightsee_ros.answerers.base import CannotAnswer, Conclusion, Needs, SelfTest, TaughtAnswerer
from insightsee_ros.answerers.request import Attempt, Request
from insightsee_ros.answerers.taught.declared import check_declared
from insightsee_ros.answerers.taught.folders import files_in
from insightsee_ros.answerers.taught.questions import Classifiers, TaughtQuestion
from insightsee_ros.answers.task import Task
from insightsee_ros.core import Finding, Frame, Grade, Identity, Question, Roi, SettingsError
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.settings.cameras import CameraOptions
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.watch import Look

_REVISION = "1"
"""Change this when the same classifier file can give other answers than before."""
_DIFFERENCE, _NOTABLE_SHARE = "unusual", 0.02
_CURE = "Get a better view, or label such pictures and teach again. on_doubt can pass them to the agents."


class TaughtFilesAnswerer(TaughtAnswerer):
    title, file_settings = "the classifier", ("classifiers",)
    files_in = staticmethod(files_in)

    @cached_property
    def _files(self) -> Classifiers:
        return Classifiers(self.settings)

    @property
    def _classifiers(self) -> Classifiers:
        """No request is answered while a file cannot be used, because that file may be the one for its question."""
        if self._files.faults:
            raise SettingsError(self._files.faults[0])
        return self._files

    def _taught(self, request: Request) -> TaughtQuestion:
        taught = self._classifiers.find(request.task.question, request.name)
        assert taught  # or `task` would have refused the question
        return taught

    async def answer(self, attempt: Attempt) -> Conclusion:
        request, scene, taught = attempt.request, attempt.scene, self._taught(attempt.request)
        least = request.settings.min_confidence
        until = request.question.until if isinstance(request.question, Look) else ""
        found = await asyncio.to_thread(
            lambda: taught.answer(scene.frames()[0], request.task, min_confidence=least, until=until)
        )
        answer, probabilities = "" if found.doubt else found.answer, dict(found.probabilities)
        regions = tuple(scene.region(0, box, label=_DIFFERENCE) for box in found.boxes)
        text, confidence = found.doubt or found.reason, probabilities.get(answer)
        attempt.transcript.add_turn(
            "classifier", "classify", text, answer=answer, confidence=confidence, regions=regions
        )
        verdict = Verdict(answer=found.answer, doubt=found.doubt, probabilities=probabilities)
        cure = (request.stands_for and taught.missing_preparation(scene.images[0])) or _CURE
        remark = f"{found.unseen:.0%} of the station's view was not seen from here." * (found.unseen >= _NOTABLE_SHARE)
        return Conclusion(verdict, cure=cure, remark=remark, fields={"model": taught.learned.MODEL})

    def identity(self, request: Request) -> Identity:
        return {
            "the file of the classifier": self._taught(request).digest,
            "the code of the classifier": _REVISION,
        }

    def needs(self, settings: Settings) -> Needs:
        """Gauges need no network. A file that is not there yet may, and `pull` can be run before `teach`."""
        with suppress(SettingsError):
            if self._classifiers.all and not any(map(_uses_the_network, self._classifiers.all)):
                return Needs()
        return Needs(networks=(DINOV2,))

    def open(self, *, has_cameras: bool) -> list[str]:
        found = dict.fromkeys(check_declared(self._classifiers, self.settings, has_cameras=has_cameras))
        if failures := [message for grade, message in found if grade == "failed"]:
            raise SettingsError(failures[0])
        if any(map(_uses_the_network, self._classifiers.all)):
            DINOV2.get()  # its failure stops the start
        return [warning for _, warning in found]

    def open_for_doctor(self) -> list[tuple[Grade, str]]:
        unusable: list[tuple[Grade, str]] = [("failed", fault) for fault in self._files.faults]
        return [*unusable, *dict.fromkeys(check_declared(self._files, self.settings, has_cameras=True))]

    def is_configured(self) -> bool:
        return bool(self.settings.classifiers)

    def examine(self) -> list[Finding | SelfTest]:
        return [_timed(taught) for taught in self._files.all]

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

    def period(self, request: Request) -> float:
        return self._taught(request).learned.period

    def wordings(self) -> list[str]:
        return [taught.question for taught in self._classifiers.all]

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


def _uses_the_network(taught: TaughtQuestion) -> bool:
    return DINOV2.name == taught.learned.MODEL


def _timed(classifier: TaughtQuestion) -> Finding:
    network = f", with {DINOV2.name} on {DINOV2.get().device}" if _uses_the_network(classifier) else ""
    began = time.perf_counter()
    classifier.judge(Frame(np.zeros((720, 1280, 3), np.uint8)))
    speed = f"{1000 * (time.perf_counter() - began):.0f} ms{network}"
    answers = f"It answers {classifier.title} with {classifier.gives}"
    return Finding("ok", f"classifier {classifier.path}", f"{answers}. An answer took {speed}.")


ANSWERER = TaughtFilesAnswerer
