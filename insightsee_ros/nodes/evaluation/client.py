"""Asks a running perception node about a dataset's pictures: it publishes each picture, and calls the service."""

import asyncio
import logging
import time
import uuid
from dataclasses import replace
from typing import Any

from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python
from sensor_msgs.msg import CompressedImage

from insightsee_ros.answerers.base import TaughtAnswerer
from insightsee_ros.answerers.catalog import answerer_type
from insightsee_ros.cameras.blank import blank_colour
from insightsee_ros.cameras.decoding.picture_files import as_png
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.core import Decision, Failure, Frame, Header, Incomplete, Question, Roi, Status, Time
from insightsee_ros.nodes.common.camera import image_topic
from insightsee_ros.nodes.common.conversion import from_message, image_of, question_of, request_of, to_message
from insightsee_ros.settings.cameras import CameraOptions
from insightsee_ros.settings.settings import Settings
from insightsee_ros.srv import Ask, Locate

logger = logging.getLogger(__name__)

_POLL_SECONDS, _RESEND_SECONDS, _SECONDS_TO_APPEAR, _GRACE_SECONDS = 0.005, 1.0, 30.0, 10.0
_DECLARING = ("question_names", "questions", "camera_names", "cameras")
_ANY_AGE = 86_400.0  # seconds: the stamp identifies the frame, so the frame may get old while the model loads


