"""Paths as people type them."""

import os
from pathlib import Path


def user_path(path: str | os.PathLike[str]) -> Path:
    """Expands `~`. Path.expanduser would raise for a file such as `~labels.csv`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
