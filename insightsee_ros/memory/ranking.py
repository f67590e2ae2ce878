"""Scores all the frames of a store against a text. The vectors stay in RAM, so that only new ones are read."""

import threading
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.memory.store import VECTOR_SCALE, VECTOR_TYPE, Store, Tables
from insightsee_ros.networks.siglip.checkpoint import WIDTH
from insightsee_ros.networks.siglip.siglip import Floats, TextVector

Integers = NDArray[np.int64]

_BLOCK = 4096  # vectors. They are kept in blocks, so that adding or dropping some copies none of the others.
_ID, _CAMERA, _FROM, _UNTIL = range(4)


class Ranked(NamedTuple):
    """The frames of one camera, in the order of their times."""

    ids: Integers
    from_ns: Integers
    until_ns: Integers
    logits: Floats
    """How well each frame fits the text. It is NaN for a frame that has no vector yet."""

    def within(self, start_ns: int, end_ns: int) -> "Ranked":
        overlaps = (self.until_ns >= start_ns) & (self.from_ns <= end_ns)
        return Ranked._make(column[overlaps] for column in self)


NO_FRAMES = Ranked._make([*np.zeros((3, 0), np.int64), np.zeros(0, np.float32)])


class Ranking:
    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, threading.Lock()
        self._forget("")

    def rank(self, text: TextVector | None) -> dict[str, Ranked]:
        """The frames of each camera. Without a text, all their logits are 0. Raises StoreError."""
        if not self._store.exists():
            return {}
        with self._lock:
            with self._store.transaction() as tables:
                if not self._read_changes(tables):
                    self._forget(tables.about("id"))
                    self._read_changes(tables)
            ids, codes, from_ns, until_ns = self._rows
            columns = ids, from_ns, until_ns, self._logits(text) if text else np.zeros(len(ids), np.float32)
            by_camera = ((camera, codes == code) for camera, code in self._codes.items())
            return {camera: Ranked._make(each[own] for each in columns) for camera, own in by_camera if own.any()}

    def _forget(self, store_id: str) -> None:
        self._store_id, self._last_vector = store_id, 0
        self._codes: dict[str, int] = {}
        self._rows: Integers = np.zeros((4, 0), np.int64)
        self._blocks: list[tuple[Integers, NDArray[Any]]] = []

    def _read_changes(self, tables: Tables) -> bool:
        """Whether that was enough. A memory only drops its oldest frames, extends its last ones, and adds new ones."""
        if tables.about("id") != self._store_id:
            return False
        first, count = tables.execute("SELECT (SELECT min(id) FROM frames), (SELECT count(*) FROM frames)").fetchone()
        rows = self._rows[:, np.searchsorted(self._rows[_ID], first or np.inf) :]
        for code in self._codes.values():
            for last in np.flatnonzero(rows[_CAMERA] == code)[-1:]:
                if frame := tables.first("WHERE id = ?", int(rows[_ID, last])):
                    rows[_UNTIL, last] = frame.until_ns
        statement = "SELECT id, camera, from_ns, until_ns FROM frames WHERE id > ? ORDER BY id"
        added = [
            (number, self._codes.setdefault(camera, len(self._codes)), *times)
            for number, camera, *times in tables.execute(statement, [int(rows[_ID].max(initial=0))])
        ]
        self._rows = np.hstack([rows, np.array(added, np.int64).reshape(-1, 4).T])

        self._blocks = [(ids, vectors) for ids, vectors in self._blocks if first and ids.max() >= first]
        cursor = tables.execute("SELECT id, frame, vector FROM vectors WHERE id > ? ORDER BY id", [self._last_vector])
        while block := cursor.fetchmany(_BLOCK):
            numbers, ids, vectors = zip(*block, strict=True)
            self._blocks.append((np.array(ids), np.frombuffer(b"".join(vectors), VECTOR_TYPE).reshape(-1, WIDTH)))
            self._last_vector = numbers[-1]
        return bool(self._rows.shape[1] == count)

    def _logits(self, text: TextVector) -> Floats:
        ids, weights = self._rows[_ID], text.weights / VECTOR_SCALE
        logits = np.full(len(ids), np.nan, np.float32)
        for own, vectors in self._blocks:
            places = np.searchsorted(ids, own).clip(max=len(ids) - 1)
            is_there = ids[places] == own
            # The matrix product of numpy would start threads that go on using the CPU, and slow down the checks.
            logits[places[is_there]] = np.einsum("fd,d->f", vectors, weights)[is_there] + text.bias
        return logits
