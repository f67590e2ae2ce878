"""Names for new files, which `teach` writes and `review` suggests."""

import re
from collections.abc import Callable
from pathlib import Path

_MAX_LENGTH = 60


def slug(text: str) -> str:
    """The words of the text, joined by hyphens. Empty if it has none."""
    return "-".join(re.findall(r"\w+", text))[:_MAX_LENGTH].strip("-")


def unused(path: Path, is_taken: Callable[[Path], bool] = Path.exists) -> Path:
    """The path itself, or else the first that is free with -2, -3 and so on after its stem."""
    candidate, number = path, 1
    while is_taken(candidate):
        candidate = path.with_stem(f"{path.stem}-{(number := number + 1)}")
    return candidate
