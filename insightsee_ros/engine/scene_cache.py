"""A cache of the pictures of recent requests, so that `same_frames_as` can ask about them again."""

from collections import Counter
from typing import NamedTuple

from cachetools import TTLCache

from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core import Decision, Failure, Status

_MINUTES, _BYTES, _REQUESTS = 10, 12_000_000, 100


class _LookKey(NamedTuple):
    question: str
    request_id: str


class _LookCache(TTLCache[_LookKey, Scene]):
    def popitem(self) -> tuple[_LookKey, Scene]:
        """Evict the oldest look of the question that has the most looks, so that a quiet watch keeps its own."""
        with self.timer:  # nothing expires meanwhile
            self.expire()
            if not (keys := list(self)):
                raise KeyError("The cache is empty.")
            looks = Counter(key.question for key in keys)
            oldest = max(keys, key=lambda key: looks[key.question])
            return oldest, self.pop(oldest)


class SceneCache:
    """The looks of watches have a cache of their own, so that they never evict the pictures of a direct question."""

    def __init__(self) -> None:
        self._direct: TTLCache[str, Scene] = TTLCache(_BYTES, 60 * _MINUTES, getsizeof=_size)
        self._looks = _LookCache(_BYTES, 60 * _MINUTES, getsizeof=_size)

    def keep(self, draft: Decision, scene: Scene, *, background: bool) -> None:
        if background:
            self.forget(draft.request_id)
            self._looks[_LookKey(draft.question, draft.request_id)] = scene.as_sent()
        else:
            self._direct[draft.request_id] = scene.as_sent()

    def forget(self, request_id: str) -> None:
        self._direct.pop(request_id, None)
        for key in self._look_keys(request_id):
            self._looks.pop(key, None)

    def find(self, request_id: str) -> Scene | None:
        kept = (self._direct.get(request_id), *map(self._looks.get, self._look_keys(request_id)))
        return next((scene.as_sent() for scene in kept if scene), None)

    def recall(self, request_id: str) -> Scene:
        if scene := self.find(request_id):
            return scene
        raise Failure(
            Status.BAD_REQUEST,
            f"same_frames_as is {request_id!r}, but no such request has judged a frame lately: up to {_REQUESTS} "
            f"are kept, for {_MINUTES} minutes. Check the id, or ask about a new frame.",
        )

    def _look_keys(self, request_id: str) -> list[_LookKey]:
        return [key for key in self._looks if key.request_id == request_id]


def _size(scene: Scene) -> int:
    return min(_BYTES, max(_BYTES // _REQUESTS, scene.bytes_sent))
