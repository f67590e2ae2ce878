"""Writes frames into a memory's folder, within its limit."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from filelock import FileLock, Timeout

from insightsee_ros.cameras.blank import blank_colour
from insightsee_ros.cameras.decoding.rendering import name_of_rendering
from insightsee_ros.cameras.transforms import jpeg
from insightsee_ros.common.atomic import sync, write_file
from insightsee_ros.common.private import make_private_folder
from insightsee_ros.core import Failure, Status
from insightsee_ros.core.recalling import Pose
from insightsee_ros.memory.coverage import max_gap_ns
from insightsee_ros.memory.selection import Glimpse, Selector
from insightsee_ros.memory.source import MemoryFolder, pose_details
from insightsee_ros.memory.store import StoreError, Unusable
from insightsee_ros.memory.timeline import Timeline
from insightsee_ros.settings.settings import Settings

PoseNow = Callable[[], Pose | None]

LOCK_FILE = "memory.lock"

_QUALITY = 85
_BLOCK, _BYTES_IN_THE_STORE, _EMPTY_STORE = 4096, 3000, 80_000  # the second is for one frame, with its vector


@dataclass
class _Camera:
    selector: Selector = field(default_factory=Selector)
    frame: int = 0
    """The id of the kept frame that stands for the present view."""
    details: dict[str, Any] = field(default_factory=dict)
    seen_ns: int = 0
    """When that view was last seen."""


class Keeper:
    """It is for one thread at a time. After any OSError, close it and make a new one.

    A frame is kept at its full size and as it was published, so that regions and stations apply to it later.
    """

    def __init__(self, folder: MemoryFolder, *, max_mb: float) -> None:
        self._folder, self._store, self._max_bytes = folder, folder.store, max_mb * 1e6
        self._cameras = defaultdict[str, _Camera](_Camera)
        make_private_folder(folder.pictures)
        self._lock = FileLock(folder.path / LOCK_FILE, mode=0o600, thread_local=False)
        try:
            self._lock.acquire(timeout=0)
            self._open()
        except Timeout:
            raise Unusable(f"Another node keeps its memory in {folder.path}. Give each node its own folder.") from None
        except OSError:
            self.close()
            raise

    def close(self) -> None:
        self._lock.release()

    def advance(self, clock_ns: int) -> int:
        """Call this with a new reading of the clock before each `look`. Returns the memory's time."""
        offset, now = self._timeline.offset_ns, self._timeline.advance(clock_ns)
        for camera in self._cameras if offset != self._timeline.offset_ns else ():
            self.interrupt(camera)
        return now

    def interrupt(self, camera: str) -> None:
        """The camera has no usable frame, so its coverage ends."""
        self._cameras[camera].selector.interrupt()

    def look(
        self, name: str, glimpse: Glimpse, clock_ns: int, settings: Settings, pose: PoseNow, *, at_once: bool
    ) -> bool:
        """Keep the frame if the view has changed, and say whether it has. If this raises, `interrupt` the camera."""
        camera, time_ns = self._cameras[name], clock_ns + self._timeline.offset_ns
        camera.selector.max_gap_ns = max_gap_ns(settings.max_frame_age)
        if not (selected := camera.selector.look(glimpse, time_ns, at_once=at_once)):
            camera.seen_ns = time_ns
            if not camera.details["pose"] and (late := pose()):  # the view is the same, so the robot has not moved
                camera.details["pose"] = pose_details(late)
                with self._store.transaction(writing=True) as tables:
                    tables.set_details(camera.frame, camera.details)
            return False
        frame = selected.frame
        if not settings.allow_blank_frames and (colour := blank_colour(frame)):
            raise Failure(Status.BAD_FRAME, f"The frame is all {colour}. Check for a covered lens, fog or darkness.")
        details = {"stamp_ns": frame.header.stamp.ns or clock_ns, "frame_id": frame.header.frame_id}
        details |= {"rotation": settings.all_cameras()[name].rotation, "rendering": name_of_rendering(frame)}
        details |= {"offset_ns": time_ns - clock_ns, "pose": pose_details(known) if (known := pose()) else None}
        picture = jpeg(frame, max_side=max(frame.width, frame.height), quality=_QUALITY)
        size = math.ceil(len(picture) / _BLOCK) * _BLOCK + _BYTES_IN_THE_STORE
        if _EMPTY_STORE + size > self._max_bytes:
            raise StoreError(f"One frame takes {(_EMPTY_STORE + size) / 1e6:.2f} MB. Raise max_memory_mb.")
        self._make_room(size, name)
        with self._store.transaction(writing=True) as tables:
            tables.extend(camera.frame, time_ns if selected.follows else camera.seen_ns)
            number = tables.add(name, time_ns, details, size=size)
            write_file(self._folder.file_of(number), picture, private=True)
            sync(self._folder.pictures)  # or a power cut could leave the frame listed without its picture
        self.size += size
        camera.frame, camera.details, camera.seen_ns = number, details, time_ns
        return True

    def save_times(self) -> None:
        """Write down until when each view has stayed the same. After a crash, the time since then is a gap."""
        with self._store.transaction(writing=True) as tables:
            for camera in self._cameras.values():
                if not tables.extend(camera.frame, camera.seen_ns):
                    camera.selector.interrupt()  # its picture was lost, so the view must be kept anew

    def _open(self) -> None:
        if not self._folder.has_a_store():
            self._store.create()
        self._timeline = Timeline(self._store)
        with self._store.transaction() as tables:
            sizes = dict(tables.execute("SELECT id, size FROM frames"))
        self.size = _EMPTY_STORE + sum(sizes.values())
        for file in list(self._folder.pictures.iterdir()):
            if not (file.stem.isdecimal() and int(file.stem) in sizes) and file.is_file():
                file.unlink(missing_ok=True)  # a crash has left it behind
        self._make_room(0)

    def _make_room(self, size: int, for_camera: str = "") -> None:
        if self.size + size <= self._max_bytes:
            return
        oldest = []
        with self._store.transaction(writing=True) as tables:
            for stored in tables.frames("ORDER BY id"):
                if self.size + size <= self._max_bytes:
                    break
                oldest.append(stored.id)
                self.size -= stored.size
            tables.remove(oldest)
        for number in oldest:
            self._folder.file_of(number).unlink(missing_ok=True)
        for name in [name for name, camera in self._cameras.items() if camera.frame in oldest and name != for_camera]:
            self.interrupt(name)  # its view has been still for long, and must be kept anew
