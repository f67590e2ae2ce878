"""Converting a raw row into Items. A row gives one Item, or one for each sampled frame of a labelled time range."""

import logging
import sys
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, cast, get_args

from insightsee_ros.answers.kinds.yes_no import YES_NO
from insightsee_ros.answers.task import Task
from insightsee_ros.core import Content, Failure, InputError, Question
from insightsee_ros.data.bags.bag import MAX_GAP, Bag, BagFrame, at_interval, nearest
from insightsee_ros.data.datasets.formats.seed_bench import dimension_name
from insightsee_ros.data.datasets.item import CAPABILITIES, Item
from insightsee_ros.data.datasets.rows.answer_lists import with_answer_list_read
from insightsee_ros.data.datasets.rows.cells import Cells
from insightsee_ros.data.datasets.rows.inline_choices import with_inline_choices_read
from insightsee_ros.data.datasets.rows.labels import kind_and_reference, tolerance_of
from insightsee_ros.data.datasets.rows.picture_files import PictureFolder
from insightsee_ros.data.datasets.rows.positions import CHOICE_AT_POSITION
from insightsee_ros.data.datasets.rows.raw_row import QUESTION_NAME
from insightsee_ros.data.datasets.rows.targets import has_target, search_of

logger = logging.getLogger(__name__)

COLUMNS = frozenset({
    "id", "question_id", "image", "images", "question", "choices", "options", "answer", "kind", "context", "roi",
    "rois", "dimension", "category", "group", "capabilities", "difficulty", "parent", "probe", "task_level", "bag",
    "topic", "content", "time", "start", "end", "every", "answers", "tolerance", "target", "boxes",
})  # fmt: skip
_MIN_INTERVAL = 0.001


class RowReader:
    def __init__(self, folder: Path, stack: ExitStack, *, images: Path | None, bag: Path | None) -> None:
        self._folder, self._default_bag = folder, bag
        self._pictures = PictureFolder(images or folder)
        self._warn_once = cache(logger.warning)
        self._bag = cache(lambda path: Bag(path, stack))

    def items(self, row: dict[str, Any], *, number: int) -> list[Item]:
        cells = Cells(with_inline_choices_read(with_answer_list_read(row)))
        item = _question(cells, number)
        if row.get("tolerance") and not (item.kind.is_continuous or item.choices):
            self._warn_once(
                "tolerance is ignored in rows whose kind is not number. To use it, set their kind to number."
            )
        if CHOICE_AT_POSITION in row:
            item = replace(item, reference=row[CHOICE_AT_POSITION])
        pictures = [picture for picture in cells.values("image") + cells.values("images") if picture]
        if pictures:
            stored = tuple(p if hasattr(p, "load") else self._pictures.picture(str(p)) for p in pictures)
            bag, item = cells.text("bag"), replace(item, topic=cells.text("topic"))
            items = [replace(item, pictures=stored, bag=bag, time=cells.number("time") if bag else None)]
        else:
            items = self._from_a_bag(item, cells)
        if len(item.rois) not in (0, len(items[0].pictures)):
            raise InputError(f"the row has {len(item.rois)} rois. Give one for each picture, or none.")
        if item.targets and len(items[0].pictures) > 1:
            raise InputError("a row with a target has one picture, to which its boxes belong. Give each its own row.")
        return items

    def _from_a_bag(self, item: Item, cells: Cells) -> list[Item]:
        time, start, end, every = map(cells.number, ("time", "start", "end", "every"))
        if time is None and start is None and end is None:
            raise InputError("the row has no picture. Fill in image. For a bag, fill in time, or start and end.")
        named = cells.text("bag").replace("\\", "/")
        if not (path := self._folder / named if named else self._default_bag):
            raise InputError("the row has a time but no bag. Give --bag, or add a column bag.")
        if self._default_bag and not path.exists():
            path = self._default_bag if self._default_bag.name == path.name else self._default_bag / named
        if (content := cells.text("content").lower() or "auto") not in get_args(Content):
            raise InputError(f"content is {content!r}. Use one of: {', '.join(get_args(Content))}.")
        frames = self._bag(path).frames(cells.text("topic"), cast(Content, content))
        recorded = f"{frames[0].topic} has frames from {frames[0].time:.3f} to {frames[-1].time:.3f} s"

        def at(frame: BagFrame, **changes: Any) -> Item:
            return replace(item, pictures=(frame,), bag=named or path.name, time=frame.time, **changes)

        if time is not None and start is None and end is None:
            if abs((frame := nearest(frames, time)).time - time) > MAX_GAP:
                raise InputError(f"no frame is within {MAX_GAP:g} s of {time:g} s; {recorded} after the bag's start.")
            return [at(frame)]
        interval = 1 if every is None else every
        if time is not None or start is None or end is None or end < start or interval < _MIN_INTERVAL:
            raise InputError("give either time, or start and a later end. If you give every, it must be 0.001 or more.")
        if not (chosen := at_interval(frames, start=start, end=end, every=interval)):
            raise InputError(f"no frame lies from {start:g} to {end:g} s; {recorded} after the bag's start.")
        if end > frames[-1].time + MAX_GAP:
            logger.warning("The range of %s ends at %g s, but %s.", item.id, end, recorded)
        if chosen[1:] and abs(chosen[-1].time - end) < _MIN_INTERVAL:
            chosen.pop()  # the next range begins there
        group = item.group or f"{path.name} {start:g} to {end:g} s"
        return [at(frame, id=f"{item.id}@{frame.time:.3f}", group=group) for frame in chosen]


