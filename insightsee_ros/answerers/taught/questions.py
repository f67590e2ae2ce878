"""The classifier files of the settings, and whether each fits the question and the pictures that it is to judge."""

from dataclasses import astuple, replace

from insightsee_ros.answerers.taught.folders import named_files
from insightsee_ros.answerers.taught.learned import Judgement
from insightsee_ros.answerers.taught.taught_file import TaughtFile, title_of
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from insightsee_ros.cameras.scene import Scene, SceneImage
from insightsee_ros.cameras.stations.station import Station
from insightsee_ros.core import Frame, Question, Roi, SettingsError, comparable, listed
from insightsee_ros.settings.cameras import CameraOptions
from insightsee_ros.settings.settings import Settings

_TEACH_AGAIN = "or run `insightsee teach` again with the node's --config."
_MAX_UNSEEN = 0.2  # a stop that is a few percent off hides a margin. What lies in a larger part must not pass unseen.


class TaughtQuestion(TaughtFile):
    """A taught file in use. The checks raise SettingsError when it does not fit what it is to be used for."""

    def answer(self, frame: Frame, task: Task, *, min_confidence: float, until: str) -> Judgement:
        """This blocks. A calibration does not apply, because the file has thresholds of its own."""
        spelled, found = self.spellings(task), self.judge(frame)
        probabilities = {spelled.get(own, own): probability for own, probability in found.probabilities.items()}
        found = found._replace(
            answer=spelled.get(found.answer, found.answer),
            probabilities=probabilities,
            unseen=0.0 if frame.visible is None else 1 - float(frame.visible.mean()),
        )
        if found.unseen > _MAX_UNSEEN and not (found.doubt or found.boxes):
            return found._replace(doubt=f"More than {_MAX_UNSEEN:.0%} of the picture is out of view.")
        for limit in () if found.doubt else (task.expect, until):
            if (span := task.kind.range_of(limit)) and len({span.side(own) for own in (found.answer, *found.band)}) > 1:
                close = f"The reading is about {found.answer}, and may be anywhere from {' to '.join(found.band)}."
                return found._replace(doubt=f"{close} That is too close to call against {limit!r}.")
        if found.doubt or (confidence := probabilities.get(found.answer, 0.0)) >= min_confidence:
            return found
        known = f"{confidence:.3f}" if probabilities else "not known"
        doubt = f"The classifier's confidence in {found.answer!r} is {known} (min_confidence is {min_confidence:g})."
        return found._replace(doubt=doubt)

    @property
    def gives(self) -> str:
        return listed(self.answers) if self.answers else "a number"

    def completed(self, question: Question) -> Question:
        """A question that has no choices and no kind gets those that were taught."""
        if question.choices or question.kind.strip().lower() not in ("", "auto"):
            return question
        return replace(question, kind=self.kind, choices=self.answers if self.kind == "choice" else ())

    def spellings(self, task: Task) -> dict[str, str]:
        """Each taught answer as the task spells it. The order and the letter case of the choices do not matter."""
        answers, loosely = self.answers, {comparable(choice): choice for choice in task.candidates}
        spelled = {own: own if own in task.candidates else loosely.get(comparable(own), "") for own in answers}
        if sorted(spelled.values()) == sorted(task.candidates) and (answers or task.kind.name == self.kind):
            return spelled
        asked = f"the answers {listed(task.candidates)}" if task.candidates else f"the kind {task.kind.name}"
        wanted = "those as its choices" if self.kind == "choice" else f"the kind {self.kind} and no choices"
        raise SettingsError(
            f"The classifier {self.path} answers {self.gives}, but the question has {asked}. "
            f"Give the question {wanted}, or teach a classifier for it as it is."
        )

    def check_pictures(self, count: int) -> None:
        if count > 1:
            raise SettingsError(
                f"The classifier {self.path} judges one picture, but the question has {count}. "
                "Give it one camera or one image, or use another strategy."
            )

    def check_scene(self, scene: Scene) -> None:
        """An attached picture may be prepared already, so only what it says of itself is checked."""
        self.check_pictures(len(scene.images))
        [image] = scene.images  # the caption of a single picture is its rendering
        if image.is_from_a_camera:
            self._check_rotation(name := f"the camera {image.view.camera}", image.rotation)
            self._check_rendering(name, image.caption)
            size = image.aligned.station_size if image.aligned else (image.view.width, image.view.height)
            self._check_region(image.roi, Roi(0, 0, *size))
        elif image.caption:
            self._check_rendering("the request", image.caption)

    def check_station(self, station: Station | None) -> None:
        """What was taught at a station holds only in the pixels of that station's picture."""
        if (taught := self.setup.station) and not station:
            cure = "Give the question its station, with the settings that `teach` was given,"
            raise self._other("frames that were aligned to a station", "the question has no station", cure)
        if taught and station and taught != station.digest:
            now = f"the picture of the station {station.path} is another one"
            raise self._other("frames of a station", now, "Put the earlier picture back, as the first by name,")

    def check_camera(self, name: str, camera: CameraOptions, roi: Roi | None) -> None:
        """Check what the settings show of a camera, before it has sent a frame. `roi` is None if it is not known."""
        self._check_rotation(name, camera.rotation)
        taught = self.setup.rendering
        if taught is not None and camera.content != "auto" and camera.content not in (taught or "light"):
            raise self._other(_rendering(taught), f"{name} has content {camera.content}", "Correct its content,")
        regions = [region for region in (roi, self.setup.roi) if region is not None]
        # A region that starts in the corner may be the whole frame, whose size is not known yet.
        may_be_whole = Roi() in regions and not any(region.x_offset or region.y_offset for region in regions)
        if roi is not None and not may_be_whole:
            self._check_region(roi, Roi())

    def _check_rotation(self, name: str, rotation: int) -> None:
        if (taught := self.setup.rotation) not in (None, rotation):
            raise self._other(f"pictures with rotation {taught}", f"{name} has rotation {rotation}", "Correct that,")

    def _check_rendering(self, name: str, rendering: str) -> None:
        if (taught := self.setup.rendering) is not None and taught != rendering:
            now = f"{name} gives {_rendering(rendering)}"
            raise self._other(_rendering(taught), now, "Check the camera's topic and its content,")

    def missing_preparation(self, image: SceneImage) -> str:
        """Advice for a picture that was not cropped or turned as the taught ones were. It may have come prepared."""
        setup = self.setup
        missing = [_region(setup.roi)] if setup.roi and setup.roi != Roi() == image.roi else []
        missing += [f"rotation {setup.rotation}"] if setup.rotation and not image.rotation else []
        advice = "If this picture is a frame as the camera published it, ask with the settings that `teach` was given."
        return f"It was taught with {' and '.join(missing)}. {advice}" if missing else ""

    def _check_region(self, roi: Roi, whole: Roi) -> None:
        taught = self.setup.roi
        if taught is not None and taught != roi and {taught, roi} != {Roi(), whole}:
            cure = "Leave rois out," if taught == Roi() else f"Set the question's rois to {list(astuple(taught))},"
            raise self._other(_region(taught), f"the question is about {_region(roi)}", cure)

    def _other(self, taught: str, now: str, cure: str) -> SettingsError:
        return SettingsError(f"The classifier {self.path} was taught on {taught}, but {now}. {cure} {_TEACH_AGAIN}")


