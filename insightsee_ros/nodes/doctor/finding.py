"""The outcome of one check."""

from typing import Literal, NamedTuple

Grade = Literal["ok", "warning", "failed", "skipped"]
"""`warning`: the node copes with it."""


class Finding(NamedTuple):
    grade: Grade
    check: str
    message: str
    """What was seen and, for a warning or a failure, the cure."""
