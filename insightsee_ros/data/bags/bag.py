"""Looking up a bag's frames by time. The bag is streamed, and only times and checksums are kept in memory."""

import bisect
import logging
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from rosbags.typesys import Stores, get_typestore

from insightsee_ros.cameras.decoding.content import content_of
from insightsee_ros.cameras.decoding.layouts import decode_raw
from insightsee_ros.cameras.decoding.video import REPUBLISH, VIDEO_TYPES
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import SECOND, Content, Encoded, Frame, InputError
from insightsee_ros.data.bags.files import Part, open_parts, reading

logger = logging.getLogger(__name__)

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
MAX_GAP = 2.0
"""The largest allowed gap, in seconds, between a requested time and the frame that is used for that time."""

_YEAR_NS = 365 * 24 * 3600 * SECOND


@dataclass(frozen=True, slots=True)
class BagFrame:
    bag: "Bag"
    part: Part
    topic: str
    received_ns: int
    checksum: int
    content: Content = "auto"

    @property
    def time(self) -> float:
        return (self.received_ns - self.bag.start_ns) / SECOND

    @property
    def digest(self) -> str:
        checksum = self.checksum if self.content == "auto" else zlib.crc32(self.content.encode(), self.checksum)
        return f"{self.received_ns:x}{checksum:08x}"

    def load(self) -> Frame | Encoded:
        message = self.bag.message(self)
        content = content_of(message, self.topic, self.content)
        if hasattr(message, "encoding"):
            return decode_raw(message, content)
        return Encoded(message.data.tobytes(), format=message.format, content=content)


class Bag:
    """An open bag. It is not thread-safe. Times are receive times, in seconds since the start of the bag."""

    def __init__(self, path: Path, stack: ExitStack) -> None:
        self.path = path
        self.parts = open_parts(path, stack)
        self.start_ns = self.parts[0].start_ns
        self._skips_time_zero = False
        if self.start_ns == 0 and (first_ns := self._first_time_after_zero()) > _YEAR_NS:
            self.start_ns, self._skips_time_zero = first_ns, True
            logger.warning("%s: messages at time 0 were recorded before the clock was set, and are left out.", path)
        self._types = {topic: kind for part in self.parts for topic, kind in part.types.items()}
        self.image_topics = [name for name, kind in self._types.items() if kind in _IMAGE_TYPES]
        self._frames: dict[tuple[str, Content], list[BagFrame]] = {}
        self._cursor: tuple[BagFrame, Iterator[tuple[int, bytes]]] | None = None

    def frames(self, topic: str, content: Content = "auto") -> list[BagFrame]:
        """Return a topic's frames in time order."""
        if (topic := self.image_topic(topic), content) not in self._frames:
            found = [
                BagFrame(self, part, topic, time, zlib.crc32(data), content) for time, data, part in self._scan(topic)
            ]
            if not found:
                known = ", ".join(self.image_topics)
                raise InputError(f"{self.path} has no message on {topic}. Its image topics: {known}.")
            self._frames[topic, content] = sorted(found, key=lambda frame: frame.received_ns)
        return self._frames[topic, content]

    def image_topic(self, topic: str) -> str:
        """The topic as the bag spells it. If `topic` is empty, the bag's only image topic is used."""
        images = self.image_topics
        videos = [name for name, kind in self._types.items() if kind.endswith(VIDEO_TYPES)]
        for video in videos:
            if video.lstrip("/") == topic.lstrip("/") or not (topic or images):
                raise InputError(f"{video} in {self.path} is video, not pictures. {REPUBLISH} Record those images.")
        return images[0] if not topic and len(images) == 1 else self._topic(topic, images, "image topics")

    def frame_at(self, part: int, topic: str, received_ns: int, checksum: int, content: Content) -> BagFrame:
        """A frame that an earlier pass has found. Loading it reads none of the frames before it."""
        self._cursor = None
        return BagFrame(self, self.parts[part], topic, received_ns, checksum, content)

    def times(self, topic: str) -> list[float]:
        """Return the times of the messages on a topic of any type."""
        return [(time - self.start_ns) / SECOND for time, *_ in self._scan(self._topic(topic, self._types, "topics"))]

    def message(self, frame: BagFrame) -> Any:
        """Read a frame's message. A later frame continues the current pass over the bag; an earlier one restarts."""
        last, stream = self._cursor or (None, iter(()))
        if not (last and (last.part, last.topic) == (frame.part, frame.topic) and last.received_ns < frame.received_ns):
            stream = frame.part.messages(frame.topic, frame.received_ns)
        self._cursor = None
        with reading(self.path):
            # Several frames can share a receive time, so the checksum must match too.
            data = next(
                data for time, data in stream if time == frame.received_ns and zlib.crc32(data) == frame.checksum
            )
            self._cursor = frame, stream
            return _deserialiser(ros1=frame.part.ros1)(data, frame.part.types[frame.topic])

    def _first_time_after_zero(self) -> int:
        """With simulated time, the recorder gives the time 0 to all that it receives before the first /clock."""
        with reading(self.path):
            firsts = (next(part.messages(topic, 1), None) for part in self.parts for topic in part.types)
            return min((time for time, _ in filter(None, firsts)), default=0)

    def _topic(self, name: str, topics: Collection[str], description: str) -> str:
        for topic in topics:
            if topic.lstrip("/") == name.lstrip("/"):
                return topic
        problem = f"{name} is not among the {description} of {self.path}" if name else f"{self.path} needs a topic"
        raise InputError(f"{problem}. Its {description}: {', '.join(topics) or 'none'}.")

    def _scan(self, topic: str) -> Iterator[tuple[int, bytes, Part]]:
        self._cursor = None  # two streams would share one file position
        parts, from_ns = [part for part in self.parts if topic in part.types], 1 if self._skips_time_zero else 0
        stream = ((time, data, part) for part in parts for time, data in part.messages(topic, from_ns))
        total = sum(part.counts.get(topic, 0) for part in parts)
        with reading(self.path):
            yield from with_progress(stream, f"Reading {self.path.name} {topic}", total=total)