def _question(cells: Cells, number: int) -> Item:
    tag = cells.text("probe").lower()
    probe = {"yes": "input", "no": "", None: tag}[YES_NO.from_label(tag)]
    asked = search_of(cells) if has_target(cells) else _asked(cells, is_probe=bool(probe))
    capabilities = tuple(sorted({str(tag).lower() for tag in cells.values("capabilities", separator="[|,; ]+") if tag}))
    if probe and not capabilities:
        capabilities = ("hallucination" if probe == "hallucination" else "input",)
    if (difficulty := cells.number("difficulty")) not in (None, 1, 2, 3):
        raise InputError(f"difficulty is {difficulty:g}. Use 1, 2 or 3.")
    return Item(
        id=cells.text("id", "question_id") or str(number),
        **asked,
        pictures=(),
        rois=cells.rois(),
        context=cells.text("context"),
        dimension=sys.intern(dimension_name(cells.text("dimension", "category"))),
        group=cells.text("group"),
        level=cells.text("task_level") or _level(capabilities, probe=probe, parent=cells.text("parent")),
        capabilities=capabilities,
        difficulty=int(difficulty) if difficulty else None,
        parent=cells.text("parent"),
        probe=probe,
    )


def _asked(cells: Cells, *, is_probe: bool) -> dict[str, Any]:
    """The fields of the Item that say what is asked, and what is right."""
    question, lettered, kind = cells.text("question"), cells.choices(), cells.text("kind")
    if not question and cells.boxes() is not None:
        raise InputError("the row has boxes, but no target. Name the thing in the column target.")
    choices = tuple(dict.fromkeys(filter(None, lettered)))  # published datasets sometimes repeat a choice
    _check(Question(question, choices, kind=kind, context=cells.text("context")))
    form, reference = kind_and_reference(question, cells.answer(), kind=kind, choices=lettered, probe=is_probe)
    asked = {"question": sys.intern(question), "name": cells.text(QUESTION_NAME), "kind": form, "choices": choices}
    return asked | {"reference": reference, "tolerance": tolerance_of(cells, form)}


def _level(capabilities: tuple[str, ...], *, probe: str, parent: str) -> str:
    if probe:
        return "robustness"
    return "language" if parent or (capabilities and set(capabilities) <= set(CAPABILITIES["language"])) else ""


@lru_cache(maxsize=256)
def _check(question: Question) -> None:
    try:
        Task.of(question)
    except Failure as failure:
        raise InputError(str(failure)) from failure
