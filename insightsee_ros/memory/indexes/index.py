"""What the indexes share: their place, their lock, and embedding on several cores."""

import hashlib
import logging
import os
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from insightsee_ros.common.private import make_private_folder
from insightsee_ros.core import Frame, user_path
from insightsee_ros.memory.source import Source
from insightsee_ros.memory.store import Store, Tables, Unusable
from insightsee_ros.networks.catalog import SIGLIP
from insightsee_ros.networks.runtime import usable_cores
from insightsee_ros.networks.siglip.siglip import Floats, siglip_input

logger = logging.getLogger(__name__)

_MAX_THREADS = 4
_Write = Callable[[Tables], object]


class Step(NamedTuple):
    write: _Write
    new_frame: Frame | None = None
    """The upright frame, if `write` adds one to the store. It then gets its vector in the same transaction."""


def cache_folder() -> Path:
    return user_path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "insightsee" / "search"


def key_of(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def version_of(file: Path) -> tuple[int, int, int]:
    """It differs when the file was changed, even by a program that restores its date."""
    status = file.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Index(Source):
    """It holds vectors, and no pictures. Each step is a transaction, so an interrupted update goes on from there."""

    def __init__(self, path: Path, *key: object) -> None:
        super().__init__(path, Store(cache_folder() / key_of(str(path.resolve()), *key)))

    @abstractmethod
    def _steps(self) -> Iterator[Step]:
        """Remove what is out of date from the store, and yield the steps that add what it lacks."""

    def update(self) -> None:
        make_private_folder(self.store.folder)
        with FileLock(self.store.folder / "update.lock", mode=0o600):
            try:
                self._update()
            except Unusable:
                logger.warning("The index of %s is damaged or of another version, and is made again.", self.path)
                self.store.file.unlink()
                self._update()

    def _update(self) -> None:
        self.store.create()
        threads, waiting = min(usable_cores(), _MAX_THREADS), deque[tuple[_Write, Future[Floats] | None]]()
        with ThreadPoolExecutor(threads) as pool:
            for write, frame in self._steps():
                waiting.append((write, _embedding(frame, pool) if frame else None))
                if len(waiting) > threads:
                    self._write(*waiting.popleft())
            while waiting:
                self._write(*waiting.popleft())

    def _write(self, write: _Write, embedding: Future[Floats] | None) -> None:
        vector = embedding.result() if embedding else None
        with self.store.transaction(writing=True) as tables:
            write(tables)
            if vector is not None:
                tables.set_vector(tables.last_id(), vector)


def _embedding(frame: Frame, pool: ThreadPoolExecutor) -> Future[Floats]:
    (network := SIGLIP.get()).open_picture_tower()
    return pool.submit(network.picture_vector, siglip_input(frame))