def nearest(frames: Sequence[BagFrame], time: float) -> BagFrame:
    after = bisect.bisect(frames, time, key=lambda frame: frame.time)
    return min(frames[max(after - 1, 0) : after + 1], key=lambda frame: abs(frame.time - time))


def at_interval(frames: Sequence[BagFrame], *, start: float, end: float, every: float) -> list[BagFrame]:
    """Pick the nearest frame every `every` seconds. Only frames in the range are used, and each at most once."""
    tolerance = 0.0005  # times are written to the millisecond
    first = bisect.bisect(frames, start - tolerance, key=lambda frame: frame.time)
    last = bisect.bisect(frames, end + tolerance, key=lambda frame: frame.time)
    inside = frames[first:last]
    if not inside:
        return []
    last_tick = int((min(end, inside[-1].time + every) - start) / every + 1e-9)
    tick, chosen = 0, []
    while tick <= last_tick:
        chosen.append(frame := nearest(inside, start + tick * every))
        following = bisect.bisect(inside, frame.time, key=lambda frame: frame.time)
        if following == len(inside):
            break
        # Every tick up to halfway to the next frame gives this frame again. A clock step can make billions of them.
        halfway = (frame.time + inside[following].time) / 2
        tick = max(tick + 1, int((halfway - start) / every))
    return one_per_time(chosen)


def one_per_time(frames: Iterable[BagFrame]) -> list[BagFrame]:
    """Keep the first of the frames that share a millisecond, because an id names a frame by its time."""
    kept: dict[str, BagFrame] = {}
    for frame in frames:
        kept.setdefault(f"{frame.time:.3f}", frame)
    return list(kept.values())


@cache
def _deserialiser(*, ros1: bool) -> Any:
    """Use built-in message definitions, because old bags contain none. The image messages have never changed."""
    return get_typestore(Stores.ROS1_NOETIC).deserialize_ros1 if ros1 else get_typestore(Stores.LATEST).deserialize_cdr
