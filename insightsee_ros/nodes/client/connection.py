"""Calls to a node that may be absent, or may stop or restart at any moment. No call waits for ever."""

import math
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from typing import Any

import anyio
import rclpy
from rclpy.action import ActionClient
from rclpy.exceptions import InvalidServiceNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future
from rclpy.validate_full_topic_name import validate_full_topic_name

from insightsee_ros.core import Failure, InputError, Status, listed
from insightsee_ros.srv import Activity, Ask, Cancel, Describe, Locate, Recall, Snapshot

_PATIENCE_SECONDS, _CHECK_SECONDS, _SPIN_SECONDS, _CANCEL_SECONDS = 6.0, 1.0, 0.01, 2.0
_SERVICES = (Activity, Ask, Cancel, Describe, Locate, Recall, Snapshot)
_BURST, _FEEDBACK = QoSProfile(depth=1000), QoSProfile(depth=50)


class Connection(AbstractContextManager[Any]):
    """Use it from one event loop, which spins ROS while a call is waiting. So an idle connection does no work.

    A node that cannot be reached is an `inactive` Failure. Canceling a waiting call cancels its request in the node.
    """

    def __init__(self, node_name: str, *, actions: tuple[Any, ...] = ()) -> None:
        """The client of an action subscribes to its feedback, so name only the `actions` that will be used."""
        self.node_name, self.open_calls = f"/{node_name.strip().strip('/')}", 0
        try:
            validate_full_topic_name(f"{self.node_name}/ask", is_service=True)
        except InvalidServiceNameException:
            raise InputError(f"{node_name!r} cannot be a node's name. Give one such as /robot1/insightsee.") from None
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        own = {"context": self._context, "enable_rosout": False, "start_parameter_services": False}
        self._node = node = rclpy.create_node(f"insightsee_client_{os.getpid()}", **own)
        self._services = {kind: node.create_client(kind, self._name(kind), qos_profile=_BURST) for kind in _SERVICES}
        self._actions = {
            kind: ActionClient(node, kind, self._name(kind), feedback_sub_qos_profile=_FEEDBACK) for kind in actions
        }
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)

    def __exit__(self, *exception: object) -> None:
        self._executor.shutdown()
        for action in self._actions.values():
            action.destroy()
        self._node.destroy_node()
        self._context.try_shutdown()

    async def read(self, kind: Any, request: Any, *, seconds: float = _PATIENCE_SECONDS) -> Any:
        """Call a service that changes nothing. It is repeated, because a call can be lost while the node is found."""
        client, calls = self._services[kind], []
        try:
            for _ in range(attempts := 3):
                deadline = time.monotonic() + seconds / attempts
                if await self._until(client.service_is_ready, deadline):
                    calls.append(client.call_async(request))
                    if await self._until(lambda: any(call.done() for call in calls), deadline):
                        return next(call.result() for call in calls if call.done())
        finally:
            for call in calls:
                client.remove_pending_request(call)
        raise self._absent()

    async def call(self, kind: Any, request: Any) -> Any:
        """Call a service that takes a question, once. Its options must have a request_id."""
        client = self._services[kind]
        await self._reach(client.service_is_ready)
        reply = client.call_async(request)

        try:
            return await self._result(reply, request.options.request_id)
        finally:
            client.remove_pending_request(reply)

    async def run_goal(self, kind: Any, goal: Any, on_feedback: Callable[[Any], Awaitable[None]]) -> Any:
        """The goal's result. Its options must have a request_id."""
        client, feedback, reply = self._actions[kind], list[Any](), Future()
        await self._reach(client.server_is_ready)
        for _ in range(_FEEDBACK.depth * len(self._actions)):  # the feedback of other clients' goals has piled up
            self._executor.spin_once(timeout_sec=0)
        accepted = client.send_goal_async(goal, lambda message: feedback.append(message.feedback))

        def request_result(_: Future) -> None:  # the node accepts every goal
            accepted.result().get_result_async().add_done_callback(lambda got: reply.set_result(got.result().result))

        async def pass_on_feedback() -> None:
            while feedback:
                await on_feedback(feedback.pop(0))

        accepted.add_done_callback(request_result)
        return await self._result(reply, goal.options.request_id, accepted, pass_on_feedback)

    async def _result(
        self,
        reply: Future,
        request_id: str,
        accepted: Future | None = None,
        meanwhile: Callable[[], Awaitable[None]] | None = None,
    ) -> Any:
        self.open_calls += 1
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._stop_when_lost, request_id, tasks.cancel_scope)
                while not reply.done():
                    await self._spin()
                    if meanwhile:
                        await meanwhile()
                tasks.cancel_scope.cancel()
            if not reply.done():
                raise Failure(
                    Status.INACTIVE,
                    f"The node {self.node_name} stopped, restarted or went out of reach before it had answered. "
                    "Check that it is running, and ask again.",
                )
            return reply.result()
        finally:
            if not reply.done():
                with anyio.move_on_after(_CANCEL_SECONDS, shield=True):
                    await self._cancel(request_id, accepted)
            self.open_calls -= 1

    async def _cancel(self, request_id: str, accepted: Future | None) -> None:
        """ROS itself can cancel only a goal that has been accepted."""
        if accepted is not None and accepted.done():
            await self._until(accepted.result().cancel_goal_async().done)
        else:
            await self._until(self._services[Cancel].call_async(Cancel.Request(request_id=request_id)).done)

    async def _stop_when_lost(self, request_id: str, waiting: anyio.CancelScope) -> None:
        """ROS tells a client nothing when its server dies, so the node is asked whether it still has the request."""
        while True:
            with anyio.move_on_after(_PATIENCE_SECONDS) as patience:
                await anyio.sleep(_CHECK_SECONDS)
                while request_id not in await self._pending_ids():
                    await anyio.sleep(_CHECK_SECONDS)
            if patience.cancelled_caught:
                return waiting.cancel()

    async def _pending_ids(self) -> list[str]:
        try:
            return list((await self.read(Activity, Activity.Request(ids_only=True))).pending_ids)
        except Failure:
            return []

    async def _reach(self, is_ready: Callable[[], bool]) -> None:
        """A node that was killed still looks ready for a while, so it must also answer."""
        await self.read(Activity, Activity.Request(ids_only=True))
        if not await self._until(is_ready, time.monotonic() + _PATIENCE_SECONDS):
            raise self._absent()

    async def _until(self, condition: Callable[[], bool], deadline: float = math.inf) -> bool:
        while not (is_met := condition()) and time.monotonic() < deadline:
            await self._spin()
        return is_met

    async def _spin(self) -> None:
        await anyio.sleep(_SPIN_SECONDS)
        self._executor.spin_once(timeout_sec=0)

    def _name(self, kind: Any) -> str:
        return f"{self.node_name}/{kind.__name__.lower()}"

    def _absent(self) -> Failure:
        """The graph also lists the services that only a client has, so each node is asked for its own."""
        found = {
            f"{namespace.rstrip('/')}/{name}": types
            for name, namespace in self._node.get_node_names_and_namespaces()
            if "insightsee_ros/srv/Ask" in (types := self._service_types(name, namespace))
        }
        domain = os.environ.get("ROS_DOMAIN_ID") or "0"
        cure = f"Start it. If it is running, check --node, and that it has the same ROS_DOMAIN_ID (here {domain})."
        if self.node_name in found and "insightsee_ros/srv/Activity" not in found[self.node_name]:
            cure = "If its version is older than 0.3.0, upgrade it."
        elif others := sorted(found.keys() - {self.node_name}):
            cure = f"Start it, or set --node to one that is running: {listed(others[:8])}."
        return Failure(Status.INACTIVE, f"The node {self.node_name} does not answer. {cure}")

    def _service_types(self, name: str, namespace: str) -> list[str]:
        try:
            return [
                own for _, types in self._node.get_service_names_and_types_by_node(name, namespace) for own in types
            ]
        except RuntimeError:  # it has just left
            return []
