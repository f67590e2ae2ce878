"""What `teach --normal` tells the user."""

from collections.abc import Iterator

from pydantic import BaseModel

from insightsee_ros.teaching.summary import Summary, in_groups
from insightsee_ros.teaching.unusual.copies import OBJECT_SHARE


class Outcomes(BaseModel):
    passed: int = 0
    unsure: int = 0
    flagged: int = 0

    @property
    def total(self) -> int:
        return self.passed + self.unsure + self.flagged

    def in_words(self) -> str:
        return f"{self.passed} passed, {self.unsure} unsure, {self.flagged} flagged"


class UnusualSummary(Summary):
    normal: str = ""
    max_normal: float | None = None
    min_flagged: float | None = None
    held_out_groups: int = 0
    """How many groups the limits rest on."""
    normal_pictures: Outcomes = Outcomes()
    drawn_objects: Outcomes = Outcomes()
    labelled_changes: Outcomes = Outcomes()

    def figures(self) -> Iterator[str]:
        if self.max_normal is None or self.min_flagged is None:
            return
        normal, drawn, changes = self.normal_pictures, self.drawn_objects, self.labelled_changes
        yield from ("", "Each picture was compared with the normal pictures of the other groups:")
        yield f"  {normal.total} normal pictures: {normal.in_words()}"
        yield f"  {drawn.total} copies with a drawn box over {OBJECT_SHARE:.0%} of the picture: {drawn.in_words()}"
        if changes.total:
            yield f"  {changes.total} labelled changes: {changes.in_words()}"
        yield (
            f"A picture gets {self.normal!r} up to a score of {self.max_normal:.2f}, and is flagged from "
            f"{self.min_flagged:.2f}. Nine in ten held-out normal pictures score under 1."
        )
        yield (
            f"These limits rest on the {normal.total} normal pictures, held out in {in_groups(self.held_out_groups)}, "
            f"on shaken copies of them, and on the drawn boxes{' and labelled changes' * bool(changes.total)}. They "
            "are no guarantee: light or weather that those groups lack can be unsure, or a false alarm."
        )
