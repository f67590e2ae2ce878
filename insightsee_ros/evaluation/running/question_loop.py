"""The loop over a dataset's questions."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import anyio

from insightsee_ros.common.concurrency import run_concurrently
from insightsee_ros.core import Decision, Failure, Question, Status, Usage
from insightsee_ros.core.locating import Search
from insightsee_ros.data.datasets.dataset import Dataset
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.running.answer_rows import row_of
from insightsee_ros.evaluation.running.camera_replay import CameraReplay, QuestionImages
from insightsee_ros.evaluation.running.questions import RunConfigurations, RunQuestions
from insightsee_ros.evaluation.running.reflection import Reflected, reflect
from insightsee_ros.evaluation.running.tracker import ProgressTracker
from insightsee_ros.evaluation.scoring.scorer import Scorer
from insightsee_ros.evaluation.templates import render

Ask = Callable[[Question], Awaitable[Decision]]
Frames = QuestionImages | Failure

_MIN_PREFETCH = 4
_SEEDS_PER_REPEAT, _SEEDS_PER_REQUEST = 100_000, 3_000  # a request needs one seed for each agent and ballot


@dataclass(frozen=True, kw_only=True)
class QuestionLoop:
    """Does the work for each unfinished row: asks the question, scores the answer, and gives it to the tracker."""

    ask: Ask
    cameras: CameraReplay
    configurations: RunConfigurations
    questions: RunQuestions
    plan: Plan
    question_digests: Mapping[str, str]
    run: RunFolder
    scorer: Scorer
    tracker: ProgressTracker
    temperature: float
    seed: int

    async def finish_all(self, dataset: Dataset) -> None:
        """Works on `plan.concurrency` tasks of the dataset at a time, while a thread prefetches their pictures."""
        prefetch = max(_MIN_PREFETCH, self.plan.concurrency // 2)  # replies come in bursts, which must not empty it
        send, receive = anyio.create_memory_object_stream[list[tuple[Item, Frames]]](prefetch)

        async def load() -> None:
            passes = self.plan.passes
            to_do = (t for t in dataset.tasks if any(self._is_pending(i, *each) for i in t for each in passes(i)))
            loaded = ([(item, self.cameras.images_for(item)) for item in task] for task in to_do)
            with send:
                while not self.tracker.stop_reason:
                    if not (batch := await asyncio.to_thread(list, islice(loaded, _MIN_PREFETCH))):
                        break
                    for task in batch:
                        await send.send(task)

        async def work() -> None:
            async for task in receive:
                for passes in zip(*(self.plan.passes(item) for item, _ in task), strict=True):
                    for (item, frames), (strategy, repeat) in zip(task, passes, strict=True):
                        if not self.tracker.stop_reason and self._is_pending(item, strategy, repeat):
                            await self._finish(item, frames, strategy, repeat)

        with receive:
            await run_concurrently([load(), *(work() for _ in range(self.plan.concurrency))])

    def _is_pending(self, item: Item, strategy: str, repeat: int) -> bool:
        row = self.run.rows.get((item.id, strategy, repeat))
        return row is None or row.needs_retry or (row.outcome == "unscored" and not self.scorer.check_failure)

    async def _finish(self, item: Item, frames: Frames, strategy: str, repeat: int) -> None:
        earlier, decision = self.run.rows.get((item.id, strategy, repeat)), None
        if earlier and not earlier.needs_retry:
            row = self.run.full_row(earlier.key)  # already answered, so only the score is missing
        else:
            referee_usage = Usage()
            reflected = await self._answer(item, frames, strategy, repeat, referee_usage)
            row = row_of(item, strategy, repeat, reflected, frames).with_judging(referee_usage)
            configuration, decision = self.configurations.id_of(item, strategy), reflected.accepted
            row = replace(row, question_digest=self.question_digests[item.id], configuration=configuration)
            self.tracker.check_config_id(row)
            if self.scorer.needs_the_judge(row):
                # Judging is slow. Store the answer first, so that it survives if the process is killed.
                self.tracker.record(replace(row, scorer="unscored"), final=False)
        self.tracker.record(await self.scorer.scored(row), decision)

    def _parent_of(self, item: Item, strategy: str, repeat: int) -> Row | None:
        """When each question has a strategy of its own, the parent's may be another one."""
        keys = ((item.parent, name, repeat) for name in (self.plan.strategies if item.strategy else [strategy]))
        return next(self.run.rows[key] for key in keys if key in self.run.rows) if item.parent else None

    async def _answer(self, item: Item, frames: Frames, strategy: str, repeat: int, referee_usage: Usage) -> Reflected:
        parent = self._parent_of(item, strategy, repeat)
        if parent and parent.failed:
            message = f"Not asked, since the question that it builds on ({parent.id}) failed."
            return _not_asked(item, Status(parent.status), message, unreadable=parent.unreadable)
        if isinstance(frames, Failure):
            return _not_asked(item, frames.status, str(frames))

        async def channel(number: int, earlier: tuple[str, ...]) -> Decision:
            seed = (self.seed + repeat * _SEEDS_PER_REPEAT + number * _SEEDS_PER_REQUEST) % 2**30
            sampling = {"temperature": self.temperature, "seed": seed if self.temperature or self.seed else None}
            shared: dict[str, Any] = {"images": frames.images, "rois": frames.rois, **sampling}
            if item.targets:
                [(answerer, settings)] = self.questions.chain(item, strategy)
                context = item.context if answerer.needs(settings).roles else ""  # only a language model can read it
                return await self.ask(Search.of(item.targets, context=context, **shared))
            wording = render("wording", question=item.question, level=item.level if item.kind.is_free_text else "")
            question = Question(
                item.name if item.name and wording == item.question else wording,
                item.choices,
                kind=item.kind.name,
                context=render("context", context=item.context, parent=parent, earlier=earlier),
                strategy=strategy,
                **shared,
            )
            return await self.ask(question)

        async def same(answers: tuple[str, str]) -> bool | None:
            return await self.scorer.same(item.kind, item.question, answers, referee_usage)

        if self.plan.reflect and not item.targets:
            return await reflect(channel, same, reflections=self.plan.reflections)
        decision = await channel(0, ())
        return Reflected(decision, [decision])


def _not_asked(item: Item, status: Status, message: str, *, unreadable: bool = False) -> Reflected:
    decision = Decision(request_id="", question=item.question, status=status, message=message, unreadable=unreadable)
    return Reflected(decision, [])
