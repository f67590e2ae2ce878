"""Earlier classifiers: keeping the one that is replaced, and finding the labels from which one was taught."""

import os
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from insightsee_ros.answerers.taught.file import read_description
from insightsee_ros.answerers.taught.learned import Origin
from insightsee_ros.answerers.taught.taught_file import title_of
from insightsee_ros.core import InputError, Question
from insightsee_ros.data.output_files import write_atomically
from insightsee_ros.settings.settings import Settings
from insightsee_ros.teaching.examples import Labels


class Earlier(NamedTuple):
    """A classifier's file, and those of the paths in its `Origin` that still exist."""

    file: Path
    labels: Sequence[Path] = ()
    config: Path | None = None
    images: Path | None = None
    bag: Path | None = None
    name: str = ""
    normal: str = ""

    def origin(self) -> Origin:
        def relative(path: Path | None) -> str:
            name = os.path.relpath(path.resolve(), self.file.parent) if path else ""
            return os.fsencode(name).decode(errors="replace")

        others = {"config": relative(self.config), "images": relative(self.images), "bag": relative(self.bag)}
        return Origin(labels=tuple(map(relative, self.labels)), **others)


def newest_for(question: str, name: str, files: Iterable[Path]) -> Earlier | None:
    """Of the files that answer this question and whose labels can all be found, the one that was written last."""
    found = []
    for file in map(Path.resolve, files):
        if (taught := read_description(file)) and taught.is_for(question, name):
            origin = taught.origin
            labels = [path for own in origin.labels if (path := _beside(file, own))]
            if labels and len(labels) == len(origin.labels):
                config, images, bag = (_beside(file, own) for own in (origin.config, origin.images, origin.bag))
                found.append(Earlier(file, labels, config, images, bag, taught.name, taught.normal))
    return max(found, key=lambda earlier: earlier.file.stat().st_mtime_ns, default=None)


def check_same_question(file: Path, labels: Labels, settings: Settings) -> None:
    """Raises InputError if `file` is the classifier of another question, or may be."""
    if not (earlier := read_description(file)):
        return
    if earlier.name:
        is_same = earlier.name == labels.name
    else:  # of several questions with its wording, only the region says which it was taught for
        is_shared = len(settings.names_for(Question(labels.question))) > 1
        is_same = not is_shared or (earlier.setup.roi is not None and earlier.setup == labels.setup)
    if not (is_same and earlier.is_for(labels.question, labels.name)):
        raise InputError(
            f"{file} is the classifier of {title_of(earlier.question, earlier.name)}, and these labels are about "
            f"{title_of(labels.question, labels.name)}. Choose another --out."
            + " If it is the same question, give the node's --config."
            * bool(earlier.name and not labels.name)
        )


def write_keeping_earlier(file: Path, content: bytes) -> Path | None:
    """Returns the numbered copy of the file that was replaced. No such copy is ever replaced in turn."""
    copy = None
    if file.exists() and (before := file.read_bytes()) not in (b"", content):
        names = (file.with_name(f"{file.name}.{number}") for number in count(1))
        write_atomically(copy := next(name for name in names if not os.path.lexists(name)), before)
    write_atomically(file, content)
    return copy


def _beside(file: Path, name: str) -> Path | None:
    return path if name and (path := (file.parent / name).resolve()).exists() else None
