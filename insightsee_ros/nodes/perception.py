"""The perception node: an Engine behind a service, an action and two topics."""

import logging
from concurrent import futures
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.task import Future

from insightsee_ros import msg
from insightsee_ros.action import Deliberate
from insightsee_ros.core.decision import Decision, Role, Turn
from insightsee_ros.core.status import Status
from insightsee_ros.engine.engine import Engine
from insightsee_ros.engine.request import Request
from insightsee_ros.nodes.camera import Camera
from insightsee_ros.nodes.conversion import question_of, to_message, unsupported_option
from insightsee_ros.nodes.logs import RosLogHandler
from insightsee_ros.nodes.parameters import read_settings
from insightsee_ros.srv import Ask

logger = logging.getLogger(__name__)

_BURST = QoSProfile(depth=1000)  # the default of 10 drops a burst of calls unseen
_RESULT_SECONDS = 60  # how long a finished goal's result can be fetched; distributions differ


class PerceptionNode(Node):
    """Spin it with a SingleThreadedExecutor. Raises SettingsError for a bad parameter."""

    def __init__(self, **options: Any) -> None:
        super().__init__("insightsee", automatically_declare_parameters_from_overrides=True, **options)
        settings = read_settings(self)
        self._camera = Camera(self, settings)
        self.engine = Engine(settings, camera=self._camera.source)
        self._log_handler = RosLogHandler(self.get_logger())
        logging.getLogger("insightsee_ros").addHandler(self._log_handler)
        logging.getLogger("insightsee_ros").setLevel(logging.INFO)

        self.unanswered = 0
        self._goals: dict[bytes, Request] = {}
        self._decisions = self.create_publisher(msg.Decision, "~/decisions", QoSProfile(depth=100))
        self._debate = self.create_publisher(msg.DebateTurn, "~/debate", QoSProfile(depth=100))
        group = ReentrantCallbackGroup()
        self.create_service(Ask, "~/ask", self._ask, callback_group=group, qos_profile=_BURST)
        self._deliberation = ActionServer(
            self,
            Deliberate,
            "~/deliberate",
            self._deliberate,
            callback_group=group,
            cancel_callback=self._cancel,
            goal_service_qos_profile=_BURST,
            result_service_qos_profile=_BURST,
            cancel_service_qos_profile=_BURST,
            feedback_pub_qos_profile=QoSProfile(depth=100),
            result_timeout=_RESULT_SECONDS,
        )
        self.engine.load().add_done_callback(self._report_loading)

    def stop(self) -> None:
        """End open requests and the embedded server. Spin on while `unanswered`, so that callers hear of it."""
        self.engine.close()
        logging.getLogger("insightsee_ros").removeHandler(self._log_handler)

    async def _ask(self, request: Any, response: Any) -> Any:
        response.decision = self._publish(await self._decided(self._submit(request)))
        return response

    async def _deliberate(self, goal: Any) -> Any:
        key = bytes(goal.goal_id.uuid)
        self._goals[key] = request = self._submit(goal.request, goal)
        if goal.is_cancel_requested:
            request.cancel()
        decision = await self._decided(request)
        del self._goals[key]
        if decision.status is Status.CANCELED:
            goal.canceled()
        elif decision.as_expected:
            goal.succeed()
        else:
            goal.abort()
        return Deliberate.Result(decision=self._publish(decision))

    def _cancel(self, goal: Any) -> Any:
        if request := self._goals.get(bytes(goal.goal_id.uuid)):
            request.cancel()
        return CancelResponse.ACCEPT

    def _submit(self, request: Any, goal: Any = None) -> Request:
        def on_turn(turn: Turn) -> None:
            message = to_message(turn)
            self._debate.publish(message)
            if goal:
                goal.publish_feedback(Deliberate.Feedback(turn=message))

        return self.engine.submit(question_of(request), on_turn=on_turn, refusal=unsupported_option(request))

    async def _decided(self, request: Request) -> Decision:
        decided, executor = Future(), self.executor

        def hand_over(finished: futures.Future[Decision]) -> None:
            decided.set_result(finished.result())
            executor.wake()  # it does not notice a future that another thread completes

        self.unanswered += 1
        request.decision.add_done_callback(hand_over)
        decision: Decision = await decided
        self.unanswered -= 1
        return decision

    def _publish(self, decision: Decision) -> Any:
        if decision.status not in (Status.ANSWERED, Status.UNSURE, Status.CANCELED):
            logger.warning("Request %s: %s. %s", decision.request_id, decision.status, decision.message)
        message = to_message(decision)
        self._decisions.publish(message)
        return message

    def _report_loading(self, loading: futures.Future[dict[Role, str]]) -> None:
        if loading.cancelled():
            return
        if error := loading.exception():
            logger.error("%s Each request will try again.", error)
        else:
            models = " + ".join(dict.fromkeys(loading.result().values()))
            logger.info("Ready: %s, looking at %s.", models, self._camera.source.topic)
