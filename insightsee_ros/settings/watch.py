"""A watch, which is a question that is asked again and again, and the settings that declare one."""

import math
from dataclasses import KW_ONLY, dataclass, fields, replace
from typing import Literal, get_args

from pydantic import Field

from insightsee_ros.answers.ranges import Range
from insightsee_ros.answers.task import Task
from insightsee_ros.core import Decision, Failure, Question, Status, listed
from insightsee_ros.core.activity import WatchState
from insightsee_ros.settings.question import DeclaredQuestion, NamedQuestion, possible_answer

OnChange = Literal["keep", "unsure"]


@dataclass(frozen=True, kw_only=True)
class Look(Question):
    """One request of a watch. An answerer that knows its error is unsure of a number that is too close to `until`."""

    until: str


@dataclass(frozen=True)
class Watch:
    """The fields mean what they do in Watch.action. `on_change` is one of that goal's extras."""

    question: Question
    _: KW_ONLY
    until: str = ""
    period: float = 1.0
    refresh: float = 60.0
    confirmations: int = 1
    max_duration: float = 0.0
    on_change: str = "keep"

    def of_named(self, named: NamedQuestion | None) -> "Watch":
        """The watch of a named question. Its own `until` wins over that question's `expect`."""
        if named and named.expect and self.question.expect == "":
            return replace(self, question=replace(self.question, expect=self.until))
        return self

    def checked(self) -> Task:
        """The watch's task, with `until` as the expected answer. Raises a `bad_request` Failure for a bad watch.

        The question must be complete.
        """
        question = self.question
        task = Task.of(question)
        if question.same_frames_as or (question.pictures and not question.cameras):
            message = "A watch needs a camera. Leave same_frames_as out, and name cameras beside any images."
            raise Failure(Status.BAD_REQUEST, message)
        for name in ("period", "refresh", "confirmations", "max_duration"):
            if not 0 <= (value := getattr(self, name)) < math.inf or (value == 0 and name != "max_duration"):
                raise Failure(Status.BAD_REQUEST, f"{name} is {value}, but must be a positive number.")
        if self.on_change not in get_args(OnChange):
            raise Failure(Status.BAD_REQUEST, f"on_change is {self.on_change!r}. Use {listed(get_args(OnChange))}.")
        until = Task.of(replace(question, expect=self.until), expect_as="until")
        if until.expect and not _can_meet_both(task, until):
            message = f"until is {until.expect!r} and expect is {task.expect!r}, so it could never succeed. Drop one."
            raise Failure(Status.BAD_REQUEST, message)
        return until

    def state(self, name: str, result: Decision | None, *, is_declared: bool) -> WatchState:
        text, decision = self.question.text, result or self.question.blank_decision("")
        return WatchState(name=name, is_declared=is_declared, question=text, until=self.until, decision=decision)

    def ranges(self) -> list[Range]:
        """`expect` and `until` as ranges, if at least one of them is a range. Call `checked` first."""
        tasks = [Task.of(replace(self.question, expect=text)) for text in (self.question.expect, self.until)]
        if not any(task.expected_range for task in tasks):
            return []
        return [task.expected_range or Range.only(task.expect) for task in tasks if task.expect]


def _can_meet_both(expect: Task, until: Task) -> bool:
    if not (expect.expect and until.expected_range):
        return expect.meets_expectation(until.expect)
    return until.expected_range.overlaps(expect.expected_range or Range.only(expect.expect))


class DeclaredWatch(DeclaredQuestion):
    """A watch in the node's parameters. It has the fields of Watch.action and of that action's options."""

    until: str = ""
    period: float = Field(default=Watch.period, gt=0, le=86_400)
    refresh: float = Field(default=Watch.refresh, gt=0, le=1_000_000_000)
    confirmations: int = Field(default=Watch.confirmations, ge=1, le=1000)
    max_duration: float = Field(default=Watch.max_duration, ge=0, le=1_000_000_000)
    on_change: OnChange = "unsure"
    max_frame_age: float | None = Field(default=None, gt=0, le=10_000_000_000)

    def watch(self, named: NamedQuestion | None = None) -> Watch:
        own = self.model_dump(include={"period", "refresh", "confirmations", "max_duration", "on_change"})
        options = self.model_dump(include={field.name for field in fields(Question)} - {"rois"})
        question = Question(self.question, rois=self.regions, **options)
        complete = named.completed(question) if named else question
        question = replace(question, expect=possible_answer(self.expect, complete))
        return Watch(question, until=possible_answer(self.until, complete), **own).of_named(named)
