"""Runs the watches that the parameters declare, and publishes each one on its own latched topic."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from insightsee_ros import msg
from insightsee_ros.core import Decision, Status
from insightsee_ros.core.activity import WatchState
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.nodes.common.conversion import decision_message
from insightsee_ros.nodes.perception.interfaces import RosInterfaces
from insightsee_ros.settings.settings import Settings
from insightsee_ros.watches.watcher import Watcher

_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_SECONDS_TO_BE_READ = 1.0  # the topic keeps one message, so an immediate `inactive` could overwrite the last answer


class DeclaredWatches:
    def __init__(self, node: Node, settings: Settings, interfaces: RosInterfaces) -> None:
        self._interfaces = interfaces
        self._watches = settings.declared_watches()
        self._topics = {
            name: node.create_publisher(msg.Decision, f"~/watches/{name}", _LATCHED) for name in self._watches
        }
        self._ending: dict[str, Decision] = {}
        self._published: dict[str, Decision] = {}

    def states(self) -> list[WatchState]:
        return [watch.state(name, self._published.get(name), is_declared=True) for name, watch in self._watches.items()]

    def start(self, engine: EngineRuntime) -> None:
        for name, watch in self._watches.items():
            publish = partial(self._publish, name)
            watcher = Watcher(engine, watch, name=name, on_turn=self._interfaces.publish_turn, on_confirmed=publish)
            watcher.decision.add_done_callback(partial(self._on_end, name, engine.loop.call_later))
            engine.start(watcher)

    def stop(self) -> None:
        """Call this after the engine has ended the watches. It publishes each `inactive` that is still delayed."""
        for name in list(self._ending):
            self._publish_inactive(name)

    def flush(self) -> None:
        for topic in self._topics.values():
            topic.wait_for_all_acked(Duration(seconds=0.2))

    def _on_end(self, name: str, call_later: Callable[..., Any], ended: Future[Decision]) -> None:
        last = ended.result()
        if last.status is not Status.ANSWERED:
            self._publish(name, last)
        if last.status is not Status.INACTIVE:
            self._ending[name] = last
            call_later(_SECONDS_TO_BE_READ, self._publish_inactive, name)

    def _publish_inactive(self, name: str) -> None:
        if last := self._ending.pop(name, None):
            why = f"its answer was {last.answer!r} (until)." if last.answer else last.message
            message = f"The watch has ended: {why} It starts again when the node is next activated."
            inactive = Decision(request_id=last.request_id, question=last.question, status=Status.INACTIVE)
            self._publish(name, replace(inactive, message=message, decided_at=last.decided_at))

    def _publish(self, name: str, decision: Decision) -> None:
        self._published[name] = decision
        self._topics[name].publish(decision_message(decision))
