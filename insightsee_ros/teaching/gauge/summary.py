"""What `teach` tells the user about a gauge."""

from collections.abc import Iterator

from pydantic import Field

from insightsee_ros.teaching.gauge.held_out import SHARE
from insightsee_ros.teaching.summary import Summary


class GaugeSummary(Summary):
    low: float | None = None
    high: float | None = None
    """The ends of the taught range."""
    is_circle: bool = False
    sweep: float | None = None
    """The degrees from `low` to `high`, which are negative if the scale runs anticlockwise."""
    answered: int = 0
    error: float | None = None
    """The error to expect, in the unit of the labels."""
    doubts: dict[str, int] = Field(default_factory=dict)
    """How many held-out pictures were not read, for each reason."""

    def figures(self) -> Iterator[str]:
        if self.error is None or self.low is None or self.high is None or self.sweep is None:
            return
        direction = "clockwise" if self.sweep > 0 else "anticlockwise"
        shape = "a full circle" if self.is_circle else f"{abs(self.sweep):.0f} degrees"
        beyond = "" if self.is_circle else " Outside it, the answer is unsure."
        yield f"The taught range is {self.low:.12g} to {self.high:.12g}, over {shape} {direction}.{beyond}"
        yield from ("", f"Each picture was tested with its group held out, and {self.answered} were answered.")
        yield from (f"  {count} unsure: {doubt}" for doubt, count in self.doubts.items())
        yield (
            f"The error to expect is ±{self.error:.12g}, or {self.error / (self.high - self.low):.1%} of the range. "
            f"About {SHARE:.0%} of the answers should be that close."
            + " This leaves out the labels that look wrong."
            * bool(self.suspect_labels)
        )
        yield "To test it, give `insightsee eval` the error that you can accept as --tolerance."