class Classifiers:
    """The files that the setting `classifiers` names. Raises SettingsError for a folder that has none."""

    def __init__(self, settings: Settings) -> None:
        self.all: list[TaughtQuestion] = []
        self.faults: list[str] = []
        """For each file that is not in `all`, why it cannot be used."""
        for path in named_files(settings.classifiers):
            try:
                self._add(TaughtQuestion(path), settings)
            except SettingsError as error:
                self.faults.append(str(error))

    def _add(self, taught: TaughtQuestion, settings: Settings) -> None:
        if not taught.name and len(names := settings.names_for(Question(taught.question))) > 1:
            raise SettingsError(
                f"The classifier {taught.path} was taught without a name, and {taught.title} may be {listed(names)}. "
                "Run `insightsee teach` again with the node's --config, and with --question and one of these names."
            )
        if others := self._fitting(taught.question, taught.name):
            raise SettingsError(
                f"classifiers has {others[0].path} and {taught.path}, and both answer {taught.title}. "
                "Keep one of them, or teach one classifier from the labels of both."
            )
        self.all.append(taught)

    def _fitting(self, question: str, name: str) -> list[TaughtQuestion]:
        return [taught for taught in self.all if taught.description.is_for(question, name)]

    def find(self, question: str, name: str) -> TaughtQuestion | None:
        return fitting[0] if len(fitting := self._fitting(question, name)) == 1 else None

    def check_not_ambiguous(self, question: str, name: str) -> None:
        if len(names := [taught.name for taught in self._fitting(question, name)]) > 1:
            raise SettingsError(
                f"Several classifiers answer {question!r}. Give the settings that declare their questions, and ask by "
                f"name: {listed(names)}. Or give only one of the files."
            )

    def why_none(self, question: str, name: str) -> str:
        known, asked = ", ".join(taught.title for taught in self.all), title_of(question[:200], name)
        cause = f"no classifier answers {asked}. They answer {known}" if known else "classifiers is empty"
        return (
            f"The strategy is taught, but {cause}. "
            "Add a file from `insightsee teach` to classifiers, or set on_doubt to a strategy such as debate."
        )


def _rendering(sentence: str) -> str:
    name = next((name for name, known in RENDERINGS.items() if known == sentence), "rendered")
    if name.startswith("camera's "):
        return f"{name.split()[-1]} pictures that the camera has rendered"
    return f"{name} pictures" if sentence else "ordinary pictures"


def _region(roi: Roi) -> str:
    return "the whole frame" if roi == Roi() else f"the region {list(astuple(roi))}"
