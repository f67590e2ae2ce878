"""What a client can ask of a running node, in the plain classes of `core`."""

import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus

from insightsee_ros import action, srv
from insightsee_ros.core import Decision, Failure, Question, Status, Turn, printable
from insightsee_ros.core.activity import Activity, Description, Health, Snapshot
from insightsee_ros.core.locating import Search
from insightsee_ros.core.recalling import Recall
from insightsee_ros.nodes.client.connection import Connection
from insightsee_ros.nodes.common.conversion import decision_of, from_message, request_of

_LEVELS = {DiagnosticStatus.OK: "ok", DiagnosticStatus.WARN: "warning"}
_SECONDS_FOR_A_PICTURE = 15.0


class NodeClient(Connection):
    """A question always gets a Decision, also if the node does not answer. The other methods then raise a Failure."""

    async def describe(self) -> Description:
        response = await self.read(srv.Describe, srv.Describe.Request())
        if response.message:
            raise Failure(Status.INACTIVE, response.message)
        questions, cameras = from_message(response.questions), tuple(response.cameras)
        return Description(questions=questions, cameras=cameras, has_memory=response.has_memory)

    async def activity(self, *, after: int) -> Activity:
        response = await self.read(srv.Activity, srv.Activity.Request(after=after))
        health = tuple(
            Health(part=own.name.partition(": ")[2], level=_LEVELS.get(own.level, "error"), message=own.message)
            for own in response.health
        )
        lists = {name: from_message(getattr(response, name)) for name in ("open_requests", "ended_requests", "watches")}
        return Activity(**lists, cursor=response.cursor, health=health)

    async def snapshot(self, *, camera: str = "", request_id: str = "", max_side: int) -> Snapshot:
        _check_texts(camera, request_id)
        request = srv.Snapshot.Request(camera=camera, request_id=request_id, max_side=max_side)
        response = await self.read(srv.Snapshot, request, seconds=_SECONDS_FOR_A_PICTURE)
        return Snapshot(from_message(response.pictures), response.message)

    async def ask(self, question: Question) -> Decision:
        """Ask, locate or recall, according to the question's class."""
        kind = srv.Locate if isinstance(question, Search) else srv.Recall if isinstance(question, Recall) else srv.Ask
        return await _decided(question, lambda request: self.call(kind, request))

    async def deliberate(self, question: Question, on_turn: Callable[[Turn], Awaitable[None]]) -> Decision:
        """`on_turn` gets every turn once, in order. The connection needs the action Deliberate."""
        told = 0

        async def tell(turn: Turn) -> None:
            nonlocal told
            if turn.index == told:
                told += 1
                await on_turn(turn)

        def send(request: Any) -> Awaitable[Any]:
            goal = _goal(action.Deliberate, request)
            return self.run_goal(action.Deliberate, goal, lambda feedback: tell(from_message(feedback.turn)))

        decision = await _decided(question, send)
        for turn in decision.turns:  # the result can arrive before the last feedback
            await tell(turn)
        return decision

    async def wait_until(
        self, question: Question, *, until: str, max_duration: float, on_look: Callable[[Decision], Awaitable[None]]
    ) -> Decision:
        """The connection needs the action Watch."""

        def send(request: Any) -> Awaitable[Any]:
            _check_texts(until)
            goal = _goal(action.Watch, request, until=until, max_duration=float(max_duration))
            return self.run_goal(action.Watch, goal, lambda feedback: on_look(decision_of(feedback)))

        return await _decided(question, send)


async def _decided(question: Question, send: Callable[[Any], Awaitable[Any]]) -> Decision:
    request_id = question.request_id or uuid.uuid4().hex
    try:
        _check_texts(question.text, *question.choices, *question.cameras)
        return decision_of(await send(request_of(replace(question, request_id=request_id))))
    except Failure as failure:
        blank = replace(question, text=printable(question.text)).blank_decision(request_id)
        return replace(blank, status=failure.status, message=str(failure))


def _goal(kind: Any, request: Any, **more: Any) -> Any:
    return kind.Goal(question=request.question, choices=request.choices, options=request.options, **more)


def _check_texts(*texts: str) -> None:
    """ROS would cut a text at a NUL, and so ask another question."""
    for text in texts:
        if printable(text) != text.replace("\r", ""):
            raise Failure(Status.BAD_REQUEST, f"{text[:100]!a} has a control character or broken Unicode. Remove that.")
