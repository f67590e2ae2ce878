"""What every format is first read into: a row of our own format, not yet checked."""

from typing import Any, NamedTuple


class Record(NamedTuple):
    where: str
    """For messages: "row 7"."""
    cells: dict[str, Any]


def column_name(name: object) -> str:
    return "_".join(str(name).lower().replace("-", " ").split())
