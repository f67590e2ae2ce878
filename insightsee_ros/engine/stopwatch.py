"""Where a request's time went."""

import time
from enum import Enum


class Stage(Enum):
    """How a stage reads in a message, and the cure when it took most of the time."""

    FRAME = ("waiting for a frame", "Raise timeout, or lower settle.")
    LOADING = ("waiting for the model to load", "Ask again when it has; `insightsee pull` downloads it ahead.")
    QUEUE = ("in the queue", "Ask less often, or raise timeout or max_concurrent.")
    MODEL = ("at the model", "Raise timeout, or use strategy direct or a faster model.")


class Stopwatch:
    def __init__(self) -> None:
        self.stage = Stage.FRAME
        self.started = self._entered = time.monotonic()
        self._spent = dict.fromkeys(Stage, 0.0)

    def enter(self, stage: Stage) -> None:
        now = time.monotonic()
        self._spent[self.stage] += now - self._entered
        self.stage, self._entered = stage, now

    def account(self) -> tuple[str, str]:
        """The time of each stage, and the cure for the longest."""
        self.enter(self.stage)
        parts = [f"{seconds:.1f} s {stage.value[0]}" for stage, seconds in self._spent.items()]
        return ", ".join(parts), max(self._spent, key=self._spent.__getitem__).value[1]
