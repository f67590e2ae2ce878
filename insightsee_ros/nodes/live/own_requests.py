"""The requests that were made from the page. Only these can be canceled there, and never the robot's own."""

import threading
import uuid
from concurrent.futures import Future
from typing import Any, Literal

from anyio.from_thread import BlockingPortal
from pydantic import BaseModel, Field

from insightsee_ros.core import Decision, Failure, Question, Status
from insightsee_ros.core.locating import Search
from insightsee_ros.core.recalling import Recall
from insightsee_ros.nodes.client.client import NodeClient

_KEPT = 16


class Asked(BaseModel):
    """The page's form."""

    mode: Literal["ask", "locate", "recall"]
    text: str
    choices: str = ""
    camera: str = ""
    minutes: float = Field(default=0, allow_inf_nan=False)

    def question(self, request_id: str) -> Question:
        options: dict[str, Any] = {"request_id": request_id, "cameras": [self.camera] * bool(self.camera)}
        if self.mode == "locate":
            return Search.of(comma_separated(self.text), **options)
        if self.mode == "recall":
            return Recall(self.text, since=60 * self.minutes, **options)
        return Question(self.text, comma_separated(self.choices), **options)


def comma_separated(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


class OwnRequests:
    def __init__(self, node: NodeClient, portal: BlockingPortal) -> None:
        self._node, self._portal = node, portal
        self._requests: dict[str, Future[Decision]] = {}
        self._lock = threading.Lock()

    def start(self, asked: Asked) -> Decision:
        """Returns a blank Decision at once, so that no connection of the browser waits for a debate."""
        request_id = f"page-{uuid.uuid4().hex[:8]}"
        question = asked.question(request_id)
        with self._lock:
            if len(self._requests) >= _KEPT:
                if not (ended := [key for key, future in self._requests.items() if future.done()]):
                    raise Failure(Status.BUSY, f"{_KEPT} requests from this page are open. Cancel one, or wait.")
                del self._requests[ended[0]]
            self._requests[request_id] = self._portal.start_task_soon(self._node.ask, question)
        return question.blank_decision(request_id)

    def open(self) -> list[str]:
        with self._lock:
            return [key for key, future in self._requests.items() if not future.done()]

    def result(self, request_id: str) -> Decision | None:
        """None while it is open, and if it was canceled or is unknown."""
        future = self._requests.get(request_id)
        return future.result() if future and future.done() and not future.cancelled() else None

    def cancel(self, request_id: str) -> None:
        if future := self._requests.get(request_id):
            future.cancel()
