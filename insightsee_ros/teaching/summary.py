"""What `teach` tells the user about one question. With `--json`, it prints these fields as they are."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeVar

from pydantic import BaseModel

from insightsee_ros.teaching.examples import NOT_AT_THE_STATION, Example, Labels

_MAX_SUSPECTS = 20
_ONLY_RECORDS = (
    "All of these labels are records, and a classifier knows only the labels that it is given now. If you have taught "
    "this question before, give the earlier labels too, as in `insightsee teach first_labels records`."
)

Own = TypeVar("Own", bound="Summary")


class SuspectLabel(BaseModel):
    row: str
    label: str
    reason: str


class Summary(BaseModel):
    """Each learner adds its own figures in a subclass."""

    question: str
    name: str
    kind: str = ""
    learner: str = ""
    pictures: int = 0
    groups: int = 0
    records: int = 0
    left_out: dict[str, int] = {}
    suspect_labels: list[SuspectLabel] = []
    label_next: list[str] = []
    warnings: list[str] = []
    refusal: str = ""

    @classmethod
    def of(cls: type[Own], labels: Labels, *, groups: int) -> Own:
        """What is known before anything is learned."""
        warnings = [_ONLY_RECORDS] * all(example.is_record for example in labels.examples)
        if away := labels.left_out[NOT_AT_THE_STATION]:
            warnings.append(
                f"{away} pictures cannot be aligned to the station, so they are left out, and the robot will be unsure "
                "about such frames. If they do show it, make the station a folder, and add some of them."
            )
        summary = cls(
            question=labels.question,
            name=labels.name,
            kind=labels.kind,
            learner=labels.learner,
            pictures=len(labels.examples),
            groups=groups,
            records=sum(example.is_record for example in labels.examples),
            left_out=labels.left_out,
            warnings=warnings,
        )
        for first, *others in labels.contradictions:
            other = next(other for other in others if other.label != first.label)
            summary.suspect(
                first, f"{other.item.id} has the same picture, labelled {other.label!r}. Both are left out."
            )
        return summary

    def suspect(self, example: Example, reason: str) -> None:
        self.suspect_labels.append(SuspectLabel(row=example.item.id, label=example.label, reason=reason))

    def figures(self) -> Iterator[str]:
        """The lines that say how well the question was learned."""
        yield from ()

    def lines(self) -> Iterator[str]:
        """The summary as text for a terminal, without the warnings and the refusal."""
        yield f"{self.name}: {self.question}" if self.name else self.question
        records = f", of which {self.records} are records," if self.records else ""
        pictures = "pictures" if self.learner == "unusual" else "labelled pictures"
        yield f"There are {self.pictures} {pictures}{records} in {in_groups(self.groups)}."
        if self.left_out:
            yield f"Rows left out: {by_reason(self.left_out)}."
        yield from self.figures()
        if suspects := self.suspect_labels:
            yield from ("", "These labels look wrong. Check them, and teach again:")
            yield from (f"  {own.row} is labelled {own.label!r}. {own.reason}" for own in suspects[:_MAX_SUSPECTS])
            if len(suspects) > _MAX_SUSPECTS:
                yield f"  There are {len(suspects) - _MAX_SUSPECTS} more, which --json lists."
        if self.label_next:
            yield from ("", "What to label next:", *(f"  {advice}" for advice in self.label_next))
        yield ""


class Taught(NamedTuple):
    summary: Summary
    file: bytes = b""
    """The content of the file. Empty if the question cannot be learned, and `summary.refusal` says why."""


def by_reason(left_out: Mapping[str, int]) -> str:
    return ", ".join(f"{count} ({reason})" for reason, count in left_out.items())


def in_groups(count: int) -> str:
    return f"{count} group{'s' * (count != 1)}"
