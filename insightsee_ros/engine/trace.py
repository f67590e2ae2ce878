"""How far a request has come. The steps report here, so that a Decision can be made however the request ends."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from insightsee_ros.agents.transcript import Transcript
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.cameras.source import Clock
from insightsee_ros.core import Decision, Identity, Question, Time, Turn
from insightsee_ros.settings.settings import Settings


class Stage(NamedTuple):
    words: str
    advice: str
    """What to do when this stage took most of the time."""


FRAME = Stage("waiting for a frame", "Raise timeout, or lower settle.")
LOADING = Stage("waiting for the model to load", "Ask again when it has; `insightsee pull` downloads it ahead.")
QUEUE = Stage("in the queue", "Ask less often, or raise timeout or max_concurrent.")


class Stopwatch:
    def __init__(self) -> None:
        self.stage = FRAME
        self._started = self._entered = time.monotonic()
        self._spent = defaultdict(float, dict.fromkeys((FRAME, LOADING, QUEUE), 0.0))

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def enter(self, stage: Stage) -> None:
        now = time.monotonic()
        self._spent[self.stage] += now - self._entered
        self.stage, self._entered = stage, now

    def account(self) -> tuple[str, str]:
        """The time that each stage took, and the advice for the longest one."""
        self.enter(self.stage)
        parts = [f"{seconds:.1f} s {stage.words}" for stage, seconds in self._spent.items()]
        return ", ".join(parts), max(self._spent, key=self._spent.__getitem__).advice


class Trace:
    def __init__(self, question: Question, on_turn: Callable[[Turn], None], clock: Clock, *, background: bool) -> None:
        self.transcript = Transcript(question.request_id or uuid.uuid4().hex, on_turn)
        self.stopwatch, self.asked_ns, self._clock = Stopwatch(), clock(), clock
        self.background = background
        """A background request, such as a watch's, takes no place in the queue, and any other request preempts it."""
        self.draft = question.blank_decision(self.transcript.request_id)
        """The fields of the Decision that are known so far."""
        self.identities: dict[str, Identity] = {}
        """The identity of each strategy that has had the request."""
        self.scene: Scene | None = None

    def seconds_left(self, settings: Settings) -> float:
        return settings.timeout - self.stopwatch.elapsed

    def pass_on(self, strategy: str) -> None:
        """The next answerer may be a long time, and it gets a frame of its own."""
        if self.scene:
            self.scene.release()
        self.note(strategy=strategy, model="")

    def note(self, **fields: Any) -> None:
        self.draft = replace(self.draft, **fields)

    def note_scene(self, scene: Scene) -> None:
        self.scene = scene
        self.transcript.begin(scene.views[0].header)
        self.note(header=scene.views[0].header, views=scene.views)

    def completed(self, decision: Decision) -> Decision:
        return replace(self.so_far(decision), decided_at=Time.from_ns(self._clock()))

    def so_far(self, decision: Decision) -> Decision:
        """The decision with its turns and usage filled in."""
        transcript = self.transcript
        usage = replace(transcript.usage, seconds=self.stopwatch.elapsed)
        if usage.calls and not usage.prompt_tokens:
            usage.cost = None  # calls that were cut off may be billed all the same
        regions = tuple(region for turn in transcript.current_turns for region in turn.regions)
        return replace(decision, turns=tuple(transcript.turns), regions=regions, rounds=transcript.rounds, usage=usage)
