"""What `recall` and `search` share: one request that ranks frames, has the best checked, and counts the stays."""

import asyncio
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple, cast

import anyio

from insightsee_ros.agents.stance import Verdict
from insightsee_ros.answerers.base import Conclusion
from insightsee_ros.answers.ranges import Range
from insightsee_ros.answers.task import Task
from insightsee_ros.confidence.policy import ConfidencePolicy
from insightsee_ros.core import Decision, Encoded, Failure, Question, Status, digest
from insightsee_ros.core.recalling import DEFAULT_MAX_RESULTS, Recall
from insightsee_ros.engine.outcome import concluded
from insightsee_ros.engine.request_job import RequestJob
from insightsee_ros.engine.resolver import Resolver, as_bad_request, check_types
from insightsee_ros.engine.trace import Trace
from insightsee_ros.memory.checks import Check, Outcome, Seen, check_for
from insightsee_ros.memory.ranking import Ranked
from insightsee_ros.memory.source import Source, decoded
from insightsee_ros.memory.stays import Stay, Stays
from insightsee_ros.memory.store import StoredFrame, StoreError
from insightsee_ros.networks.catalog import SIGLIP
from insightsee_ros.networks.siglip.checkpoint import SIGLIP_ID
from insightsee_ros.settings.settings import Settings

_MOST_RESULTS = 1000
# Ranking may take long, and many such requests must not take up the threads that questions use.
_RANKING_THREAD = ThreadPoolExecutor(1, thread_name_prefix="insightsee-ranking")
_NO_EFFECT = ("choices", "pictures", "same_frames_as", "rois", "not_before_ns", "settle", "max_frame_age")


class Gathered(NamedTuple):
    cameras: Sequence[tuple[Source, Ranked]]
    doubts: list[str]
    """Sentences that say why "none" would not be true."""
    cure: str = ""
    remark: str = ""


class Found(NamedTuple):
    source: Source
    frame: StoredFrame
    picture: Encoded | None
    """The picture, if it is a memory's. That may have removed the file by now."""
    stay: Stay


def plan(recall: Recall, resolver: Resolver, settings: Settings) -> tuple[Check, Task]:
    """How each frame is checked, and the task whose answer is the count. Raises a `bad_request` Failure."""
    check_types(recall)
    if not (isinstance(recall.since, Real) and 0 <= recall.since < float("inf")):
        raise Failure(Status.BAD_REQUEST, f"since is {recall.since!r}. Give the seconds to look back, or 0 for all.")
    if not (isinstance(most := recall.max_results, Integral) and 0 <= most <= _MOST_RESULTS):
        raise Failure(Status.BAD_REQUEST, f"max_results is {most!r}. Give 1 to {_MOST_RESULTS}, or 0 for the default.")
    for option in (own for own in _NO_EFFECT if getattr(recall, own) not in (getattr(Question(""), own), [])):
        name = {"pictures": "images"}.get(option, option.removesuffix("_ns"))
        raise Failure(Status.BAD_REQUEST, f"{name} has no effect on a search of past frames. Leave it out.")
    check = check_for(recall, resolver, settings)
    expect = "" if check.is_a_question else str(recall.expect).strip()
    return check, Task.of(Question(recall.text, kind="count", expect=expect or ">=1"))


