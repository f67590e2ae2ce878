"""RawRow, an unchecked row with our column names, which every format is read into. Also helpers for the readers."""

import difflib
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pydantic_core import from_json

from insightsee_ros.core import InputError

QUESTION_NAME = "name of the question"
"""The cell that holds the name of the row's named question. No column has this name, because it contains spaces."""


class RawRow(NamedTuple):
    where: str
    """The row's place in its file, for error messages, such as "row 7"."""
    cells: dict[str, Any]
    left_out: str = ""
    """Why the row cannot be used, such as "video". Empty for a usable row."""


@contextmanager
def errors_at(place: object) -> Iterator[None]:
    """Put a file's name or a row's place before the message of an InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def column_name(name: object) -> str:
    return "_".join(str(name).lower().replace("-", " ").split())


def folded(name: str) -> str:
    """Normalise a name for comparison, ignoring case, Unicode form and trailing full stops."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def close_match(name: str, names: Iterable[str]) -> str:
    """Return the entry of `names` that differs from `name` by no more than a typo, or an empty string."""
    return "".join(difflib.get_close_matches(name, list(names), n=1, cutoff=0.8))


def parse_json(text: str, *, line: int = 1) -> Any:
    """Unlike `json`, this parser has a fixed limit on nesting. `line` is where the text starts in its file."""
    try:
        return from_json(text)
    except ValueError as error:
        cause, _, place = str(error).rpartition(" at line ")
        cause = "it is nested over 200 deep" if "recursion" in cause else cause
        cure = "Check its quotes, commas and brackets; JSON has no comments, and a backslash is written twice."
        raise InputError(f"line {line - 1 + int(place.split()[0])} is not JSON: {cause}. {cure}") from None
