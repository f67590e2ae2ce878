"""The frames that a watch's answer is about, and the check that later frames still show the same scene."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

import anyio

from insightsee_ros.core import Decision, Failure
from insightsee_ros.engine.image_input import CameraInput, Decode
from insightsee_ros.watches.change import Thumbnail, differs, thumbnails_of

_CHECK_SECONDS = 0.2


@dataclass
class JudgedScene:
    """What later frames are compared with: the frames that were judged, and those of the previous check."""

    judged: list[Thumbnail]
    previous: list[Thumbnail]
    judged_ns: int
    valid_seconds: float

    async def is_outdated(self, cameras: CameraInput) -> bool:
        try:
            await cameras.wait()
            decode = await cameras.newest()
            return not decode or await asyncio.to_thread(self._differs_from, decode)
        except Failure:
            return True  # the next look will fail in the same way, and report the failure

    def _differs_from(self, decode: Decode) -> bool:
        previous, self.previous = self.previous, thumbnails_of(decode()[0])
        return differs(self.previous, previous=previous, judged=self.judged)


class AnswerGuard:
    """`on_change: unsure`. It checks the scene of the published answer between looks, and during them too."""

    def __init__(self, cameras: Callable[[], CameraInput], withdraw: Callable[[Decision], None]) -> None:
        self._cameras, self._withdraw = cameras, withdraw
        self._guarded: tuple[Decision, JudgedScene] | None = None

    def follow(self, published: Decision, judged_scene: JudgedScene | None) -> None:
        """The scene is copied, because the watch's own checks have another previous frame."""
        self._guarded = (published, replace(judged_scene)) if published.answer and judged_scene else None

    async def run(self) -> None:
        checked = None
        while True:
            await anyio.sleep(_CHECK_SECONDS)
            if self._guarded and checked != (received := self._cameras().frames.received()):
                checked = received
                await self.check()

    async def check(self) -> None:
        if not (guarded := self._guarded):
            return
        published, judged_scene = guarded
        if await judged_scene.is_outdated(self._cameras()) and self._guarded is guarded:  # it may be replaced meanwhile
            self._withdraw(published)
