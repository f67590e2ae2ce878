"""The services and actions that take questions, and the topics of the results. They exist in every state."""

import logging
import os
import uuid
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from cachetools import TTLCache
from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import QoSProfile

from insightsee_ros import action, msg
from insightsee_ros.core import Decision, Failure, Status, Time, Turn, recalling
from insightsee_ros.core.activity import WatchState
from insightsee_ros.core.locating import LocateDecision
from insightsee_ros.engine.job import Job
from insightsee_ros.engine.request_job import RequestResult
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.memory.memory import Memory
from insightsee_ros.memory.recall import submit_recall
from insightsee_ros.nodes.common.conversion import (
    EXTRA_OPTIONS,
    WATCH_EXTRAS,
    decision_message,
    question_of,
    sighting_message,
    to_message,
    watch_of,
)
from insightsee_ros.nodes.common.waiting import result_of
from insightsee_ros.srv import Ask, Cancel, Locate, Recall
from insightsee_ros.watches.watcher import Watcher

logger = logging.getLogger(__name__)

_BURST = QoSProfile(depth=1000)  # with the default depth of 10, a burst of calls is silently dropped
_MAX_WATCH_GOALS = 64
_SECONDS_TO_ARRIVE = 5  # for a request that its own cancellation has overtaken


@dataclass(eq=False)
class PendingCall:
    """A service call or a goal that has not had its result yet."""

    request_id: str
    job: Job
    goal_id: bytes | None


