"""The five tools. Their docstrings are what the planner's model reads, and it has read nothing else."""

import itertools
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import BeforeValidator, Field

from insightsee_ros.core import Decision, Encoded, Failure, Question, Status, Turn
from insightsee_ros.core.locating import Search
from insightsee_ros.core.recalling import DEFAULT_MAX_RESULTS, Recall, RecallDecision
from insightsee_ros.nodes.client.client import NodeClient
from insightsee_ros.nodes.mcp.results import in_words, timed_out, tool_result

STATUSES = """\
Check `status` in the result first.
- answered: the only status with an `answer`.
- unsure: the robot looked, but cannot tell. That is not "no" or "none", and `best_guess` must not be acted on. \
`message` says why, and what may help, such as a better view.
Every other status is a tool error, which says nothing about the scene:
- no_frame, stale_frame, bad_frame: the camera sends nothing, only old pictures, or unusable ones.
- bad_request: correct the arguments as `message` says. The same call would fail again.
- busy, over_budget: the robot has too many requests, or has reached its hourly cap. Ask later.
- timed_out, canceled: the request was ended before it had a result.
- model_error, inactive: the robot's model or its perception node is not working. Tell a person if that lasts."""

_MAX_SIDE = 1024
_Question = Annotated[str, Field(description="A `name` from list_questions, or else one question in plain English.")]
_Choices = Annotated[
    Sequence[str] | None,
    Field(description="2 to 26 answers to choose from. Leave it out for a name, a yes/no question or a count."),
]
_Camera = Annotated[str, Field(description="One of the `cameras` of list_questions. Leave it out for the usual one.")]
_Until = Annotated[
    str,
    Field(pattern=r"\S", description='The awaited answer: "yes", "no", a choice, a number, or a range such as ">=3".'),
    BeforeValidator(lambda given: json.dumps(given) if isinstance(given, int | float) else given),
]
_Settle = Annotated[
    float | None,
    Field(ge=0, description="If the robot has just moved: use only a frame taken this many seconds after the call."),
]


class Tools:
    def __init__(self, node: NodeClient, *, share_pictures: bool) -> None:
        self._node, self._share_pictures = node, share_pictures

    async def list_questions(self) -> CallToolResult:
        """List the questions that this robot was set up for, and its cameras. Call this before you first ask.

        Give a question's `name` to ask or wait_until. That is better than a paraphrase, which gets neither the
        question's camera and region nor its tested classifier. If the name is empty, use the exact wording.
        `answers` are the possible answers, and are empty if the `kind` is count, number or text. `expect` is the
        answer when all is well, and not the present one. `taught` means that a classifier which was taught on this
        robot's pictures answers, at once. With `at_station`, the robot must be standing at that question's place.
        `has_memory` says whether recall works.
        """
        try:
            described = json.loads(text := json.dumps(asdict(await self._node.describe()), ensure_ascii=False))
        except Failure as failure:
            raise ToolError(str(failure)) from failure
        return CallToolResult(content=[TextContent(text=text)], structured_content=described)

    async def ask(
        self,
        context: Context[Any, Any],
        question: _Question,
        choices: _Choices = None,
        camera: _Camera = "",
        settle: _Settle = None,
    ) -> CallToolResult:
        """Ask one question about what the robot's camera sees right now. You get an answer in place of a picture.

        If list_questions has a named question for what you want to know, give its name, which is better than a
        paraphrase. The result's `probably_meant` tells you when you seem to have paraphrased one. Any other question
        goes to vision-language agents, which take some seconds and can be wrong. They do best with a short yes/no
        question or with choices. For where a thing is, use locate. For the past, use recall.
        """

        async def report(turn: Turn) -> None:
            answer = f" Answer: {turn.answer}" * (turn.answer not in ("", turn.text))
            await context.report_progress(turn.index + 1, message=f"{turn.agent}: {turn.text}{answer}")

        asked = Question(question, choices or (), cameras=_cameras(camera), settle=settle)
        return await self._result(await self._node.deliberate(asked, report))

    async def locate(
        self,
        targets: Annotated[Sequence[str], Field(description='Short names of things, such as ["mug", "ladder"].')],
        camera: _Camera = "",
        settle: _Settle = None,
    ) -> CallToolResult:
        """Find things in what the robot's camera sees right now.

        `answer` is how many were found. Each of `objects` has a box in the camera's pixels and, with a depth camera,
        a position in metres. The detector can miss a thing, so "0" does not prove that it is absent.
        """
        asked = Search.of(targets, cameras=_cameras(camera), settle=settle)
        return await self._result(await self._node.ask(asked))

    async def wait_until(
        self,
        context: Context[Any, Any],
        question: _Question,
        until: _Until,
        choices: _Choices = None,
        max_duration: Annotated[float, Field(gt=0, le=86_400, description="The most seconds to wait.")] = 50,
        camera: _Camera = "",
    ) -> CallToolResult:
        """Wait until a question about the robot's camera has a given answer, such as until a door is open.

        Use this rather than repeating ask, because the robot looks again whenever the scene changes. A name from
        list_questions is better than a paraphrase. If the answer does not come within max_duration, the status is
        timed_out, and the message says what the last look gave.
        """
        last: Decision | None = None
        numbers = itertools.count(1)

        async def report(look: Decision) -> None:
            nonlocal last
            last = look
            await context.report_progress(next(numbers), message=in_words(look))

        asked = Question(question, choices or (), cameras=_cameras(camera))
        decision = await self._node.wait_until(asked, until=until, max_duration=max_duration, on_look=report)
        return await self._result(timed_out(decision, last) if decision.status is Status.TIMED_OUT else decision)

    async def recall(
        self,
        text: Annotated[str, Field(description='A few words, such as "a ladder", or a name from list_questions.')],
        since: Annotated[float, Field(ge=0, description="Seconds to look back. 0 means the whole memory.")] = 0,
        max_results: Annotated[int, Field(ge=1, le=1000, description="The most sightings.")] = DEFAULT_MAX_RESULTS,
    ) -> CallToolResult:
        """Search the robot's memory of past frames for when, and from where, it saw something.

        `answer` is the number of `sightings`, which come newest first. A sighting's pose is where the robot was, not
        where the thing was. The answer is "0" only for a time that the memory covers, and the status is otherwise
        unsure, so give `since` if you need to know that a thing was not seen.
        """
        asked = Recall(text, since=since, max_results=max_results)
        return await self._result(await self._node.ask(asked))

    async def _result(self, decision: Decision) -> CallToolResult:
        return tool_result(decision, await self._pictures(decision) if self._share_pictures else ())

    async def _pictures(self, decision: Decision) -> list[Encoded]:
        if isinstance(decision, RecallDecision):
            return [sighting.image for sighting in decision.sightings[:DEFAULT_MAX_RESULTS]]
        with suppress(Failure):  # the Decision holds, even if the node has gone since
            if decision.views:
                snapshot = await self._node.snapshot(request_id=decision.request_id, max_side=_MAX_SIDE)
                return [picture.image for picture in snapshot.pictures]
        return []


def _cameras(camera: str) -> tuple[str, ...]:
    return (camera,) if camera else ()
