"""Extracting pictures from bags, and writing a CSV sheet for their labels."""

import csv
import io
import json
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, TypeVar

from insightsee_ros.cameras.decoding.picture_files import as_png
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import Content, Failure, Frame, InputError
from insightsee_ros.data.bags.bag import MAX_GAP, Bag, BagFrame, at_interval, nearest, one_per_time
from insightsee_ros.data.datasets.formats.table import as_text_cell
from insightsee_ros.data.output_files import write_atomically
from insightsee_ros.data.records.format import LABELS_FILE

logger = logging.getLogger(__name__)

_COLUMNS = ("id", "image", "question", "choices", "answer", "group", "bag", "topic", "time")
_OPTIONAL_COLUMNS = ("choices", "group")

T = TypeVar("T")


class Sampled(NamedTuple):
    """A frame, and the questions that get a row about it."""

    frame: BagFrame
    questions: Sequence[str]
    choices: Sequence[str] = ()
    place: str = ""
    """The station of which this frame stands for one visit. The rows of a visit are a group."""


def sample_bags(
    paths: Sequence[Path],
    out: Path,
    *,
    topic: str,
    every: float,
    on: str,
    most: int,
    question: str,
    choices: Sequence[str],
    content: Content = "auto",
) -> int:
    """Write a sample for one question, with frames that are chosen by their times."""
    with bags_to_sample(paths, out) as bags:
        frames = [own for bag in bags for own in frames_by_time(bag, bag.frames(topic, content), every=every, on=on)]
        if not frames:
            raise InputError(f"No usable picture was found when {on} fired. Check the topics.")
        return write_sample(bags, [Sampled(frame, [question], choices) for frame in evenly_spread(frames, most)], out)


@contextmanager
def bags_to_sample(paths: Sequence[Path], out: Path) -> Iterator[list[Bag]]:
    """Opens the bags, unless `out` already has a sheet."""
    check_no_sheet(out)
    with ExitStack() as stack:
        yield [Bag(path, stack) for path in paths]


def write_sample(bags: list[Bag], chosen: list[Sampled], out: Path) -> int:
    """Return the number of pictures written. The sheet is written last, so it never names a missing picture."""
    chosen = sorted(chosen, key=lambda own: (bags.index(own.frame.bag), own.frame.topic, own.frame.time))
    topics, rows = sorted({own.frame.topic for own in chosen if own.place}), list[dict[str, str]]()
    (out / "images").mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        for own in with_progress(chosen, "Writing pictures"):
            if frame := decoded(own.frame):
                save_picture(name := _name(own.frame, bags.index(own.frame.bag) + 1, topics), frame, out, undo)
                rows += _rows(name, own)
        if not rows:
            raise InputError("No usable picture was found. Check the topics.")
        used = [name for name in _COLUMNS if name not in _OPTIONAL_COLUMNS or any(row[name] for row in rows)]
        write_sheet(rows, used, out)
        undo.pop_all()
    return len({row["image"] for row in rows})


def frames_by_time(bag: Bag, frames: list[BagFrame], *, every: float, on: str) -> list[BagFrame]:
    """One frame `every` so many seconds, or else one for each message `on` a topic."""
    if not on:
        return at_interval(frames, start=frames[0].time, end=frames[-1].time, every=every)
    closest = [(nearest(frames, time), time) for time in bag.times(on)]
    seen = [frame for frame, time in closest if abs(frame.time - time) <= MAX_GAP]
    if len(seen) < len(closest):
        logger.warning("%s: %d messages on %s have no frame near them.", bag.path, len(closest) - len(seen), on)
    return one_per_time(seen)


def evenly_spread(items: list[T], most: int) -> list[T]:
    """At most `most` of the items. 0 keeps them all."""
    if not 0 < most < len(items):
        return items
    return [items[(2 * index + 1) * len(items) // (2 * most)] for index in range(most)]


def check_no_sheet(out: Path) -> None:
    if os.path.lexists(out / LABELS_FILE):
        raise InputError(f"{out / LABELS_FILE} exists, and may hold labels. Choose another --out.")


def write_sheet(rows: list[dict[str, str]], columns: list[str], out: Path) -> None:
    sheet = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
    sheet.writeheader()
    sheet.writerows(rows)
    check_no_sheet(out)  # reading the bags may have taken a long time
    # Excel needs the byte order mark to read the file as UTF-8.
    write_atomically(out / LABELS_FILE, text.getvalue().encode("utf-8-sig", errors="replace"))


def _name(frame: BagFrame, bag_number: int, topics: list[str]) -> str:
    """A file name. It includes numbers, because different bags often have the same name, and cameras the same time."""
    camera = f"-camera{topics.index(frame.topic) + 1}" if topics[1:] else ""
    return f"bag{bag_number}-{re.sub(r'[^A-Za-z0-9]+', '_', frame.bag.path.stem)}{camera}-{frame.time:010.4f}"


def _rows(name: str, sampled: Sampled) -> list[dict[str, str]]:
    frame, choices = sampled.frame, json.dumps(sampled.choices, ensure_ascii=False) if sampled.choices else ""
    shared = {"image": f"images/{name}.png", "choices": choices, "group": sampled.place and f"{name}-{sampled.place}"}
    source = {"bag": as_text_cell(str(frame.bag.path)), "topic": as_text_cell(frame.topic), "time": f"{frame.time:.3f}"}
    return [
        shared | source | {"id": f"{name}-{question}" if sampled.place else name, "question": as_text_cell(question)}
        for question in sampled.questions
    ]


def decoded(frame: BagFrame) -> Frame | None:
    """None, with a warning, for a frame that cannot be decoded."""
    try:
        return as_frame(frame.load())
    except Failure as failure:
        logger.warning("%s at %.3f s is left out: %s", frame.bag.path, frame.time, failure)
        return None


def save_picture(name: str, frame: Frame, out: Path, undo: ExitStack) -> None:
    """`undo` deletes the picture again if the command fails."""
    path, picture = out / "images" / f"{name}.png", as_png(frame)
    if not os.path.lexists(path):
        undo.callback(path.unlink, missing_ok=True)
        write_atomically(path, picture)
    elif not (path.is_file() and path.read_bytes() == picture):  # a command that was killed leaves the same pictures
        raise InputError(f"{path} exists, and is not the picture that belongs there. Move it, or choose another --out.")
