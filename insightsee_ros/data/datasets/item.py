"""One question of a dataset."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import astuple, dataclass
from typing import Protocol

from insightsee_ros.answers.kinds.kind import Kind
from insightsee_ros.core import Encoded, Frame, Roi

CAPABILITIES = {
    "vision": ("vi", "ocr", "space", "motion", "background"),
    "language": ("common", "inference", "math", "generation"),
    "robustness": ("hallucination", "input"),
}


class StoredPicture(Protocol):
    """Where a picture is on disk. A dataset can be gigabytes in size, so an Item never holds pixels."""

    @property
    def digest(self) -> str:
        """A hash of the content. Raises InputError if the file is missing or is not a picture."""

    def load(self) -> Frame | Encoded:
        """Return the picture without a name, because a file name could reveal the answer to the model."""


@dataclass(frozen=True, slots=True)
class PackedPicture:
    """A picture inside the dataset's own file. `load` reads it from there again."""

    digest: str
    load: Callable[[], Encoded]


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


@dataclass(frozen=True, slots=True, kw_only=True)
class Item:
    id: str
    question: str
    name: str = ""
    """The name of its named question. Several of those may have the same wording."""
    kind: Kind
    choices: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    """If there are any, they are located, and `question` only names them."""
    reference: str | None = None
    """The right answer, spelt as in a Decision. If None, the question is asked but not scored."""
    tolerance: float = 0.0
    """How far a number may be from the reference, and still be right."""
    period: float = 0.0
    """On a gauge whose scale is a full circle, two numbers that differ by this much are the same reading."""
    pictures: tuple[StoredPicture, ...]
    rois: tuple[Roi, ...] = ()
    context: str = ""
    dimension: str = ""
    group: str = ""
    """Items with the same group are not statistically independent. If empty, items are grouped by their picture."""
    level: str = ""
    """vision, language or robustness, for the questions of an SSR-VLES task."""
    capabilities: tuple[str, ...] = ()
    difficulty: int | None = None
    parent: str = ""
    probe: str = ""
    bag: str = ""
    topic: str = ""
    """For a picture file that was taken from a bag, the topic of its camera."""
    time: float | None = None
    strategy: str = ""
    """If set, this is the only strategy of a run that is asked this question."""

    @property
    def tags(self) -> tuple[object, ...]:
        """The fields that decide which figures of the report include this item. A result Row has the same fields."""
        return self.dimension, self.group or self.pictures[0].digest, self.probe, self.capabilities, self.difficulty

    @property
    def digest(self) -> str:
        """A hash that changes when the question, the pictures or the right answer change."""
        asked = [self.question, self.kind.name, self.choices, self.context, self.level, self.parent, self.reference]
        shown = [[picture.digest for picture in self.pictures], [astuple(roi) for roi in self.rois]]
        tolerance = [self.tolerance] if self.tolerance else []  # stored rows without one have the hash without it
        return digest_of(json.dumps([asked, shown, *tolerance]).encode())
