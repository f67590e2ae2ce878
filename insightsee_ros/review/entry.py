"""One row of a dataset, as the page needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from insightsee_ros.answers.decimals import nearest_turn
from insightsee_ros.core import Status
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.data.datasets.rows.cannot_tell import CANNOT_TELL
from insightsee_ros.data.datasets.rows.targets import BOXES
from insightsee_ros.review.forms import AnswerForm, Form


class ModelAnswer(NamedTuple):
    strategy: str
    status: str
    answer: str
    scored: tuple[str | None, float | None] = (None, None)
    """The label against which a run scored the answer, and the score."""
    pictures: tuple[str, ...] = ()
    """The digests of the pictures that a run asked about."""
    tolerance: float = 0.0
    period: float = 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    key: str
    """It stays the same when the row is moved or labelled."""
    name: str
    form: Form
    label: str = ""
    problem: str = ""
    """Why the label is no answer to the question."""
    time: float | None = None
    """Seconds since the start of a bag or, for a record, since 1970."""
    answers: tuple[ModelAnswer, ...] = ()
    """A record has one. A run has one for each strategy, repeat and frame, and the worst comes first."""
    items: Callable[[], list[Item]]
    """Looks up the row's pictures, which may be slow. A time range has several items."""
    debates: Callable[[], list[dict[str, Any]]] = list
    """Reads the whole of each answer that a model gave, with the fields of a Decision."""

    @property
    def is_labelled(self) -> bool:
        return bool(self.label and not self.problem)

    def disagrees_with(self, model: ModelAnswer) -> bool:
        """Whether the model gave an answer, and the label says something else."""
        if model.status != Status.ANSWERED or not self.is_labelled or self.label == CANNOT_TELL:
            return False
        reference, score = model.scored
        if score is not None and reference == self.label:
            return score < 1
        if not isinstance(self.form, AnswerForm):
            return BOXES.category(model.answer) != BOXES.category(self.label)
        label = nearest_turn(self.label, to=model.answer, period=model.period)
        judged = self.form.kind.score(model.answer, label, model.tolerance)
        return not judged or judged[0] < 1
