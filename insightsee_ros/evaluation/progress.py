"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm import tqdm

Element = TypeVar("Element")


def bar(description: str, **options: Any) -> Any:
    pace = 0.2 if sys.stderr.isatty() else 10
    return tqdm(desc=description, file=sys.stderr, mininterval=pace, maxinterval=pace, dynamic_ncols=True, **options)


def tracked(elements: Iterable[Element], description: str, *, total: int | None = None) -> Iterable[Element]:
    """Shows only for work that takes a while."""
    watched: Iterable[Element] = bar(description, iterable=elements, total=total, delay=1, leave=False)
    return watched
