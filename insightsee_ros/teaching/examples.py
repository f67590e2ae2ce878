"""The labelled pictures that a question is taught from."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from insightsee_ros.answerers.taught.copies import Fingerprints
from insightsee_ros.answerers.taught.file import to_bytes
from insightsee_ros.answerers.taught.learned import Arrays, Description, LearnerName, Mask, Origin, Setup
from insightsee_ros.core import Frame, Pixels
from insightsee_ros.data.datasets.item import Item

UNLABELLED, NOT_AT_THE_STATION = "without a label", "not-at-the-station"
MIN_EXAMPLES, MIN_GROUPS = 5, 2
"""How many labels an answer needs before it can be taught."""


@dataclass(frozen=True, eq=False)
class Example:
    item: Item
    """Messages show its id, which starts with the path of its LABELS if there are several."""
    frame: Frame
    """The picture as it is judged, at the size that the learner asked for."""
    fingerprint: Fingerprints
    signature: bytes
    """For finding the pictures of one scene. Empty if the row has a group of its own."""
    is_record: bool
    """A record was picked by the node or by a person, usually for being doubtful, so records are no fair sample."""

    @property
    def pixels(self) -> Pixels:
        return self.frame.pixels

    @property
    def label(self) -> str:
        return self.item.reference or ""

    @cached_property
    def digest(self) -> str:
        return digest_of_pixels(self.pixels)


@dataclass(frozen=True, kw_only=True)
class Labels:
    question: str
    name: str
    kind: str
    answers: tuple[str, ...]
    learner: LearnerName
    normal: str
    """The answer of `--normal`, which the pictures without a label have been given. Empty for other learners."""
    setup: Setup
    origin: Origin = field(default_factory=Origin)
    examples: list[Example]
    """In the order in which they were taken, as far as that is known. No picture is here twice."""
    unlabelled: list[Example]
    """Some of the pictures that have no label yet."""
    contradictions: list[list[Example]]
    """Sets of rows that give one picture different labels. They are not among the examples."""
    left_out: Counter[str]

    def file(self, description: type[Description], arrays: Arrays, *, groups: int, **own: Any) -> bytes:
        """The content of the file. `own` has the fields that the learner's `description` adds."""
        shared = ("learner", "question", "name", "kind", "answers", "normal", "setup", "origin")
        fields = {name: getattr(self, name) for name in shared} | {"pictures": len(self.examples), "groups": groups}
        fingerprints = np.array([example.fingerprint for example in self.examples], "<f2")
        return to_bytes(description.model_validate(fields | own), {**arrays, "fingerprints": fingerprints})


def are_counted(examples: Sequence[Example]) -> Mask:
    """Which examples the limits and the figures rest on. Records count only for an answer with too few others."""
    sampled = Counter(example.label for example in examples if not example.is_record)
    return np.array([not example.is_record or sampled[example.label] < MIN_EXAMPLES for example in examples])


def digest_of_pixels(pixels: Pixels) -> str:
    return hashlib.sha256(pixels.tobytes()).hexdigest()[:32]