class RosInterfaces:
    def __init__(self, node: Node, *, refusal: Failure) -> None:
        self.pending: list[PendingCall] = []
        self.engine: EngineRuntime | None = None
        self.memory: Memory | None = None
        self.refusal = refusal
        """The Failure that every request gets while `engine` is None."""
        self._node, self._group = node, ReentrantCallbackGroup()
        self._canceled_early: TTLCache[str, bool] = TTLCache(1000, _SECONDS_TO_ARRIVE)
        self._last_warning = ""
        self._decisions = node.create_publisher(msg.Decision, "~/decisions", QoSProfile(depth=100))
        self._debate = node.create_publisher(msg.DebateTurn, "~/debate", QoSProfile(depth=100))
        for kind, name in ((Ask, "~/ask"), (Locate, "~/locate"), (Recall, "~/recall")):
            node.create_service(kind, name, self._respond, callback_group=self._group, qos_profile=_BURST)
        node.create_service(Cancel, "~/cancel", self._cancel_calls, qos_profile=_BURST)
        self._servers = [
            self._serve(action.Deliberate, "~/deliberate", self._deliberate),
            self._serve(action.Watch, "~/watch", self._watch),
        ]

    def close(self, reason: Failure) -> None:
        self.engine, self.refusal = None, reason

    def publish_result(self, result: RequestResult) -> None:
        self._publish(result.decision)

    def publish_turn(self, turn: Turn) -> Any:
        self._debate.publish(message := to_message(turn))
        return message

    def watch_goals(self) -> list[WatchState]:
        return [call.job.state() for call in self.pending if isinstance(call.job, Watcher)]

    def _serve(self, kind: Any, name: str, execute: Callable[[Any], Any]) -> Any:
        return ActionServer(
            self._node,
            kind,
            name,
            execute,
            callback_group=self._group,
            cancel_callback=self._cancel_goal,
            goal_service_qos_profile=_BURST,
            result_service_qos_profile=_BURST,
            cancel_service_qos_profile=_BURST,
            feedback_pub_qos_profile=QoSProfile(depth=100),
            result_timeout=result_seconds(),
        )

    async def _respond(self, request: Any, response: Any) -> Any:
        decision = await self._wait_for_decision(self._submit(request, self.publish_turn), request)
        response.decision = decision_message(decision)
        if isinstance(decision, LocateDecision):
            response.objects = to_message(decision.objects)
        if isinstance(decision, recalling.RecallDecision):
            response.sightings = list(map(sighting_message, decision.sightings))
        return response

    async def _deliberate(self, goal: Any) -> Any:
        def on_turn(turn: Turn) -> None:
            goal.publish_feedback(action.Deliberate.Feedback(turn=self.publish_turn(turn)))

        return action.Deliberate.Result(decision=await self._run_goal(goal, self._submit(goal.request, on_turn)))

    async def _watch(self, goal: Any) -> Any:
        def on_look(look: Decision) -> None:
            goal.publish_feedback(action.Watch.Feedback(decision=decision_message(look)))

        watcher = None
        if self.engine:
            watcher = Watcher(self.engine, watch_of(goal.request), on_turn=self.publish_turn, on_look=on_look)
            if refusal := _unknown_extra(goal.request) or self._too_many_watches():
                watcher.fail(refusal)
            else:
                self.engine.start(watcher)
        return action.Watch.Result(decision=await self._run_goal(goal, watcher))

    def _too_many_watches(self) -> Failure | None:
        if sum(isinstance(call.job, Watcher) for call in self.pending) < _MAX_WATCH_GOALS:
            return None
        return Failure(
            Status.BUSY, f"{_MAX_WATCH_GOALS} watch goals are open. Cancel some, or give them a max_duration."
        )

    def _submit(self, request: Any, on_turn: Callable[[Turn], Any]) -> Job | None:
        if not self.engine:
            return None
        question, refusal = question_of(request), _unknown_extra(request)
        if isinstance(question, recalling.Recall):
            return submit_recall(self.engine, self.memory, question, refusal=refusal)
        return self.engine.submit(question, on_turn=on_turn, refusal=refusal)

    async def _run_goal(self, goal: Any, job: Job | None) -> Any:
        if job and goal.is_cancel_requested:
            job.cancel()
        decision = await self._wait_for_decision(job, goal.request, bytes(goal.goal_id.uuid))
        if decision.status is Status.CANCELED and goal.is_cancel_requested:  # ROS allows it only then
            goal.canceled()
        elif decision.as_expected:
            goal.succeed()
        else:
            goal.abort()
        return decision_message(decision)

    def _cancel_goal(self, goal: Any) -> Any:
        for call in self.pending:
            if call.goal_id == bytes(goal.goal_id.uuid):
                call.job.cancel()
        return CancelResponse.ACCEPT

    def _cancel_calls(self, request: Any, response: Any) -> Any:
        if request.request_id:
            jobs = [call.job for call in self.pending if call.request_id == request.request_id]
            for job in jobs:
                job.cancel()
            if not jobs:
                self._canceled_early[request.request_id] = True
            response.found = bool(jobs)
        return response

    async def _wait_for_decision(self, job: Job | None, request: Any, goal_id: bytes | None = None) -> Decision:
        if job is None:
            return self._refuse_while_inactive(request)
        self.pending.append(call := PendingCall(request.options.request_id, job, goal_id))
        if self._canceled_early.pop(call.request_id, False):
            job.cancel()
        decision = await result_of(job.decision, self._node)
        self.pending.remove(call)
        return decision

    def _refuse_while_inactive(self, request: Any) -> Decision:
        """Make and publish the Decision here, because an inactive node has no engine to do that."""
        decision = replace(
            question_of(request).blank_decision(request.options.request_id or uuid.uuid4().hex),
            status=self.refusal.status,
            message=str(self.refusal),
            decided_at=Time.from_ns(self._node.get_clock().now().nanoseconds),
        )
        self._publish(decision)
        return decision

    def _publish(self, decision: Decision) -> None:
        self._decisions.publish(decision_message(decision))
        if decision.status in (Status.ANSWERED, Status.UNSURE):
            self._last_warning = ""
        elif decision.status is not Status.CANCELED:
            letters = "".join(filter(str.isalpha, decision.message))  # numbers, such as a frame's age, vary
            if letters != self._last_warning:  # a watch repeats the same failure every period, so log it once
                logger.warning("Request %s: %s. %s", decision.request_id, decision.status, decision.message)
            self._last_warning = letters


def result_seconds() -> int:
    """How long a finished goal's result can be fetched.

    Humble and Iron count this time from the goal's start, not from its end, so there it must cover the goal too.
    """
    return 3600 if os.environ.get("ROS_DISTRO") in ("humble", "iron") else 60


def _unknown_extra(request: Any) -> Failure | None:
    """An option is never ignored, so an entry of `extras` that this version cannot follow refuses the request."""
    own = WATCH_EXTRAS if isinstance(request, action.Watch.Goal) else ()
    places = {
        "options.extras": (request.options.extras, EXTRA_OPTIONS),
        "the goal's own extras": (getattr(request, "extras", ()), own),
    }
    for extras, known in places.values():
        keys = [extra.key for extra in extras]
        for key in keys:
            if key not in known:
                cures = (f"Put it in {place}." for place, (_, others) in places.items() if key in others)
                cure = next(cures, "Leave it out.")
                return Failure(Status.BAD_REQUEST, f"extras has {key!r}, which this version does not know here. {cure}")
            if keys.count(key) > 1:
                return Failure(Status.BAD_REQUEST, f"extras has {key!r} twice. Remove one.")
    return None
