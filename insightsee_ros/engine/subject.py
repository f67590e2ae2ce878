"""What a request is about: a camera's newest frame, or the pictures that came with it."""

from collections.abc import Callable

from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.source import FrameSource
from insightsee_ros.core.frame import SECOND, Frame
from insightsee_ros.core.question import Question
from insightsee_ros.core.settings import Settings
from insightsee_ros.core.status import Failure, Status

Decode = Callable[[], list[tuple[str, Frame]]]
"""Gives the frames, each with the name of its View."""

_MAX_SETTLE = 86_400
_MAX_PICTURES = 16


class CameraSubject:
    def __init__(self, camera: FrameSource, question: Question, settings: Settings, *, asked_ns: int) -> None:
        self._camera, self._settings = camera, settings
        self._not_before_ns = question.not_before_ns
        if (settle := question.settle) is not None:
            if not 0 <= settle <= _MAX_SETTLE:
                raise Failure(Status.BAD_REQUEST, f"settle is {settle}, but must be from 0 to {_MAX_SETTLE} seconds.")
            self._not_before_ns = max(self._not_before_ns, asked_ns + round(settle * SECOND))

    async def wait(self) -> None:
        max_age, patience = self._settings.max_frame_age, self._settings.frame_wait
        await self._camera.wait(max_age=max_age, not_before_ns=self._not_before_ns, patience=patience)

    def newest(self) -> Decode | None:
        if capture := self._camera.usable(self._settings.max_frame_age, self._not_before_ns):
            return lambda: [("default", capture.decode(allow_blank=self._settings.allow_blank_frames))]
        return None

    def failure(self) -> Failure:
        """For a deadline that passed in `wait`."""
        return self._camera.failure(max_age=self._settings.max_frame_age, not_before_ns=self._not_before_ns)


class PictureSubject:
    def __init__(self, question: Question) -> None:
        if question.not_before_ns or question.settle is not None or question.max_frame_age is not None:
            message = "not_before, settle and max_frame_age choose a camera frame. Leave them out with an image."
            raise Failure(Status.BAD_REQUEST, message)
        self._pictures = question.pictures
        if (count := len(self._pictures)) > _MAX_PICTURES:
            raise Failure(Status.BAD_REQUEST, f"The question has {count} images. Send at most {_MAX_PICTURES}.")

    async def wait(self) -> None:
        """They are here already."""

    def newest(self) -> Decode:
        return lambda: [(frame.header.frame_id or "image", frame) for frame in map(as_frame, self._pictures)]


Subject = CameraSubject | PictureSubject
