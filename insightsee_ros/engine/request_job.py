"""One question as a job, which ends in exactly one Decision however its pipeline ends."""

import asyncio
import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from insightsee_ros.agents.transcript import Exchange
from insightsee_ros.answerers.base import CannotAnswer
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core import Decision, Failure, Question, Turn, Unreadable
from insightsee_ros.core.activity import RequestState
from insightsee_ros.engine.job import Job
from insightsee_ros.engine.known_questions import advice_to_ask, meant_by
from insightsee_ros.engine.pipeline import Pipeline
from insightsee_ros.engine.trace import Trace

_NUMBERS = itertools.count(time.time_ns() // 1000)  # so that they do not repeat after a restart


class RequestResult(NamedTuple):
    """What observers, such as the recorder, are told about a request that has ended."""

    question: Question
    name: str
    """The name of its named question, if it has one."""
    decision: Decision
    scene: Scene | None
    """The pictures as the models were sent them, if the request came that far."""
    exchanges: Sequence[Exchange]
    background: bool
    """Whether a watch made the request."""
    number: int = 0


class RequestJob(Job):
    """A `background` request leaves its full-size frames in `trace.scene` when it ends, for the caller to release."""

    def __init__(
        self,
        question: Question,
        pipeline: Pipeline,
        loop: asyncio.AbstractEventLoop,
        *,
        on_turn: Callable[[Turn], None],
        on_end: Callable[[RequestResult], None],
        background: bool,
        checks_wording: bool,
    ) -> None:
        super().__init__(loop)
        self._question, self._snapshot = question, pipeline.store.current
        self._pipeline, self._on_end, self._checks_wording = pipeline, on_end, checks_wording
        self.trace = Trace(question, on_turn, pipeline.clock, background=background)
        self._number, self._advice = next(_NUMBERS), ""
        names = self._snapshot.names_for(question)
        self._name = names[0] if len(names) == 1 else ""
        if self._name:  # so that even a refusal has the full text
            self.trace.note(question=self._snapshot.questions[self._name].question)

    def state(self) -> RequestState:
        """How far it has come. Any thread may ask."""
        trace = self.trace
        stage, decision = trace.stopwatch.stage.words, trace.so_far(trace.draft)
        return RequestState(
            number=self._number, name=self._name, is_look=trace.background, stage=stage, decision=decision
        )

    def wait(self) -> Decision:
        try:
            return self.decision.result()
        finally:
            self.cancel()  # the wait may have been interrupted, such as by Ctrl-C

    async def wait_async(self) -> Decision:
        try:
            return await asyncio.wrap_future(self.decision)
        finally:
            self.cancel()

    def fail(self, failure: Failure) -> None:
        unreadable = isinstance(failure, Unreadable)
        self._finish(replace(self.trace.draft, status=failure.status, message=str(failure), unreadable=unreadable))

    async def _work(self) -> Decision:
        if self._question.request_id != self._question.same_frames_as:
            self._pipeline.scenes.forget(self._question.request_id)  # or a follow-up could get older frames of this id
        try:
            request = self._pipeline.resolver.resolve(asked := self._question, self._snapshot)
        except CannotAnswer:
            self._point_out_a_paraphrase(asked)
            raise
        self._question = request.question
        if self._checks_wording:
            self._pipeline.resolver.refuse_the_past(request)
        self._point_out_a_paraphrase(asked)
        return await self._pipeline.answer(request, self.trace)

    def _point_out_a_paraphrase(self, asked: Question) -> None:
        is_in_words = self._checks_wording and not (self._name or asked.OWN_STRATEGY)
        if is_in_words and (meant := meant_by(asked.text, self._pipeline.resolver, self._snapshot)):
            self._advice = advice_to_ask(meant)
            self.trace.note(probably_meant=", ".join(known.name or known.question for known in meant))

    def _finish(self, decision: Decision) -> None:
        decision, scene = self.trace.completed(decision), self.trace.scene
        if self._advice:
            decision = replace(decision, message=f"{decision.message} {self._advice}".strip())
        if scene and not self.trace.background:
            scene.release()
        sent, exchanges = scene and scene.as_sent(), self.trace.transcript.exchanges
        self._on_end(
            RequestResult(self._question, self._name, decision, sent, exchanges, self.trace.background, self._number)
        )
        super()._finish(decision)
