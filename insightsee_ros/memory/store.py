"""An SQLite file that lists frames and their vectors. docs/reference/stored-files.md has the format."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from insightsee_ros.common.private import make_private_folder
from insightsee_ros.networks.siglip.checkpoint import SIGLIP_ID
from insightsee_ros.networks.siglip.siglip import Floats

STORE_FILE, FORMAT_VERSION = "memory.sqlite", 1
"""A new version, or a new SIGLIP_ID, needs a migration in `Store.create`, because users keep their memories."""
VECTOR_TYPE, VECTOR_SCALE = np.dtype("<i2"), 32767

_SECONDS_FOR_A_LOCK = 30
_TABLES = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT);
    CREATE TABLE frames (
        id INTEGER PRIMARY KEY AUTOINCREMENT, camera TEXT, from_ns INTEGER, until_ns INTEGER, size INTEGER,
        details TEXT, has_vector INTEGER DEFAULT 0
    );
    CREATE INDEX frames_without_vector ON frames (id) WHERE NOT has_vector;
    CREATE TABLE vectors (
        id INTEGER PRIMARY KEY AUTOINCREMENT, frame INTEGER UNIQUE REFERENCES frames ON DELETE CASCADE, vector BLOB
    );
    INSERT INTO about VALUES ('id', lower(hex(randomblob(16)))), ('network', '{SIGLIP_ID}');
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


class StoreError(OSError):
    """The store cannot be read or written at present, for example because the disk is full."""


class Unusable(StoreError):
    """The store must not even be searched: it is damaged, has another format or network, or is another node's."""


class StoredFrame(NamedTuple):
    id: int
    camera: str
    from_ns: int
    until_ns: int
    """The frame stands for the view between these times. Without a gap, the camera's next frame begins at this one."""
    size: int
    """The bytes that it takes on disk."""
    details: dict[str, Any]
    """What its source needs to find and describe the picture."""


class Tables:
    """The operations within one transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self.execute = connection.execute

    def about(self, name: str) -> str:
        return "".join(value for (value,) in self.execute("SELECT value FROM about WHERE name = ?", [name]))

    def set_about(self, name: str, value: str) -> None:
        self.execute("REPLACE INTO about VALUES (?, ?)", [name, value])

    def frames(self, clause: str, *values: object) -> Iterator[StoredFrame]:
        """`clause` is the SQL that follows the name of the table."""
        columns = ", ".join(StoredFrame._fields)
        for *cells, details in self.execute(f"SELECT {columns} FROM frames {clause}", values):
            yield StoredFrame._make([*cells, json.loads(details)])

    def first(self, clause: str, *values: object) -> StoredFrame | None:
        return next(self.frames(f"{clause} LIMIT 1", *values), None)

    def last(self) -> StoredFrame | None:
        return self.first("ORDER BY id DESC")

    def last_id(self) -> int:
        return last.id if (last := self.last()) else 0

    def add(self, camera: str, time_ns: int, details: dict[str, Any], *, size: int = 0) -> int:
        """Returns the id of the new frame."""
        statement = "INSERT INTO frames (camera, from_ns, until_ns, size, details) VALUES (?, ?, ?, ?, ?)"
        return self.execute(statement, [camera, time_ns, time_ns, size, json.dumps(details)]).lastrowid or 0

    def extend(self, frame: int, until_ns: int) -> bool:
        """Returns whether the frame is still there."""
        statement = "UPDATE frames SET until_ns = max(until_ns, ?) WHERE id = ?"
        return bool(self.execute(statement, [until_ns, frame]).rowcount)

    def set_details(self, frame: int, details: dict[str, Any]) -> None:
        self.execute("UPDATE frames SET details = ? WHERE id = ?", [json.dumps(details), frame])

    def set_vector(self, frame: int, vector: Floats) -> None:
        """Nothing happens if the frame has been removed, or has got its vector meanwhile."""
        if self.execute("UPDATE frames SET has_vector = 1 WHERE id = ? AND NOT has_vector", [frame]).rowcount:
            stored = np.round(vector * VECTOR_SCALE).astype(VECTOR_TYPE).tobytes()
            self.execute("INSERT INTO vectors (frame, vector) VALUES (?, ?)", [frame, stored])

    def remove(self, frames: Iterable[int]) -> None:
        for frame in frames:
            self.execute("DELETE FROM frames WHERE id = ?", [frame])


class Store:
    """Any thread or process may use it, because each transaction has a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / STORE_FILE

    def create(self) -> None:
        """An existing store is left as it is. Only one process may do this at a time."""
        make_private_folder(self.folder)
        if not self.exists():
            self.file.touch(0o600)  # SQLite gives its journal the same mode
            with self._connection() as connection:
                connection.executescript(_TABLES)

    def exists(self) -> bool:
        """A crash in `create` leaves a file without tables, which does not count."""
        if not self.file.exists():
            return False
        with self._connection() as connection:
            return bool(connection.execute("SELECT 1 FROM sqlite_master").fetchone())

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[Tables]:
        with self._connection() as connection:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
            self._check_format(tables := Tables(connection))
            yield tables
            connection.commit()

    def _check_format(self, tables: Tables) -> None:
        (version,) = tables.execute("PRAGMA user_version").fetchone()
        if not version:
            raise Unusable(f"{self.file} is empty, or is another program's file. Choose another folder.")
        if version != FORMAT_VERSION:
            formats = f"has the format {version}, and this version reads {FORMAT_VERSION}"
            raise Unusable(f"{self.file} {formats}. Upgrade insightsee.")
        if (network := tables.about("network")) != SIGLIP_ID:
            networks = f"has the vectors of the network {network!r}, and this version has {SIGLIP_ID!r}"
            raise Unusable(f"{self.file} {networks}. Use the version of insightsee that wrote it, or a later one.")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        """SQLite's default journal is used, because with a write-ahead log even reading needs room on the disk."""
        address = f"{self.file.absolute().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, _SECONDS_FOR_A_LOCK, isolation_level=None, uri=True)) as connection:
                yield connection
        except sqlite3.OperationalError as error:
            raise StoreError(f"{self.file} cannot be used: {error}. Check its disk and its permissions.") from error
        except sqlite3.DatabaseError as error:
            raise Unusable(f"{self.file} is damaged ({error}). Move its folder away to begin a new one.") from error
