"""The index of one image topic of a bag."""

import json
import logging
import re
import statistics
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import pairwise
from pathlib import Path

from insightsee_ros.cameras.blank import blank_colour
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.transforms import upright
from insightsee_ros.common.progress import bar
from insightsee_ros.core import SECOND, Encoded, Failure, Frame, InputError, Status
from insightsee_ros.data.bags.bag import Bag, BagFrame
from insightsee_ros.data.bags.folder import METADATA_FILE
from insightsee_ros.memory.coverage import Gap, gaps_within, max_gap_ns
from insightsee_ros.memory.indexes.index import Index, Step, key_of, version_of
from insightsee_ros.memory.ranking import Ranked
from insightsee_ros.memory.selection import Glimpse, Selector
from insightsee_ros.memory.store import StoredFrame, Tables
from insightsee_ros.settings.cameras import CameraOptions

logger = logging.getLogger(__name__)

_MISSED_FRAMES = 3  # a longer pause than this many of the topic's usual intervals is a gap


class BagIndex(Index):
    def __init__(self, path: Path, stack: ExitStack, topic: str, camera: CameraOptions) -> None:
        self._bag, self._camera = Bag(path, stack), camera
        self._topic = self._bag.image_topic(topic)
        super().__init__(path, self._topic, camera.content, camera.rotation)

    def picture(self, stored: StoredFrame) -> Frame | Encoded:
        part, checksum = stored.details["part"], stored.details["checksum"]
        try:
            return self._bag.frame_at(part, self._topic, stored.from_ns, checksum, self._camera.content).load()
        except (OSError, InputError) as error:
            raise Failure(Status.BAD_FRAME, str(error)) from error

    def time(self, stored: StoredFrame) -> float:
        return round((stored.from_ns - self._bag.start_ns) / SECOND, 3)

    def gaps(self, frames: Ranked) -> list[Gap]:
        """With those at the ends, where the bag goes on without this camera."""
        with self.store.transaction() as tables:
            early_ns, late_ns = json.loads(tables.about("finished"))
        period = Gap(self._bag.start_ns, max(part.end_ns for part in self._bag.parts))
        return gaps_within(frames, period, early_ns=early_ns, late_ns=late_ns)

    def moment(self, time_ns: int) -> str:
        return f"{(time_ns - self._bag.start_ns) / SECOND:.1f} s"

    def _steps(self) -> Iterator[Step]:
        if (start_ns := self._where_to_go_on()) is None:
            return
        frames = self._bag.frames(self._topic, self._camera.content)
        usual_ns = statistics.median([b.received_ns - a.received_ns for a, b in pairwise(frames)] or [0])
        selector = Selector(max_gap_ns=max_gap_ns(_MISSED_FRAMES * usual_ns / SECOND))
        left, seen_ns, faults = [frame for frame in frames if frame.received_ns >= start_ns], 0, []
        is_blank = False  # a blank frame is kept, but it covers no time
        for own in bar(f"Indexing {self.path.name}", iterable=left, total=len(frames), initial=len(frames) - len(left)):
            try:
                picture = own.load()
                glimpse = Glimpse.of_message(getattr(picture, "data", b""), partial(as_frame, picture))
                selected = selector.look(glimpse, own.received_ns, at_once=own is frames[-1])
            except Failure as failure:
                faults.append(f"at {own.time:.3f} s: {failure}")
                selector.interrupt()
                continue
            if selected:
                add = partial(self._add, own, own.received_ns if selected.follows and not is_blank else seen_ns)
                is_blank = bool(blank_colour(selected.frame))
                yield Step(add, upright(selected.frame, self._camera.rotation))
            seen_ns = 0 if is_blank else own.received_ns
        if len(faults) == len(frames):
            raise InputError(f"No frame of {self._topic} in {self.path} can be read. The first is {faults[0]}")
        if faults:
            logger.warning("%s: %d frames cannot be read. The first is %s", self.path, len(faults), faults[0])
        # A camera may start a little after the recording, and stop before it. But a bad last frame is a gap.
        slack_ns = [selector.max_gap_ns, selector.max_gap_ns if seen_ns == frames[-1].received_ns else 1]
        yield Step(partial(_finish, seen_ns, slack_ns))

    def _where_to_go_on(self) -> int | None:
        """The time from which frames are still to be read. None if the index is complete."""
        files = sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]
        version = key_of(
            [(file.name, version_of(file)) for file in files if is_bag_name(file) or file.name == METADATA_FILE]
        )
        with self.store.transaction(writing=True) as tables:
            if tables.about("bag") != version:
                tables.execute("DELETE FROM frames")
                tables.set_about("bag", version)
                tables.set_about("finished", "")
            if tables.about("finished"):
                return None
            if last := tables.last():  # it is kept anew, because the next frames are compared with it
                tables.remove([last.id])
            return last.from_ns if last else 0

    def _add(self, frame: BagFrame, previous_until_ns: int, tables: Tables) -> None:
        details = {"part": self._bag.parts.index(frame.part), "checksum": frame.checksum}
        tables.extend(tables.last_id(), previous_until_ns)
        tables.add(self._topic, frame.received_ns, details | {"rotation": self._camera.rotation})


def is_bag_name(file: Path) -> bool:
    return bool(re.search(r"\.(?:bag|mcap|db3)(?:\.zstd)?$", file.name))


def _finish(seen_ns: int, slack_ns: list[float], tables: Tables) -> None:
    tables.extend(tables.last_id(), seen_ns)
    tables.set_about("finished", json.dumps(slack_ns))
