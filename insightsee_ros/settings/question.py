"""The questions that the settings declare: named questions, and the part of a declared watch that is its question."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from insightsee_ros.answers.kinds import KINDS
from insightsee_ros.answers.task import Task
from insightsee_ros.core import Failure, Question, Roi, Status, comparable, listed
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.catalog import FORMS, strategy_name
from insightsee_ros.settings.validation import YAML_BOOLEANS, Section, check_names


class DeclaredQuestion(Section):
    """The fields mean what they do in a request."""

    question: str = ""
    choices: tuple[str, ...] = ()
    cameras: tuple[str, ...] = ()
    rois: tuple[int, ...] = ()
    kind: str = "auto"
    context: str = ""
    expect: str = ""
    strategy: str | None = None
    on_doubt: str | None = None
    timeout: float | None = Field(default=None, gt=0, le=86_400)
    min_confidence: float | None = Field(default=None, ge=0, le=1)

    @classmethod
    def _from_boolean(cls, value: bool, info: ValidationInfo) -> Any:
        """YAML reads a bare yes or on as true."""
        if info.field_name in ("until", "expect"):
            return "yes" if value else "no"
        return super()._from_boolean(value, info)

    @field_validator("choices", mode="before")
    @classmethod
    def _quoted(cls, choices: Any) -> Any:
        if isinstance(choices, list | tuple) and any(isinstance(choice, bool) for choice in choices):
            raise ValueError("has a bare yes, no, on or off, which YAML reads as true or false. Put each in quotes.")
        return choices

    @field_validator("rois")
    @classmethod
    def _in_fours(cls, numbers: tuple[int, ...]) -> tuple[int, ...]:
        if len(numbers) % 4 or min(numbers, default=0) < 0:
            raise ValueError("must be x, y, width and height in pixels, for each camera: [120, 40, 300, 400].")
        return numbers

    @field_validator("strategy", "on_doubt")
    @classmethod
    def _valid_name(cls, given: str | None, info: ValidationInfo) -> str | None:
        forms = FORMS[str(info.field_name)]
        if given and not strategy_name(given, forms):
            raise ValueError(f"must be one of {', '.join(forms)}.")
        return strategy_name(given or "", forms)

    @property
    def regions(self) -> tuple[Roi, ...]:
        return tuple(Roi(*self.rois[start : start + 4]) for start in range(0, len(self.rois), 4))

    def check_cameras(self, place: str, camera_names: Collection[str], *, inherited: Sequence[str] = ()) -> None:
        """Raises ValueError. `place` is the group's name in the settings, such as `watches.door`."""
        if unknown := set(self.cameras) - {DEFAULT_CAMERA, *camera_names}:
            raise ValueError(f"{place}.cameras has {min(unknown)!r}. Add it to camera_names, or correct it.")
        if len(set(self.cameras)) < len(self.cameras):
            raise ValueError(f"{place}.cameras has a name twice. Remove one.")
        if len(self.regions) not in (0, len(self.cameras or inherited) or 1):
            raise ValueError(f"{place}.rois must have four numbers for each of its cameras.")


class NamedQuestion(DeclaredQuestion):
    """The settings of one question. They apply to every request, watch and dataset row that asks it."""

    prompts: str | None = None
    calibration: str | None = None
    station: str = ""
    """A picture, or a folder of pictures, to which the frames of its first camera are aligned before `rois` is cut."""

    def completed(self, asked: Question) -> Question:
        """The request with the full text, and with the choices, cameras and so on that it lacks."""
        own_kind = asked.kind.strip().lower() not in ("", "auto")
        kind = asked.kind if own_kind or asked.choices else self.kind
        takes_choices = not own_kind or getattr(KINDS.get(kind.strip().lower()), "takes_choices", False)
        has_pictures = asked.pictures or asked.same_frames_as
        question = replace(
            asked,
            text=self.question,
            kind=kind,
            choices=asked.choices or (self.choices if takes_choices else ()),
            context=asked.context or self.context,
            cameras=asked.cameras or (() if has_pictures else self.cameras),
            rois=asked.rois or self._regions_for(asked),
        )
        return question if asked.expect != "" else replace(question, expect=possible_answer(self.expect, question))

    def regions_of_pictures(self, count: int, prepared: Collection[int] = ()) -> tuple[Roi, ...]:
        """The regions for pictures that stand in for the cameras, in order. A further or prepared picture is whole."""
        regions = (*self.regions, *[Roi()] * count)[:count]
        regions = tuple(Roi() if index in prepared else roi for index, roi in enumerate(regions))
        return regions if set(regions) - {Roi()} else ()  # regions that are all zero would mean prepared pictures

    def _regions_for(self, asked: Question) -> tuple[Roi, ...]:
        if asked.same_frames_as or not self.regions:
            return ()  # the pictures of an earlier request have been cropped already
        if asked.cameras:  # a region is in the pixels of one camera, and means nothing in another
            by_camera = dict(zip(self.cameras or [DEFAULT_CAMERA], self.regions, strict=True))
            names = [asked.cameras] if isinstance(asked.cameras, str) else asked.cameras
            return tuple(by_camera.get(name, Roi()) for name in names)
        prepared = [index for index, picture in enumerate(asked.pictures) if getattr(picture, "prepared", False)]
        return self.regions_of_pictures(len(asked.pictures), prepared) if asked.pictures else self.regions


