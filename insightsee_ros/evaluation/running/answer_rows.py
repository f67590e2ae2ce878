"""Turning the Decisions about an item into its row of results.jsonl."""

from dataclasses import astuple
from typing import Any

from insightsee_ros.core import Decision, Failure, Status, has_logprobs
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.evaluation.results.row import FROM_THE_DECISION, Row, labels_of, total_cost
from insightsee_ros.evaluation.running.camera_replay import QuestionImages
from insightsee_ros.evaluation.running.reflection import Reflected


def row_of(item: Item, strategy: str, repeat: int, reflected: Reflected, frames: QuestionImages | Failure) -> Row:
    decision, usages = reflected.accepted, [decision.usage for decision in reflected.decisions]
    first_reasoner = [turn for turn in decision.turns if turn.agent == "reasoner_a"]
    openings = [turn.answer for turn in first_reasoner if turn.step in ("pick", "propose")]
    copied = {name: getattr(decision, name) for name in FROM_THE_DECISION}
    if item.targets and decision.views and decision.status in (Status.ANSWERED, Status.UNSURE):
        copied["message"] = ""  # it is about `expect` and positions, which a dataset does not have
    return Row(
        **labels_of(item),
        **copied,
        **({} if isinstance(frames, Failure) else _rectangles(item, decision, frames)),
        strategy=strategy,
        answered_by=decision.strategy,
        repeat=repeat,
        kind=item.kind.name,
        question=item.question,
        pictures=tuple(picture.digest for picture in item.pictures),
        status=decision.status.value,
        opening=openings[0] if openings else None,
        turns=tuple({"agent": turn.agent, "text": turn.text, "answer": turn.answer} for turn in decision.turns),
        logprobs=has_logprobs(decision.turns),
        consistency=reflected.consistency,
        unresolved=reflected.consistency == 0,
        calls=sum(usage.calls for usage in usages),
        seconds=round(sum(usage.seconds for usage in usages), 4),
        request_seconds=round(max((usage.seconds for usage in usages), default=0.0), 4),
        prompt_tokens=sum(usage.prompt_tokens for usage in usages),
        completion_tokens=sum(usage.completion_tokens for usage in usages),
        cost=total_cost(usage.cost for usage in usages),
    )


def _rectangles(item: Item, decision: Decision, frames: QuestionImages) -> dict[str, Any]:
    """The fields that say what was looked at and what was found, in the pixels of the dataset's pictures."""
    views = [frames.turned.view] if frames.turned else decision.views  # the Decision has the view of the cut-out
    fields: dict[str, Any] = {}
    fields["rois"] = tuple(
        {
            "picture": index,
            "roi": [*astuple(view.roi)],
            "picture_size": [view.width, view.height],
            "rotation": 0 if index else frames.rotation,
        }
        for index, view in enumerate(views)
        if 0 < view.roi.width * view.roi.height < view.width * view.height
    )
    if decision.regions or (item.targets and decision.views):
        regions = frames.published_regions(decision)
        fields["regions"] = tuple([*astuple(region.roi)] for region in regions if not region.view)
        fields |= {"picture_size": (views[0].width, views[0].height), "rotation": frames.rotation}
        if item.targets and regions:
            fields |= {"best_box": astuple(regions[0].roi), "best_score": regions[0].confidence}
    return fields
