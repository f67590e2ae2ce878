"""The base class of the files into which labels are written."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from insightsee_ros.common.atomic import sync
from insightsee_ros.common.text_file import encoding_of, read_exact_text
from insightsee_ros.core import Incomplete, InputError
from insightsee_ros.data.datasets.rows.raw_row import RawRow, errors_at
from insightsee_ros.data.output_files import write_atomically

_SETTLE_SECONDS = 0.3

Edits = Mapping[int, Mapping[str, Any]]
"""New cells, by the index of their row in `LabelFile.rows`. An index after the last row adds a row."""


class Reading(str):
    """A decimal number, spelled with a point. A sheet may write it with a comma."""


class LabelFile(ABC):
    """Other programs may change the file at any time. Call `reload` before `write`.

    A new file, which starts from `content_if_missing`, is for its owner only, like the records that it labels.
    """

    _needs_byte_order_mark = False
    """Whether a file of plain ASCII gets one with its first other character."""

    def __init__(self, path: Path, *, content_if_missing: str = "") -> None:
        self.path, self._content_if_missing = path, content_if_missing
        self.rows: list[RawRow] = []
        self._bytes: bytes | None = None

    def reload(self) -> bool:
        """Read the file again if it has changed, and say whether it had."""
        if self._bytes is not None and self._on_disk() == self._bytes:
            return False
        if self._bytes is not None:
            self._wait_until_settled()
        data = self._on_disk()
        if self._content_if_missing and not data.strip():
            self._parse(self._content_if_missing)
        else:
            text = read_exact_text(self.path)
            with errors_at(self.path):
                self._parse(text)
        self._bytes = data
        return True

    def write(self, edits: Edits) -> None:
        """The edits are on disk when this returns. If it raises, the file is as it was."""
        expected, self._bytes = self._bytes, None  # after a failure, the next `reload` undoes the edits in memory
        data = self._encoded(self._edited(edits), like=expected or b"")
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise Incomplete(f"{self.path} is read-only. Allow writing to it.")
        if self._on_disk() != expected:
            raise Incomplete(f"Another program is saving {self.path}. Try again.")
        write_atomically(target := self.path.resolve(), data, private=True)
        with suppress(OSError):  # not every system can do this
            sync(target.parent)  # or a robot that is switched off now could come back with the earlier file
        self._bytes = data

    @abstractmethod
    def _parse(self, text: str) -> None:
        """Set `rows`, or raise InputError and change nothing."""

    @abstractmethod
    def _edited(self, edits: Edits) -> str:
        """Apply the edits to `rows`, and return the file's new text."""

    def _encoded(self, text: str, *, like: bytes) -> bytes:
        mark = "\ufeff".encode(encoding := encoding_of(like))
        is_first_accent = like.isascii() and not text.isascii()
        is_marked = like.startswith(mark) or (self._needs_byte_order_mark and is_first_accent)
        return (mark if is_marked else b"") + text.encode(encoding, errors="replace")

    def _on_disk(self) -> bytes:
        if self._content_if_missing and not self.path.exists():
            return b""
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}.") from error

    def _wait_until_settled(self) -> None:
        """A spreadsheet writes its file in pieces, and a first piece may look like a whole, shorter table."""
        before = None
        while (now := self._on_disk()) != before:
            before = now
            time.sleep(_SETTLE_SECONDS)
