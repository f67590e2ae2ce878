"""What a request is about: a camera's newest frame, or a picture that came with it."""

from collections.abc import Callable
from functools import partial

from insightsee_ros.cameras.pictures import read_picture
from insightsee_ros.cameras.source import FrameSource
from insightsee_ros.core.frame import SECOND, Frame
from insightsee_ros.core.question import Question
from insightsee_ros.core.settings import Settings
from insightsee_ros.core.status import Failure, Status

_MAX_SETTLE = 86_400


class CameraSubject:
    name = "default"

    def __init__(self, camera: FrameSource, question: Question, settings: Settings, *, asked_ns: int) -> None:
        self._camera, self._settings = camera, settings
        self._not_before_ns = question.not_before_ns
        if (settle := question.settle) is not None:
            if not 0 <= settle <= _MAX_SETTLE:
                raise Failure(Status.BAD_REQUEST, f"settle is {settle}, but must be from 0 to {_MAX_SETTLE} seconds.")
            self._not_before_ns = max(self._not_before_ns, asked_ns + round(settle * SECOND))

    async def wait(self) -> Callable[[], Frame]:
        """What decodes the frame, once there is a usable one."""
        max_age, patience = self._settings.max_frame_age, self._settings.frame_wait
        capture = await self._camera.wait(max_age=max_age, not_before_ns=self._not_before_ns, patience=patience)
        return partial(capture.decode, allow_blank=self._settings.allow_blank_frames)

    def failure(self) -> Failure:
        """For a deadline that passed in `wait`."""
        return self._camera.failure(max_age=self._settings.max_frame_age, not_before_ns=self._not_before_ns)


class PictureSubject:
    name = "image"

    def __init__(self, question: Question) -> None:
        if question.not_before_ns or question.settle is not None or question.max_frame_age is not None:
            message = "not_before, settle and max_frame_age choose a camera frame. Leave them out with an image."
            raise Failure(Status.BAD_REQUEST, message)
        self._picture = question.image

    async def wait(self) -> Callable[[], Frame]:
        picture = self._picture
        assert picture is not None
        return (lambda: picture) if isinstance(picture, Frame) else partial(read_picture, picture)


Subject = CameraSubject | PictureSubject
