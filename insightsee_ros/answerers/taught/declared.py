"""Checking the classifiers against the questions and the cameras that the settings declare, before any request."""

from insightsee_ros.answerers.taught.questions import Classifiers, TaughtQuestion
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.core import Failure, Question, Roi, SettingsError
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.catalog import UNSURE
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.uses import uses_of

_TAUGHT = "taught"


def check_declared(classifiers: Classifiers, settings: Settings, *, has_cameras: bool) -> list[str]:
    """Raises SettingsError for a classifier that does not fit. Returns warnings about what is likely a mistake."""
    warnings, unused, stations = [], list(classifiers.all), Stations(settings)
    for use in uses_of(settings, watches=has_cameras):
        if use.settings.strategy != _TAUGHT:
            continue
        named, is_alone = settings.questions.get(use.name), use.settings.on_doubt == UNSURE
        question = named.completed(use.question) if named and use.question else use.question
        if question and (taught := classifiers.find(question.text, use.name)):
            unused = [other for other in unused if other is not taught]
            station = stations.of(use.name)  # its own errors name the question
            try:
                if named:
                    taught.check_station(station)
                warnings += _check_question(taught, question, settings, has_cameras=has_cameras)
            except (SettingsError, Failure) as error:
                raise SettingsError(use.fault(error)) from None
            if named and named.calibration and is_alone:
                warnings.append(use.fault("calibration is not used, because it does not apply to a classifier."))
        elif is_alone and (use.question or not classifiers.all):
            warnings.append(use.fault(classifiers.why_none(question.text if question else "", use.name)))
    for taught in unused:
        names = settings.names_for(Question(taught.question))
        if taught.name and settings.questions and taught.name not in names:
            warnings.append(
                f"The classifier {taught.path} was taught for {taught.title}, but no named question has that name and "
                "wording, so it answers none of them. Declare it so, or run `insightsee teach` again with --config."
            )
        elif settings.strategy != _TAUGHT or names:
            warnings.append(
                f"The classifier {taught.path} is used only by a request that asks for the strategy taught. "
                f"Set strategy to taught, for the node or for a named question {taught.title}."
            )
        elif not settings.camera_names and (has_cameras or settings.describes_a_camera("")):
            warnings += _check_camera(taught, DEFAULT_CAMERA, None, settings)  # with more cameras, a request picks one
    return list(dict.fromkeys(warnings))


def _check_question(taught: TaughtQuestion, question: Question, settings: Settings, *, has_cameras: bool) -> list[str]:
    taught.spellings(Task.of(taught.completed(question)))
    taught.check_pictures(len(question.cameras))
    roi = question.rois[0] if question.rois else Roi() if has_cameras else None  # a picture may come cropped
    return _check_camera(taught, (question.cameras or [DEFAULT_CAMERA])[0], roi, settings)


def _check_camera(taught: TaughtQuestion, name: str, roi: Roi | None, settings: Settings) -> list[str]:
    camera, setup = settings.all_cameras()[name], taught.setup
    taught.check_camera(f"the camera {name}", camera, roi)
    unknown = [f"rotation {camera.rotation}"] * bool(camera.rotation and setup.rotation is None)
    unknown += ["a region"] * (roi not in (None, Roi()) and setup.roi is None)
    warning = (
        f"The classifier {taught.path} is shown the camera {name} with {' and '.join(unknown)}, but it was taught on "
        "pictures as they were. That is right for records, and for files that were prepared in the same way. "
        "Otherwise run `insightsee teach` again with the node's --config."
    )
    return [warning] if unknown else []
