"""Writing the files that a command produces. A file is never left half-written, and a user's file is never replaced."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from insightsee_ros.common.atomic import write_file
from insightsee_ros.core import Incomplete, InputError, user_path

# An earlier report is recognised by its beginning, so page.html.j2 must keep these words.
_REPORT_HEAD = re.compile(rb"<!doctype html>.*Content-Security-Policy.*<title>InsightSee report: ", re.DOTALL)


def write_atomically(path: Path, content: str | bytes, *, private: bool = False) -> None:
    """Like `write_file`, but it makes the file's folder and raises a command's error."""
    try:
        path.parent.mkdir(exist_ok=True)
        write_file(path, content if isinstance(content, bytes) else content.encode(errors="replace"), private=private)
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: Path, error: OSError) -> Incomplete:
    return Incomplete(f"{path} cannot be written: {error.strerror}.")


def checked_destination(path: Path, description: str, is_ours: Callable[[Path], bool]) -> Path:
    """The file that an `--out` names. Only an earlier file of the same sort may be replaced."""
    path = user_path(path).resolve()
    if not path.parent.is_dir():
        raise InputError(f"{path.parent} is not a folder. Create it, or choose another --out.")
    _check_path(path, description, is_ours)
    return path


def checked_folder(path: Path) -> Path:
    """The folder that an `--out` names. It is made if it is missing."""
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The folder {path} cannot be made: {error.strerror}. Choose another --out.") from error
    return path


def check_report_path(path: Path) -> None:
    """Raises if writing a report to `path` would replace anything but an earlier report."""
    _check_path(path, "a report", _is_report)


def check_summary_path(path: Path) -> None:
    """Raises if writing a summary to `path` would replace anything but an earlier summary."""
    _check_path(path, "a summary", _is_summary)


def _check_path(path: Path, description: str, is_ours: Callable[[Path], bool]) -> None:
    """An empty file may be replaced, because a script may have made it with `mktemp`."""
    if os.path.lexists(path) and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise InputError(
            f"{path} exists and is not {description} that insightsee wrote. Move it, or choose another --out."
        )


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_REPORT_HEAD.match(file.read(1024)))


def _is_summary(path: Path) -> bool:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return False
    return isinstance(content, dict) and {"format_version", "runs", "strategies", "paired"} <= content.keys()
