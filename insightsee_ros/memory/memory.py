"""The memory of a node or of an Engine: it looks at the cameras, keeps what is new, and answers `recall`."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from insightsee_ros.cameras.source import FrameSource
from insightsee_ros.core import Failure, Frame, SettingsError, Status, user_path
from insightsee_ros.core.recalling import Pose
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.memory.embedder import Embedder
from insightsee_ros.memory.keeper import LOCK_FILE, Keeper, PoseNow
from insightsee_ros.memory.selection import Glimpse
from insightsee_ros.memory.source import MemoryFolder
from insightsee_ros.memory.store import Unusable
from insightsee_ros.memory.timeline import Timeline
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

PoseAt = Callable[[int], Pose | None]
"""The robot's pose at a ROS time in nanoseconds, if it is known."""

_LOOK_SECONDS, _LEAST_LOOK_SECONDS = 0.5, 0.02
_SAVE_SECONDS, _RETRY_SECONDS, _SECONDS_TO_FINISH, _SECONDS_FOR_THE_NODE = 10.0, 2.0, 1.0, 1.5


def memory_folder(settings: Settings) -> MemoryFolder:
    if (folder := user_path(settings.memory)).exists() and not folder.is_dir():
        raise SettingsError(f"memory is {settings.memory}, which is a file. Give a folder.")
    return MemoryFolder(folder)


class Memory:
    """A fault of the disk leaves a gap and sets `fault`, and never affects a question."""

    def __init__(self, engine: EngineRuntime, pose_at: PoseAt | None = None) -> None:
        self.folder, self.fault = memory_folder(engine.settings), ""
        self.camera_faults: dict[str, Callable[[], object]] = {}
        """For each camera that is not being remembered at present, a function that says why."""
        self.embedder = Embedder(self.folder, engine.is_answering)
        self._engine, self._pose_at, self._clock = engine, pose_at or (lambda time_ns: None), engine.pipeline.clock
        self._keeper: Keeper | None = None
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def size(self) -> int:
        return keeper.size if (keeper := self._keeper) else 0

    def start(self) -> None:
        """Look at the cameras from now on."""
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, args=[self._stopped], name="insightsee-memory", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        if self._thread:
            self._thread.join(_SECONDS_TO_FINISH)
        self._thread = None
        if self._lock.acquire(timeout=_SECONDS_TO_FINISH):  # a disk can hang forever
            self._close_keeper()
            self._lock.release()

    def close(self) -> None:
        self.stop()
        self.embedder.close()

    def remember(self, camera: str, frame: Frame, pose: Pose | None) -> bool:
        """For a program that has no camera topics. Raises OSError, and a Failure for a blank frame."""
        with self._writing() as keeper:
            keeper.advance(now := self._clock())
            return self._look(keeper, camera, Glimpse.of(frame), now, lambda: pose, at_once=True)

    def catch_up(self) -> int:
        """Bring the store up to the present, and return the memory's time. Raises StoreError."""
        if self._thread or self._keeper:
            try:
                with self._writing() as keeper:
                    self._look_at_cameras(keeper, at_once=True)
                    keeper.save_times()
                    if now := self._clock():
                        return keeper.advance(now)
            except Unusable:
                raise
            except OSError:
                pass  # what was kept before can still be searched
        else:
            self._have_the_node_save()
        return Timeline(self.folder.store).advance(self._clock())

    def _have_the_node_save(self) -> None:
        """A node in another process may be keeping this memory. It saves when its lock file is touched."""
        with suppress(OSError):
            saved, give_up = self.folder.store.file.stat(), time.monotonic() + _SECONDS_FOR_THE_NODE
            if time.time() - saved.st_mtime < 2 * _SAVE_SECONDS:
                os.utime(self.folder.path / LOCK_FILE)
                while self.folder.store.file.stat().st_mtime_ns == saved.st_mtime_ns and time.monotonic() < give_up:
                    time.sleep(_LEAST_LOOK_SECONDS)

    def _touched_ns(self) -> int:
        lock = self.folder.path / LOCK_FILE
        return lock.stat().st_mtime_ns if lock.exists() else 0

    def _run(self, stopped: threading.Event) -> None:
        wait, saved, clock_ns = 0.0, time.monotonic(), self._clock()
        monotonic_ns, touched_ns = time.monotonic_ns(), 0
        while not stopped.wait(wait):
            try:
                with self._writing() as keeper:
                    is_wanted = touched_ns != (touched_ns := self._touched_ns())
                    self._look_at_cameras(keeper, at_once=is_wanted)
                    if is_wanted or time.monotonic() - saved > _SAVE_SECONDS:
                        saved = time.monotonic()
                        keeper.save_times()
                speed = (self._clock() - clock_ns) / (time.monotonic_ns() - monotonic_ns)  # above 1 in a fast replay
                clock_ns, monotonic_ns = self._clock(), time.monotonic_ns()
                wait = max(_LEAST_LOOK_SECONDS, _LOOK_SECONDS / max(1, speed))
            except Exception as error:
                if not isinstance(error, OSError):
                    logger.exception("The memory met an internal error. Please report it.")
                wait = _RETRY_SECONDS

    def _look_at_cameras(self, keeper: Keeper, *, at_once: bool) -> None:
        for name, source in self._engine.pipeline.cameras.items():
            max_age = self._engine.settings.max_frame_age
            try:
                if (capture := source.usable(max_age)) and (now := self._clock()) >= capture.arrived_ns > 0:
                    keeper.advance(now)
                    glimpse = Glimpse.of_message(capture.data, partial(capture.decode, allow_blank=True))
                    pose = partial(self._pose_at, capture.taken_ns)
                    self._look(keeper, name, glimpse, capture.arrived_ns, pose, at_once)
                    self.camera_faults.pop(name, None)
                    continue
                self.camera_faults[name] = partial(_why_unusable, source, max_age)
            except Failure as failure:
                self.camera_faults[name] = partial(str, str(failure))
            keeper.interrupt(name)

    def _look(self, keeper: Keeper, name: str, glimpse: Glimpse, clock_ns: int, pose: PoseNow, at_once: bool) -> bool:
        try:
            is_kept = keeper.look(name, glimpse, clock_ns, self._engine.settings, pose, at_once=at_once)
        except BaseException:
            keeper.interrupt(name)  # or the old frame would stand for the new view
            raise
        if is_kept:
            self.fault = ""
            self.embedder.wake()
        return is_kept

    @contextmanager
    def _writing(self) -> Iterator[Keeper]:
        with self._lock:
            try:
                if self._keeper and not self.folder.store.file.exists():  # the user has erased the memory
                    self._close_keeper()
                if not self._keeper:
                    self._keeper = Keeper(self.folder, max_mb=self._engine.settings.max_memory_mb)
                    self.embedder.wake()
                yield self._keeper
            except OSError as error:
                if not self.fault:
                    logger.warning("The memory is not keeping frames. Questions are not affected. %s", error)
                self.fault = str(error)
                self._close_keeper()
                raise

    def _close_keeper(self) -> None:
        if keeper := self._keeper:
            with suppress(OSError):
                keeper.save_times()
            keeper.close()
        self._keeper = None


def _why_unusable(source: FrameSource, max_age: float) -> Failure:
    if not source.clock():
        return Failure(Status.NO_FRAME, "ROS time has not started. Publish /clock, or turn use_sim_time off.")
    return source.failure(max_age=max_age)
