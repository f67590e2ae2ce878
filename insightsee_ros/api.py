"""The public Engine. Each of its members must keep working in every later release, so it has few."""

from collections.abc import Sequence
from concurrent.futures import Future
from os import PathLike
from typing import Any, cast

from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.core import Decision, Picture, Question, Role, SettingsError
from insightsee_ros.core.locating import LocateDecision, Search
from insightsee_ros.core.recalling import (
    DEFAULT_MAX_RESULTS,
    Pose,
    Recall,
    RecallDecision,
    SearchDecision,
    SourceSearch,
)
from insightsee_ros.engine.runtime import EngineRuntime, TurnListener
from insightsee_ros.memory.memory import Memory
from insightsee_ros.memory.recall import NO_MEMORY, submit_recall
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.store import SettingsStore


class Engine:
    """Answers questions from any thread or event loop. Use it in a `with` block, or `close` it.

        with Engine(Settings(strategy="direct")) as engine:
            decision = engine.ask(Question("Is the door open?", image="door.jpg"))

    Asking a Question does not raise: every fault is a Decision with a status and a message. Settings that cannot be
    used raise SettingsError here. `on_turn` is called on the Engine's own thread, and must not block.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self._runtime = EngineRuntime(SettingsStore(settings or Settings()))
        try:
            self._memory = Memory(self._runtime) if self.settings.memory else None
        except SettingsError:
            self._runtime.close()
            raise

    @property
    def settings(self) -> Settings:
        return self._runtime.settings

    def ask(self, question: Question, *, on_turn: TurnListener | None = None) -> Decision:
        return self._runtime.ask(question, on_turn=on_turn)

    async def ask_async(self, question: Question, *, on_turn: TurnListener | None = None) -> Decision:
        """Cancelling the task stops the model."""
        return await self._runtime.ask_async(question, on_turn=on_turn)

    def locate(self, targets: str | Sequence[str], image: Picture | None = None, **options: Any) -> LocateDecision:
        """Find things, such as "mug", in a picture. The objects come best first, and the answer is their number.

        The options are `min_score`, `max_objects`, and the keywords of a Question, such as `rois` and `timeout`.
        """
        return cast(LocateDecision, self._runtime.ask(Search.of(targets, image=image, **options)))

    async def locate_async(
        self, targets: str | Sequence[str], image: Picture | None = None, **options: Any
    ) -> LocateDecision:
        """Cancelling the task stops the detector."""
        return cast(LocateDecision, await self._runtime.ask_async(Search.of(targets, image=image, **options)))

    def remember(self, image: Picture, *, camera: str = DEFAULT_CAMERA, pose: Pose | None = None) -> bool:
        """Show the memory what a camera sees now. Returns whether the view had changed, so that the frame was kept.

        Raises a Failure for a picture that is unreadable or blank, and OSError if the frame cannot be stored.
        """
        if not self._memory:
            raise SettingsError(NO_MEMORY)
        if not (options := self.settings.all_cameras().get(camera)):
            raise SettingsError(f"There is no camera {camera!r}. Add it to camera_names.")
        if pose is not None and not isinstance(pose, Pose):
            raise TypeError(f"Give a Pose((x, y, z)), not a {type(pose).__name__}.")
        return self._memory.remember(camera, as_frame(image, options.content), pose)

    def recall(self, text: str, **options: Any) -> RecallDecision:
        """Find when the memory saw something, such as "ladder". The sightings come newest first.

        The options are `since`, `max_results`, and the keywords of a Question, such as `cameras` and `strategy`.
        """
        return cast(RecallDecision, submit_recall(self._runtime, self._memory, Recall(text, **options)).wait())

    async def recall_async(self, text: str, **options: Any) -> RecallDecision:
        """Cancelling the task stops the search."""
        job = submit_recall(self._runtime, self._memory, Recall(text, **options))
        return cast(RecallDecision, await job.wait_async())

    def search(
        self,
        text: str,
        sources: str | PathLike[str] | Sequence[str | PathLike[str]],
        *,
        topic: str = "",
        top: int = DEFAULT_MAX_RESULTS,
        **options: Any,
    ) -> SearchDecision:
        """Find something in bags, folders of pictures, records or memories. The matches come best first."""
        from insightsee_ros.memory.search import searching  # the readers of bags are slow to import

        with searching(self._runtime, SourceSearch(text, max_results=top, **options), sources, topic=topic) as searched:
            return searched.decision

    def load(self) -> Future[dict[Role, str]]:
        """Start loading the models now, rather than within the first question's deadline.

        The future gives each agent's model by name, or raises a Failure that says why one cannot be used.
        The result is empty when the settings need no language model. The networks that they need are loaded too.
        """
        return self._runtime.load()

    def update(self, **values: Any) -> None:
        """Change settings for the requests that begin from now on. Raises SettingsError, and then changes none."""
        self._runtime.update(**values)

    def close(self) -> None:
        """End open requests as `inactive`, and stop the embedded server."""
        self._runtime.close()
        if self._memory:
            self._memory.close()

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
