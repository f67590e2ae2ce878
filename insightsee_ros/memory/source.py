"""What a search needs of a memory, a bag or a folder, and the memory's own folder as the first such source."""

import errno
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.transforms import upright
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import SECOND, Encoded, Failure, Frame, Header, Pixels, Status, Time
from insightsee_ros.core.recalling import Pose
from insightsee_ros.memory.checks import Check
from insightsee_ros.memory.coverage import Gap, inner_gaps
from insightsee_ros.memory.ranking import Ranked, Ranking
from insightsee_ros.memory.store import Store, StoredFrame, StoreError, Unusable
from insightsee_ros.networks.catalog import SIGLIP
from insightsee_ros.networks.siglip.siglip import Floats, siglip_input

PICTURES_FOLDER = "memory-frames"

_ALL_TIME = 0, 2**63 - 1


class Source(ABC):
    def __init__(self, path: Path, store: Store) -> None:
        self.path, self.store, self.ranking = path, store, Ranking(store)
        self.unreadable = 0
        """The number of its picture files that `update` could not read."""

    @abstractmethod
    def update(self) -> None:
        """Give every frame its vector, and show the progress. Raises InputError and OSError."""

    @abstractmethod
    def picture(self, stored: StoredFrame) -> Frame | Encoded:
        """The frame as its camera published it. Raises a `bad_frame` Failure."""

    @abstractmethod
    def time(self, stored: StoredFrame) -> float | None:
        """The `time` of a Match."""

    def file(self, stored: StoredFrame) -> Path | None:
        return None

    def gaps(self, frames: Ranked) -> list[Gap]:
        return inner_gaps(frames)

    def is_searched(self, camera: str, check: Check) -> bool:
        """Whether these frames are meant. A named or taught question is about one view."""
        return True

    def moment(self, time_ns: int) -> str:
        """A time of the store, for a message."""
        return f"{time_ns / SECOND:.1f} s"

    def stored(self, frame: int) -> StoredFrame | None:
        """None if the frame has just been removed, or the store cannot be read at present."""
        with suppress(StoreError), self.store.transaction() as tables:
            return tables.first("WHERE id = ?", frame)
        return None


def decoded(picture: Frame | Encoded, stored: StoredFrame) -> Frame:
    """A JPEG file does not say what the shades of a depth or thermal picture mean, so the store does."""
    frame = as_frame(picture)
    rendering = RENDERINGS.get(stored.details.get("rendering", ""), frame.rendering)
    return replace(frame, rendering=rendering, prepared=stored.details.get("prepared", False))


class MemoryFolder(Source):
    """The store, and a JPEG file for each of its frames."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, Store(folder))
        self.pictures = folder / PICTURES_FOLDER

    def has_a_store(self) -> bool:
        """Raises StoreError if the pictures have lost theirs, because a new store would have them deleted."""
        if not (exists := self.store.exists()) and any(self.pictures.glob("*.jpg")):
            lost = f"{self.store.file} is missing or empty, but {self.pictures} holds pictures"
            raise Unusable(f"{lost}. Restore the file, or move the pictures away to begin a new memory.")
        return exists

    def file_of(self, frame: int) -> Path:
        return self.pictures / f"{frame:09d}.jpg"

    def file(self, stored: StoredFrame) -> Path:
        return self.file_of(stored.id)

    def picture(self, stored: StoredFrame) -> Encoded:
        try:
            header = Header(Time.from_ns(stored.details["stamp_ns"]), stored.details["frame_id"])
            return Encoded(self.file(stored).read_bytes(), header, "jpeg")
        except OSError as error:
            raise Failure(Status.BAD_FRAME, f"{self.file(stored)}: {error.strerror}.") from error

    def time(self, stored: StoredFrame) -> float:
        return int(stored.details["stamp_ns"]) / SECOND

    def is_searched(self, camera: str, check: Check) -> bool:
        return check.camera in ("", camera)

    def update(self) -> None:
        with suppress(StoreError):  # a copy may be read-only. The frames without a vector then count as unchecked.
            for _ in with_progress(range(self.count_without_vector()), f"Indexing {self.path.name}"):
                self.embed_next()

    def count_without_vector(self) -> int:
        with self.store.transaction() as tables:
            return int(tables.execute("SELECT count(*) FROM frames WHERE NOT has_vector").fetchone()[0])

    def embed_next(
        self, *, within: tuple[int, int] = _ALL_TIME, embed: Callable[[Pixels], Floats] | None = None
    ) -> bool:
        """Give its vector to the newest frame that has none. Returns whether there was one. Raises StoreError."""
        with self.store.transaction() as tables:
            store_id, clause = tables.about("id"), "WHERE NOT has_vector AND until_ns >= ? AND from_ns <= ?"
            if not (stored := tables.first(f"{clause} ORDER BY id DESC", *within)):
                return False
        try:
            pixels = siglip_input(upright(as_frame(self.picture(stored)), stored.details["rotation"]))
        except Failure as failure:
            if isinstance(cause := failure.__cause__, OSError) and cause.errno not in (None, errno.ENOENT):
                raise StoreError(str(failure)) from failure  # the picture may well be there at the next try
            with self.store.transaction(writing=True) as tables:
                tables.remove([stored.id])  # its time is then a gap
            self.file(stored).unlink(missing_ok=True)
            return True
        vector = (embed or SIGLIP.get().picture_vector)(pixels)
        with self.store.transaction(writing=True) as tables:
            if tables.about("id") == store_id:  # a memory that was erased meanwhile gives this id to another frame
                tables.set_vector(stored.id, vector)
        return True


def pose_details(pose: Pose) -> dict[str, object]:
    numbers = {name: list(map(float, getattr(pose, name))) for name in ("position", "orientation")}
    return numbers | {"stamp_ns": pose.header.stamp.ns, "frame_id": pose.header.frame_id}


def pose_of(stored: StoredFrame) -> Pose | None:
    if not (pose := stored.details.get("pose")):
        return None
    header = Header(Time.from_ns(pose["stamp_ns"]), pose["frame_id"])
    return Pose(tuple(pose["position"]), tuple(pose["orientation"]), header)