class QuestionSettings(Section):
    question_names: tuple[str, ...] = ()
    """The names of the questions that have settings of their own. Each is set under `questions.<name>`."""
    questions: dict[str, NamedQuestion] = Field(default_factory=dict)

    def names_for(self, question: Question) -> list[str]:
        """The name that the question's text is, or else the names of the questions that have this wording."""
        if question.OWN_STRATEGY or not (self.questions and isinstance(question.text, str)):
            return []
        wanted = comparable(question.text)
        by_name = [name for name in self.questions if name.lower() == wanted]
        return by_name or [name for name, named in self.questions.items() if comparable(named.question) == wanted]

    def name_of(self, text: str) -> str:
        """The named question that a text asks for, or "" for none.

        Raises a `bad_request` Failure for a wording that several share, and for a mistyped name such as `bay1`.
        """
        names, shown = self.names_for(Question(text)), repr(text.strip()[:200])
        if len(names) > 1:
            raise Failure(Status.BAD_REQUEST, f"Several questions are worded {shown}. Ask by name: {listed(names)}.")
        if not names and _looks_like_a_name(text, self.question_names):
            known = f"Use {listed(self.question_names)}" if self.questions else "question_names is empty. Declare it"
            message = f"No question has the name {shown}. {known}, or ask in words, with a question mark."
            raise Failure(Status.BAD_REQUEST, message)
        return "".join(names)

    def _check_questions(self, camera_names: tuple[str, ...]) -> None:
        check_names("question_names", self.question_names, "questions", self.questions)
        owners = {name.lower(): name for name in self.question_names}
        for name in self.question_names:
            named = self.questions.get(name, NamedQuestion())
            if not named.question:
                raise ValueError(f"questions.{name}.question is not set. Give it a text, such as 'Is the door open?'.")
            for text in (name, named.question):
                if (other := owners.get(comparable(text), name)) != name:
                    raise ValueError(
                        f"questions.{name} and questions.{other} are both asked by {text!r}, so a request could mean "
                        "either. Give one of them another name."
                    )
            named.check_cameras(f"questions.{name}", camera_names)
            try:
                Task.of(named.completed(Question(name)))
            except Failure as failure:
                raise ValueError(f"questions.{name}: {failure}") from None


def _looks_like_a_name(text: str, names: Sequence[str]) -> bool:
    """A question can be one word too, such as "Smoke?". Where no names are declared, it needs no question mark."""
    word, is_asked = comparable(text), text.rstrip().endswith("?")
    if not re.fullmatch(r"[~/]*[a-z][\w./-]*", word, re.ASCII):
        return not is_asked and _letters(word) in map(_letters, names)  # such as "pump lamp" for pump_lamp
    is_near = difflib.get_close_matches(word, [name.lower() for name in names], cutoff=0.8)
    return bool("_" in word or is_near or (not is_asked and (names or re.search(r"\d", word))))


def _letters(text: str) -> str:
    return "".join(filter(str.isalpha, text.lower()))


def possible_answer(word: str, question: Question) -> str:
    """A word such as `on` stands for itself if it can be the answer. Otherwise it means yes or no, as in YAML."""
    if word.lower() in YAML_BOOLEANS:
        try:
            Task.of(replace(question, expect=word))
        except Failure:
            return "yes" if YAML_BOOLEANS[word.lower()] else "no"
    return word
