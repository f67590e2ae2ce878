"""Opens the LABELS of `insightsee teach`, and sorts their rows by question."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from insightsee_ros.answerers.taught.taught_file import title_of
from insightsee_ros.core import InputError, comparable, listed
from insightsee_ros.data.datasets.dataset import open_dataset
from insightsee_ros.data.datasets.formats import plain_pictures
from insightsee_ros.data.datasets.formats.node_records import RecordedPicture
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.data.datasets.one_question import question_name
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.settings.settings import Settings
from insightsee_ros.teaching.summary import by_reason

logger = logging.getLogger(__name__)

_QUESTION_OF_NORMAL = {"no": "Is anything unusual here?", "yes": "Is everything as usual?"}
_SHOWN = 5


class QuestionRows(NamedTuple):
    text: str
    name: str
    rows: list[Item]
    left_out: Counter[str]
    """The rows that could not be read as any question's, by reason."""
    needs_labels: bool = False
    """Whether a row without a label is left out even where normal pictures are taught."""


@contextmanager
def open_questions(
    paths: Sequence[Path],
    settings: Settings,
    *,
    question: str = "",
    normal: str = "",
    images: Path | None = None,
    bag: Path | None = None,
) -> Iterator[list[QuestionRows]]:
    """The bags that the rows refer to stay open inside the `with` block. With `normal`, rows need no labels."""
    with ExitStack() as stack:
        rows, left_out = list[Item](), Counter[str]()
        for path in paths:
            own = question or (_question_of_pictures(path, settings, normal) if normal else "")
            dataset = stack.enter_context(
                open_dataset(path, question=own, images=images, bag=bag, settings=settings, needs_labels=not normal)
            )
            left_out.update(dataset.left_out)
            in_time = sorted(dataset.items(), key=lambda item: (item.bag, item.time or 0))
            rows += [replace(item, id=f"{path}: {item.id}") if paths[1:] else item for item in in_time]
        questions = list(_by_question(rows))
        if questions[1:] and left_out:  # a dataset does not say which question each of them belongs to
            logger.warning("Rows left out, of all questions together: %s.", by_reason(left_out))
            left_out = Counter()
        yield [QuestionRows(own[0].question, max(map(question_name, own)), own, left_out) for own in questions]


def the_only(questions: list[QuestionRows]) -> QuestionRows:
    if questions[1:]:
        commonest = sorted(questions, key=lambda own: len(own.rows), reverse=True)[:_SHOWN]
        shown = ", ".join(f"{title_of(own.text, own.name)} ({len(own.rows)} rows)" for own in commonest)
        raise InputError(
            f"The labels have {len(questions)} questions, and a classifier answers one. Choose it with --question: "
            f"{shown}. Or give a folder as --out, such as taught/, to teach them all."
        )
    return questions[0]


def is_a_record(item: Item) -> bool:
    return isinstance(item.pictures[0], RecordedPicture)


def _by_question(rows: list[Item]) -> Iterator[list[Item]]:
    """Rows without a name may join those of one name, because only settings or a record can give a row its name."""
    for worded in grouped(rows, lambda item: comparable(item.question)).values():
        by_name = grouped(worded, question_name)
        yield from by_name.values() if len(by_name.keys() - {""}) > 1 else [worded]


def _question_of_pictures(path: Path, settings: Settings, normal: str) -> str:
    """The question of plain pictures when none is given. Empty if `path` is a dataset, which has its own."""
    if not plain_pictures.are_at(path):
        return ""
    if settings.question_names[1:]:
        names = listed(settings.question_names)
        raise InputError(f"The pictures in {path} have no question. Give its name with --question: {names}.")
    return "".join(settings.question_names) or _QUESTION_OF_NORMAL[normal]
