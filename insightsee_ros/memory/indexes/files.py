"""The index of picture files: those of a plain folder, and those that the node's records judged."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from insightsee_ros.cameras.pictures import read_picture
from insightsee_ros.common.progress import bar
from insightsee_ros.core import SECOND, Failure, Frame, SettingsError, Time, comparable
from insightsee_ros.data.datasets.formats.node_records import picture_names, read_document
from insightsee_ros.data.records.format import RECORD_FILE, time_of
from insightsee_ros.memory.checks import Check
from insightsee_ros.memory.indexes.index import Index, Step, key_of, version_of
from insightsee_ros.memory.selection import Glimpse, Selector
from insightsee_ros.memory.store import StoredFrame, Tables

logger = logging.getLogger(__name__)

_MAX_WARNINGS = 5
# A row for each picture that has been read: it is one of its file's `pictures`, and `frame` stands for it.
_TABLE = """CREATE TABLE IF NOT EXISTS files (
    key TEXT, picture INTEGER, pictures INTEGER, frame INTEGER REFERENCES frames ON DELETE CASCADE, is_kept INTEGER
)"""


class FileIndex(Index):
    """A picture that shows the same view as the one before it is not embedded. That one stands for both."""

    def __init__(self, path: Path, files: Sequence[Path]) -> None:
        """`files` are pictures and record.json files, in their order. They lie in `path`, unless that is one itself."""
        super().__init__(path)
        self._folder, self._files = path if path.is_dir() else path.parent, files

    def file(self, stored: StoredFrame) -> Path:
        return self._folder / str(stored.details["file"])

    def picture(self, stored: StoredFrame) -> Frame:
        return read_picture(self.file(stored).absolute())

    def time(self, stored: StoredFrame) -> float | None:
        return stored.details.get("time")

    def is_searched(self, camera: str, check: Check) -> bool:
        """A record holds only the region of its own question, which takes the place of its camera."""
        asked = check.request.name or check.request.task.question
        return not check.camera or camera in ("", comparable(asked))

    def _steps(self) -> Iterator[Step]:
        keys = {key: file for file in self._files if (key := self._key_of(file))}
        with self.store.transaction(writing=True) as tables:
            tables.execute(_TABLE)
            tables.execute("CREATE INDEX IF NOT EXISTS files_by_frame ON files (frame)")
            kept = tables.execute("SELECT key, frame FROM files WHERE is_kept").fetchall()
            tables.remove(frame for key, frame in kept if key not in keys)
            read = set(tables.execute("SELECT key, picture FROM files"))
            known = {key for (key,) in tables.execute("SELECT key FROM files GROUP BY key HAVING count(*) = pictures")}
        if not (new := {key: file for key, file in keys.items() if key not in known}):
            return
        selectors, last_kept = defaultdict[str, Selector](Selector), dict[str, int]()

        def write(row: tuple[str, int, int], view: str, details: dict[str, Any] | None, tables: Tables) -> None:
            if details:
                last_kept[view] = tables.add(details.get("question", ""), 0, details)
            tables.execute("INSERT INTO files VALUES (?, ?, ?, ?, ?)", [*row, last_kept[view], bool(details)])

        progress = {"total": len(keys), "initial": len(keys) - len(new)}
        for key, file in bar(f"Indexing {self.path.resolve().name}", iterable=new.items(), **progress):
            try:
                pictures = [
                    (view, own, read_picture(self._folder.absolute() / own["file"])) for view, own in self._in(file)
                ]
            except (Failure, SettingsError, OSError) as error:
                self._leave_out(file, error)
                continue
            for number, (view, details, frame) in enumerate(pictures):
                if (key, number) not in read:
                    is_kept = selectors[view].look(Glimpse.of(frame), 0, at_once=True)
                    add = partial(write, (key, number, len(pictures)), view, details if is_kept else None)
                    yield Step(add, frame if is_kept else None)

    def _key_of(self, file: Path) -> str:
        try:
            return key_of(str(file), version_of(self._folder / file))
        except OSError as error:
            self._leave_out(file, error)
            return ""

    def _in(self, file: Path) -> list[tuple[str, dict[str, Any]]]:
        """The details of each picture that a file stands for, with a name for the view that it is compared within."""
        if file.name != RECORD_FILE:
            return [(str(file.parent), {"file": str(file)})]
        document = read_document(self._folder / file)
        pictures, question = [], comparable(str(document.get("name") or document.get("question") or "?"))
        for number, name in enumerate(picture_names(document)):
            view, time = name, 0.0
            with suppress(LookupError, TypeError):  # a person may have edited the record
                judged = document["decision"]["views"][number]
                view, time = f"{judged['camera']} {judged['roi']}", Time(**judged["header"]["stamp"]).ns / SECOND
            with suppress(ValueError):  # an attached picture has no stamp
                time = time or time_of((self._folder / file).resolve().parent.name).timestamp()
            details = {"file": str(file.with_name(name)), "time": time or None, "prepared": True, "question": question}
            pictures.append((f"{question} {view}", details))
        return pictures

    def _leave_out(self, file: Path, error: Exception) -> None:
        if file.name != RECORD_FILE or (self._folder / file).exists():  # the node may have deleted an old record
            self.unreadable += 1
            if self.unreadable <= _MAX_WARNINGS:
                logger.warning("%s is not searched: %s", file, error)