class PerceptionClient:
    """Asks about one picture at a time. Another thread must spin the node."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.settings, self._node, self._timeout = settings, node, settings.timeout
        self._compressed = settings.transport == "compressed"
        self._camera = node.create_publisher(*image_topic(node.resolve_topic_name("image"), settings.transport), 1)
        self._client = node.create_client(Ask, "insightsee/ask")
        self._locate_client = node.create_client(Locate, "insightsee/locate")
        self._service = node.resolve_service_name("insightsee/ask")
        self._one_at_a_time = asyncio.Lock()
        self._changes_pictures = False

    async def adopt_settings(self, *, with_strategy: bool) -> None:
        """Take the node's camera settings, detector, threshold and named questions where ours are not given.

        Call this before `ask`. With `with_strategy`, the node's strategy replaces ours.
        """
        if not (values := await self._parameters("strategy", "detector", "rotation", "content", "min_confidence")):
            logger.warning("The node's rotation and content cannot be read. Check that they are 0 and auto.")
        if with_strategy:
            self.settings = self.settings.changed({"strategy": values.get("strategy") or self.settings.strategy})
        camera = CameraOptions(rotation=values.get("rotation") or 0, content=values.get("content") or "auto")
        theirs = camera.model_dump(exclude_defaults=True)
        self._changes_pictures = bool(theirs)
        if detector := values.get("detector"):
            theirs["detector"] = detector
        if (least := values.get("min_confidence")) is not None:
            theirs["min_confidence"] = least
        if not self.settings.questions:
            theirs |= await self._named_questions()
        self.settings = self.settings.changed(theirs | self.settings.given())

    async def ask(self, question: Question) -> Decision:
        async with self._one_at_a_time:
            await self._connect()
            header = Header(Time.from_ns(time.time_ns()), f"evaluation_{uuid.uuid4().hex[:8]}")
            try:
                frames = [as_frame(picture) for picture in question.pictures]
            except Failure as failure:
                return Decision(request_id="", question=question.text, status=failure.status, message=str(failure))
            named = self.settings.questions.get("".join(self.settings.names_for(question)[:1]))
            on_doubt = (named and named.on_doubt) or self.settings.given().get("on_doubt")
            rois = (Roi(),) * len(frames) if question.is_prepared else question.rois  # this is how a message says so
            request = request_of(replace(question, timeout=self._timeout, on_doubt=on_doubt, rois=rois))
            # A named question may have another camera, and what was taught would take our topic for its own camera.
            needs_its_camera = named or issubclass(answerer_type(question.strategy or ""), TaughtAnswerer)
            # Attach what would not pass through the camera topic unchanged: the pictures are already prepared.
            is_plain = len(frames) == 1 and not frames[0].rendering and not blank_colour(frames[0])
            if needs_its_camera or not is_plain or self._changes_pictures:
                request.options.images = [_png(frame) for frame in frames]
                return await self._call(request, None)
            request.options.not_before, request.options.max_frame_age = to_message(header.stamp), _ANY_AGE
            shown = replace(frames[0], header=header)
            decision = await self._call(request, _png(shown) if self._compressed else image_of(shown))
        if decision.views and decision.header != header:
            raise Incomplete(
                f"The node judged a frame of {decision.header.frame_id!r}, not ours: a camera publishes on "
                f"{self._camera.topic_name} too. Stop it, or remap `image` for both nodes."
            )
        return decision

    async def _named_questions(self) -> dict[str, Any]:
        """The perception node's parameters that declare its named questions and their cameras, if it has any."""
        listed = await self._call_node(ListParameters, "list_parameters")
        names = [name for name in (listed.result.names if listed else ()) if name.split(".")[0] in _DECLARING]
        return await self._parameters(*names) if "question_names" in names else {}

    async def _parameters(self, *names: str) -> dict[str, Any]:
        """The perception node's parameters by name. The result is empty if they cannot be read."""
        response = await self._call_node(GetParameters, "get_parameters", names=list(names))
        return dict(zip(names, map(parameter_value_to_python, response.values), strict=False)) if response else {}

    async def _call_node(self, kind: Any, service: str, **fields: Any) -> Any:
        """The response of one of the perception node's own services, or None if it gives none."""
        await self._connect()
        client = self._node.create_client(kind, f"{self._service.rpartition('/')[0]}/{service}")
        if await _wait_until(client.service_is_ready, _GRACE_SECONDS):
            call = client.call_async(kind.Request(**fields))
            if await _wait_until(call.done, _GRACE_SECONDS):
                return call.result()
        return None

    async def _connect(self) -> None:
        if not await _wait_until(self._client.service_is_ready, _SECONDS_TO_APPEAR):
            raise Incomplete(f"Nothing serves {self._service}. Start perception_node, or remap insightsee/ask.")
        if not await _wait_until(self._camera.get_subscription_count, _GRACE_SECONDS):
            raise Incomplete(
                f"Nothing subscribes to {self._camera.topic_name}. Give both nodes the same image and transport."
            )

    async def _call(self, request: Any, image: Any) -> Decision:
        client = self._locate_client if isinstance(request, Locate.Request) else self._client
        service = self._node.resolve_service_name(client.srv_name)
        if not await _wait_until(client.service_is_ready, _GRACE_SECONDS):
            raise Incomplete(f"Nothing serves {service}. Remap it as you did insightsee/ask.")
        call, deadline = client.call_async(request), time.monotonic() + self._timeout + _GRACE_SECONDS
        while time.monotonic() < deadline and (client.service_is_ready() or call.done()):
            if image:
                self._camera.publish(image)  # repeatedly, because DDS can drop a large frame
            if await _wait_until(call.done, _RESEND_SECONDS):
                return _fail_if_degraded(from_message(call.result().decision))
        call.cancel()
        message = f"{service} sent no reply. Check that perception_node is running."
        return Decision(request_id="", question=question_of(request).text, status=Status.INACTIVE, message=message)


def _fail_if_degraded(decision: Decision) -> Decision:
    """Fail a cut-short or fallback answer, so that load and outages do not affect scores. A resumed run asks again."""
    if not (decision.cut_short or decision.fallback):
        return decision
    status, message = Status.TIMED_OUT, "The deadline cut the answer short. Raise timeout."
    if decision.fallback:
        status, message = Status.MODEL_ERROR, "The node's main model failed, and its fallback is not under test."
    return Decision(request_id=decision.request_id, question=decision.question, status=status, message=message)


async def _wait_until(condition: Any, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_POLL_SECONDS)
    return True


def _png(frame: Frame) -> Any:
    """PNG is lossless, so the model gets the same bytes that `insightsee eval` would send."""
    image = CompressedImage(header=to_message(frame.header), format="png")
    image.data.frombytes(as_png(frame))
    return image
