"""`~/describe` and `~/activity`, through which a client sees what the node can do and what it is doing."""

import itertools
import time
from collections import deque
from dataclasses import replace
from typing import Any

from rclpy.node import Node

from insightsee_ros.core.activity import RequestState
from insightsee_ros.engine.known_questions import known_questions
from insightsee_ros.engine.request_job import RequestResult
from insightsee_ros.nodes.common.conversion import to_message
from insightsee_ros.nodes.perception.diagnostics import Diagnostics
from insightsee_ros.nodes.perception.interfaces import RosInterfaces
from insightsee_ros.nodes.perception.watches import DeclaredWatches
from insightsee_ros.srv import Activity, Describe

_KEPT_REQUESTS, _KEPT_LOOKS = 20, 10


class ActivityServices:
    """Nothing is converted or sent until a client asks."""

    def __init__(self, node: Node, interfaces: RosInterfaces, watches: DeclaredWatches, health: Diagnostics) -> None:
        self._interfaces, self._watches, self._diagnostics = interfaces, watches, health
        self._cursors = itertools.count(time.time_ns() // 1000)  # a cursor from before a restart is then lower
        self._requests: deque[tuple[int, RequestState]] = deque(maxlen=_KEPT_REQUESTS)
        self._looks: deque[tuple[int, RequestState]] = deque(maxlen=_KEPT_LOOKS)
        self._described: object = None
        self._questions: list[Any] = []
        node.create_service(Describe, "~/describe", self._describe)
        node.create_service(Activity, "~/activity", self._activity)

    def observe(self, result: RequestResult) -> None:
        """Looks are kept apart, so that a busy watch does not push out the robot's own questions."""
        ended = RequestState(
            number=result.number, name=result.name, is_look=result.background, decision=result.decision
        )
        (self._looks if result.background else self._requests).append((next(self._cursors), ended))

    def open_requests(self) -> list[RequestState]:
        return self._interfaces.engine.open_requests() if self._interfaces.engine else []

    def ended_requests(self) -> dict[int, RequestState]:
        """By their cursors, oldest first."""
        return dict(sorted([*self._requests, *self._looks], key=lambda pair: pair[0]))

    def _describe(self, request: Any, response: Any) -> Any:
        if not (components := self._diagnostics.components):
            response.message = str(self._interfaces.refusal)
            return response
        engine = components.engine
        if self._described is not engine.settings:  # many questions take long to resolve, and a page asks often
            self._questions = list(map(to_message, known_questions(engine.pipeline.resolver, engine.settings)))
            self._described = engine.settings
        response.questions = self._questions
        response.cameras, response.has_memory = list(components.cameras), components.memory is not None
        return response

    def _activity(self, request: Any, response: Any) -> Any:
        response.pending_ids = [call.request_id for call in self._interfaces.pending]
        if request.ids_only:
            return response
        # In this order, a request that ends meanwhile is in both lists rather than in neither.
        response.open_requests = list(map(to_message, self.open_requests()))
        ended = self.ended_requests()
        response.cursor = max(ended, default=0)
        after = request.after if request.after <= response.cursor else 0  # the clock may have been set back
        response.ended_requests = [to_message(state) for cursor, state in ended.items() if cursor > after]
        watches = [*self._watches.states(), *self._interfaces.watch_goals()]
        response.watches = [to_message(replace(own, decision=replace(own.decision, turns=()))) for own in watches]
        response.health = self._diagnostics.latest
        return response
