"""Checking the classifiers against the questions and the cameras that the settings declare, before any request."""

from collections.abc import Iterator

from insightsee_ros.answerers.taught.questions import Classifiers, TaughtQuestion
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.core import Failure, Grade, Question, Roi, SettingsError
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.catalog import UNSURE
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.uses import uses_of

_TAUGHT = "taught"


def check_declared(classifiers: Classifiers, settings: Settings, *, has_cameras: bool) -> Iterator[tuple[Grade, str]]:
    """A failure for each classifier that does not fit, and warnings about what is likely a mistake."""
    unused, stations = list(classifiers.all), Stations(settings)
    for use in uses_of(settings, watches=has_cameras):
        if use.settings.strategy != _TAUGHT:
            continue
        named, is_alone = settings.questions.get(use.name), use.settings.on_doubt == UNSURE
        question = named.completed(use.question) if named and use.question else use.question
        if question and (taught := classifiers.find(question.text, use.name)):
            unused = [other for other in unused if other is not taught]
            try:
                station = stations.of(use.name)
            except SettingsError:
                continue  # the stations have a check of their own
            roi = question.rois[0] if question.rois else Roi() if has_cameras else None  # a picture may come cropped
            try:
                if named:
                    taught.check_station(station)
                taught.spellings(Task.of(taught.completed(question)))
                taught.check_pictures(len(question.cameras))
                yield from _check_camera(taught, (question.cameras or [DEFAULT_CAMERA])[0], roi, settings)
            except (SettingsError, Failure) as error:
                yield "failed", use.fault(error)
            if named and named.calibration and is_alone:
                yield "warning", use.fault("calibration is not used, because it does not apply to a classifier.")
        elif is_alone and (use.question or not classifiers.all) and not classifiers.faults:
            yield "warning", use.fault(classifiers.why_none(question.text if question else "", use.name))
    for taught in unused:
        if warning := _why_unused(taught, settings):
            yield "warning", warning
        elif not settings.camera_names and (has_cameras or settings.describes_a_camera("")):
            try:
                yield from _check_camera(taught, DEFAULT_CAMERA, None, settings)  # of several, a request picks one
            except SettingsError as error:
                yield "failed", str(error)


def _why_unused(taught: TaughtQuestion, settings: Settings) -> str:
    """For a file that no declared question uses. Empty if a question without a name can reach it."""
    names = settings.names_for(Question(taught.question))
    if taught.name and settings.questions and taught.name not in names:
        return (
            f"The classifier {taught.path} was taught for {taught.title}, but no named question has that name and "
            "wording, so it answers none of them. Declare it so, or run `insightsee teach` again with --config."
        )
    if settings.strategy != _TAUGHT or names:
        return (
            f"The classifier {taught.path} is used only by a request that asks for the strategy taught. "
            f"Set strategy to taught, for the node or for a named question {taught.title}."
        )
    return ""


def _check_camera(taught: TaughtQuestion, name: str, roi: Roi | None, settings: Settings) -> list[tuple[Grade, str]]:
    camera, setup = settings.all_cameras()[name], taught.setup
    taught.check_camera(f"the camera {name}", camera, roi)
    unknown = [f"rotation {camera.rotation}"] * bool(camera.rotation and setup.rotation is None)
    unknown += ["a region"] * (roi not in (None, Roi()) and setup.roi is None)
    warning = (
        f"The classifier {taught.path} is shown the camera {name} with {' and '.join(unknown)}, but it was taught on "
        "pictures as they were. That is right for records, and for files that were prepared in the same way. "
        "Otherwise run `insightsee teach` again with the node's --config."
    )
    return [("warning", warning)] if unknown else []