class FindingJob(RequestJob):
    """Each check is a request of its own. No observer hears of it, and any other request goes before it."""

    newest_first: bool

    @abstractmethod
    def _gather(self, check: Check) -> Gathered:
        """Rank the frames. This runs on a worker thread."""

    @abstractmethod
    def _fields(self, found: list[Found]) -> Mapping[str, Any]:
        """The fields of the Decision that hold the results."""

    def _where_to_look(self, doubted: list[tuple[Source, StoredFrame]]) -> list[str]:
        """Sentences that name frames whose check was in doubt."""
        return []

    async def _work(self) -> Decision:
        recall, trace, pipeline = cast(Recall, self._question), self.trace, self._pipeline
        check, task = plan(recall, pipeline.resolver, self._snapshot)
        with as_bad_request():
            self._settings = self._snapshot.changed({"timeout": recall.timeout} if recall.timeout is not None else {})
        self._checked: dict[int, tuple[Source, StoredFrame]] = {}
        self._pictures: dict[int, Encoded | None] = {}
        self._frames_elsewhere = 0
        trace.note(kind=task.kind.name, model=SIGLIP.name if check.caption else "")
        with pipeline.queue.place(counted=True):
            gathered, wanted = await self._ranked(check), recall.max_results or DEFAULT_MAX_RESULTS
            stays = Stays([own for _, own in gathered.cameras], check, wanted=wanted, newest_first=self.newest_first)
            with anyio.move_on_after(trace.seconds_left(self._settings)):
                await stays.search(partial(self._look, gathered, stays, check))
        found = [Found(*self._checked[stay.best], self._pictures[stay.best], stay) for stay in stays.found()]
        conclusion = self._conclusion(task, gathered, stays, len(found))._replace(fields=self._fields(found))
        return concluded(trace.draft, conclusion, task, ConfidencePolicy(0.0))

    async def _ranked(self, check: Check) -> Gathered:
        for network in self._pipeline.needs(check.request).networks:
            network.start()  # it loads meanwhile
        with anyio.move_on_after(self.trace.seconds_left(self._settings)):
            await check.load()
            try:
                return await asyncio.wrap_future(_RANKING_THREAD.submit(self._gather, check))
            except StoreError as error:
                raise Failure(Status.MODEL_ERROR, str(error)) from error
        cause = f"No answer within {self._settings.timeout:g} s, because the frames were not ranked by then"
        raise Failure(Status.TIMED_OUT, f"{cause}. `insightsee pull` downloads {SIGLIP.name} ahead.")

    async def _look(self, gathered: Gathered, stays: Stays, check: Check, index: int, within_a_stay: bool) -> Outcome:
        source = gathered.cameras[stays.cameras[index]][0]
        if not (stored := await asyncio.to_thread(source.stored, int(stays.frames.ids[index]))):
            return Outcome(Seen.DOUBT)
        self._checked[index] = source, stored
        try:
            picture = await asyncio.to_thread(source.picture, stored)
            frame = await asyncio.to_thread(decoded, picture, stored)
            rotation, logit = stored.details.get("rotation", 0), float(stays.frames.logits[index])
            outcome = await check.of(frame, rotation, logit, self._ask, within_a_stay=within_a_stay)
        except Failure as failure:
            if failure.status not in (Status.UNSURE, Status.BAD_FRAME, Status.TIMED_OUT):
                raise
            is_elsewhere = failure.status is Status.UNSURE  # the frame is not of the question's station
            self._frames_elsewhere += is_elsewhere
            return Outcome(Seen.NO, is_free=True) if is_elsewhere else Outcome(Seen.DOUBT)
        if outcome.seen is Seen.YES:
            if check.is_a_question:  # every frame of a long stay is checked then, and only its best one is needed
                self._pictures = {stay.best: self._pictures[stay.best] for stay in stays.all()}
            self._pictures[index] = picture if isinstance(picture, Encoded) else None
        return outcome

    async def _ask(self, question: Question) -> Decision:
        own = Trace(question, lambda turn: None, self._pipeline.clock, background=True)
        own.transcript.usage = self.trace.transcript.usage
        request = self._pipeline.resolver.resolve(replace(question, timeout=self._settings.timeout), self._snapshot)
        decision = own.completed(await self._pipeline.answer(request, own))
        models = dict.fromkeys(filter(None, [*self.trace.draft.model.split(" + "), *decision.model.split(" + ")]))
        self.trace.note(model=" + ".join(models), config_id=digest({"check": decision.config_id, "ranking": SIGLIP_ID}))
        return decision

    def _conclusion(self, task: Task, gathered: Gathered, stays: Stays, count: int) -> Conclusion:
        """With a doubt, the count is only a lower bound. That is enough unless it leaves the expectation open."""
        doubts, cures = list(gathered.doubts), [gathered.cure] if gathered.doubts else []
        if stays.unchecked:
            doubts.append(f"Frames that may show it were left unchecked: {stays.unchecked}.")
            cures.append("Search less at once, allow more results, which allows more checks, or raise timeout.")
        if doubted := stays.doubted:
            doubts.append(f"Frames whose check was in doubt: {len(doubted)}.")
            doubts += self._where_to_look([self._checked[index] for index in doubted if index in self._checked])
            cures.append("Try other words, or let the agents check, with the option strategy: direct.")
        if 0 < self._frames_elsewhere == len(stays.cameras):
            doubts.append("No frame was taken at the question's station.")
        expected = task.expected_range or Range.only(task.expect)
        side = expected.side(str(count)) or 0
        if doubts and not (count and (side > 0 or (side == 0 and expected.high.value.is_infinite()))):
            doubt = " ".join([f"The count is {count} or more." if count else "Nothing was found.", *doubts])
            return Conclusion(Verdict(answer=str(count), doubt=doubt), " ".join(cures), gathered.remark)
        more = ["There may be more.", *doubts] if doubts else []
        return Conclusion(Verdict(answer=str(count)), remark=" ".join([*more, gathered.remark]))
