"""The first step of a request: its name, options, settings and cameras are resolved into one Request."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from os import PathLike
from typing import NamedTuple

from pydantic import BaseModel, Field, InstanceOf, ValidationError

from insightsee_ros.answerers.base import CannotAnswer, TaughtAnswerer
from insightsee_ros.answerers.catalog import Answerers
from insightsee_ros.answerers.request import Request
from insightsee_ros.answers.past import past_time_in
from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.cameras.stations.station import Station
from insightsee_ros.core import Encoded, Failure, Frame, Question, Roi, SettingsError, Status
from insightsee_ros.settings.cameras import NamedCamera
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.store import SettingsStore

_Text = InstanceOf[str]  # pydantic's own str would refuse bytes that are not UTF-8, which get a better message later
_Picture = InstanceOf[Frame] | InstanceOf[Encoded] | _Text | InstanceOf[PathLike]  # type: ignore[type-arg]
_A_PICTURE = "a path, Frame(rgb_array) or Encoded(file_bytes)"


class Completed(NamedTuple):
    """The part of a Request that does not depend on whether any answerer can take it."""

    question: Question
    name: str
    settings: Settings
    stands_for: tuple[NamedCamera, ...]
    station: Station | None


class Resolver:
    """It loads no model and needs no camera, so it also serves to check questions before they are asked.

    The methods raise a `bad_request` Failure for a question that cannot be answered as it is written.
    """

    def __init__(self, store: SettingsStore) -> None:
        self._store, self.answerers = store, Answerers(store.current)
        self.stations = Stations(store.current)

    def resolve(self, asked: Question, snapshot: Settings | None = None) -> Request:
        question, name, settings, stands_for, station = self.completed(asked, snapshot)

        def request(strategy: str, own: Settings, on_doubt: Request | None = None) -> Request:
            with as_bad_request():
                task = self.answerers.of(strategy).task(question, name, own)
            return Request(question, name, task, strategy, own, stands_for, on_doubt, station)

        strategy = asked.OWN_STRATEGY or settings.strategy
        on_doubt = next((request(own.strategy, own) for _, own in self.answerers.chain(strategy, settings)[1:]), None)
        try:
            return request(strategy, settings, on_doubt)
        except CannotAnswer:
            if on_doubt:
                return on_doubt
            raise

    def refuse_the_past(self, request: Request) -> None:
        """One picture shows no past. An attached second one may, and so may the pictures that were taught."""
        question = request.question
        has_a_reference = question.pictures and len(question.pictures) + bool(question.cameras) > 1
        is_taught = isinstance(self.answerers.of(request.strategy), TaughtAnswerer)
        if question.OWN_STRATEGY or has_a_reference or is_taught:
            return
        if words := past_time_in(question.text):
            raise Failure(
                Status.BAD_REQUEST,
                f"The question is about the past ({words!r}), but only the present picture can be judged. To search "
                "what was seen before, set memory and call ~/recall with a few words, or use `insightsee search`.",
            )

    def completed(self, asked: Question, snapshot: Settings | None = None) -> Completed:
        check_types(asked)
        snapshot = snapshot or self._store.current
        name = "" if asked.OWN_STRATEGY else snapshot.name_of(asked.text)
        question = snapshot.questions[name].completed(asked) if name else asked
        with as_bad_request():
            settings = self._store.changed(snapshot, snapshot.options_of(question, name))
            answerer = self.answerers.of(asked.OWN_STRATEGY or settings.strategy)
            taught = answerer.completed(question, name) if isinstance(answerer, TaughtAnswerer) else None
            station = self.stations.asked_at(name, question)
        are_frames = (name or taught) and question.pictures and not (question.cameras or asked.is_prepared)
        stands_for = tuple(settings.cameras_of(name).values()) if are_frames else ()
        return Completed(taught or question, name, settings, stands_for, station)


@contextmanager
def as_bad_request() -> Iterator[None]:
    """Within a request, settings that cannot be used come from its options."""
    try:
        yield
    except SettingsError as error:
        raise Failure(Status.BAD_REQUEST, str(error)) from error


class _Types(BaseModel, strict=True, from_attributes=True):
    """A field without a description must be a string. The settings check the options that replace a setting."""

    text: _Text
    kind: _Text
    context: _Text
    request_id: _Text
    same_frames_as: _Text
    expect: _Text | InstanceOf[Real] = Field(description="a string, a bool or a number")
    image: _Picture | None = Field(description=_A_PICTURE)
    choices: Sequence[_Text] = Field(description="a list, and each item a string")
    images: Sequence[_Picture] = Field(description=f"a list, and each item {_A_PICTURE}")
    rois: Sequence[InstanceOf[Roi]] = Field(description="a list, and each item a Roi")


def check_types(question: Question) -> None:
    try:
        _Types.model_validate(question)
    except ValidationError as error:
        name, given = str(error.errors()[0]["loc"][0]), type(error.errors()[0]["input"]).__name__
        wanted = _Types.model_fields[name].description or "a string"
        raise Failure(Status.BAD_REQUEST, f"{name} must be {wanted}, not {given}.") from None
