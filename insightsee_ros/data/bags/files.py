"""Opening a bag's files (ROS 1, MCAP or SQLite) as streams of serialised messages."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any

import zstandard
from mcap.reader import make_reader
from rosbags import rosbag1, rosbag2

from insightsee_ros.core import InputError
from insightsee_ros.data.bags.folder import METADATA_FILE, find_files

logger = logging.getLogger(__name__)

_NEVER = 2**63 - 1
"""The start time of a file without messages, as in the rosbags library."""


@dataclass(frozen=True, eq=False)
class Part:
    """One open file of a bag."""

    types: dict[str, str]
    counts: dict[str, int]
    start_ns: int
    end_ns: int
    ros1: bool
    messages: Callable[[str, int], Iterator[tuple[int, bytes]]]
    """Takes a topic and a start time, and yields the receive time and the bytes of each message."""


def open_parts(path: Path, stack: ExitStack) -> list[Part]:
    """Open each file by itself, and return them in time order.

    The rosbags library can open a whole folder, but it then believes metadata.yaml. It takes the start time from
    there, and it skips a topic whose QoS there differs from the QoS in the file.
    """
    files, parts = find_files(path), []
    for file in files.found:
        try:
            with reading(file):
                parts.append(_open(_unpack(file, stack) if file.suffix == ".zstd" else file, stack))
        except InputError as error:
            if file not in files.extra:
                raise
            logger.warning("%s The file is left out, because %s does not list it.", error, METADATA_FILE)
    parts.sort(key=lambda part: part.start_ns)
    if files.missing:
        problem = f"{path} lacks {', '.join(files.missing)}, which its {METADATA_FILE} lists."
        if files.listed_start_ns is not None and files.listed_start_ns < parts[0].start_ns:
            raise InputError(
                f"{problem} Without the bag's start, every time would mean another frame. Restore what is missing, "
                f"or delete {METADATA_FILE} to count times from the first message that is left."
            )
        logger.warning("%s Only the files that are there are read.", problem)
    return parts


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Convert every exception to InputError, because the bag libraries can raise any type for a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path} cannot be read ({str(error) or type(error).__name__}). If recording was cut off, repair the bag "
            "with `mcap recover`, `ros2 bag reindex` or, for ROS 1, `rosbag reindex`."
        ) from error


def _unpack(path: Path, stack: ExitStack) -> Path:
    with path.open("rb") as packed:
        try:
            unpacked = Path(stack.enter_context(TemporaryDirectory()), path.stem)
            with unpacked.open("wb") as file:
                zstandard.ZstdDecompressor().copy_stream(packed, file)
        except OSError as error:
            cure = "Free some space there, or set TMPDIR to another folder."
            raise InputError(f"{path} cannot be unpacked into {gettempdir()}: {error.strerror}. {cure}") from error
    return unpacked


def _open(path: Path, stack: ExitStack) -> Part:
    if path.suffix == ".mcap":
        mcap = make_reader(stack.enter_context(path.open("rb")))
        if mcap.get_header().profile != "ros2":  # the rosbags library reads only the ros2 profile
            return _ros1_mcap(mcap)
    ros1 = path.suffix == ".bag"
    reader: Any = stack.enter_context(rosbag1.Reader(path) if ros1 else rosbag2.Reader(path))

    def messages(topic: str, start_ns: int) -> Iterator[tuple[int, bytes]]:
        for _, time, data in reader.messages(reader.topics[topic].connections, start_ns):
            is_packed = not ros1 and data[:4] == zstandard.FRAME_HEADER  # a plain ROS 2 message begins with a zero
            yield time, zstandard.ZstdDecompressor().decompressobj().decompress(data) if is_packed else data

    types = {topic: str(info.msgtype) for topic, info in reader.topics.items()}
    return Part(
        types,
        {t: info.msgcount for t, info in reader.topics.items()},
        reader.start_time,
        reader.end_time,
        ros1,
        messages,
    )


def _ros1_mcap(reader: Any) -> Part:
    summary = reader.get_summary()
    types, counts = {}, dict[str, int]()
    for key, channel in summary.channels.items():
        schema = summary.schemas.get(channel.schema_id)
        types[channel.topic] = re.sub("/(msg/)?", "/msg/", schema.name, count=1) if schema else ""
        counts[channel.topic] = counts.get(channel.topic, 0) + summary.statistics.channel_message_counts.get(key, 0)

    def messages(topic: str, start_ns: int) -> Iterator[tuple[int, bytes]]:
        return ((message.log_time, message.data) for *_, message in reader.iter_messages([topic], starting_at=start_ns))

    ros1 = any(channel.message_encoding == "ros1" for channel in summary.channels.values())
    start_ns = summary.statistics.message_start_time if summary.statistics.message_count else _NEVER
    return Part(types, counts, start_ns, summary.statistics.message_end_time, ros1, messages)
