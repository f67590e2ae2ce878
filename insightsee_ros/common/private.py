"""Folders for pictures of people and places, which only their owner may read."""

from pathlib import Path


def make_private_folder(folder: Path) -> None:
    """Any missing parents are private too. A folder that exists keeps its mode, because it may have other uses."""
    for each in reversed([folder, *folder.parents]):
        if not each.is_dir():
            each.mkdir(0o700, exist_ok=True)
