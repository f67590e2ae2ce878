"""Requests about the past, and their results. srv/Recall.srv and msg/Sighting.msg explain the fields."""

import json
from dataclasses import asdict, dataclass, field

from insightsee_ros.core.decision import Decision
from insightsee_ros.core.frame import Encoded, Header, Time
from insightsee_ros.core.question import Question

DEFAULT_MAX_RESULTS = 10


@dataclass(frozen=True)
class Pose:
    """Where the robot was, in the frame that the header names."""

    position: tuple[float, float, float]
    orientation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    """A quaternion: x, y, z and w."""
    header: Header = field(default_factory=Header)


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """One stay in view, with the frame that showed it best."""

    header: Header
    camera: str
    score: float
    pose: Pose | None
    image: Encoded
    first_seen: Time
    last_seen: Time
    seconds_ago: float
    """The time since `last_seen`. It also holds if the clock has been set back since."""


@dataclass(frozen=True, kw_only=True)
class RecallDecision(Decision):
    """Check `status` first: `sightings` is empty when nothing was seen, and also when the request failed."""

    sightings: tuple[Sighting, ...] = ()

    def to_json(self) -> str:
        """The pictures are left out."""
        content = asdict(self)
        for sighting in content["sightings"]:
            del sighting["image"]
        return json.dumps(content, allow_nan=False)


@dataclass(frozen=True, kw_only=True)
class Match:
    source: str
    time: float | None
    """Seconds since the start of a bag, or the ROS time of a record or of a memory's frame. None for a plain file."""
    image: str | None
    """The path of the picture. None for a bag's frame."""
    score: float


@dataclass(frozen=True, kw_only=True)
class SearchDecision(Decision):
    """Check `status` first: `matches` is empty when nothing was found, and also when the search failed."""

    matches: tuple[Match, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Recall(Question):
    """It has all the options of a Question, as Recall.srv has. Those that mean nothing here are refused."""

    OWN_STRATEGY, DECISION = "recall", RecallDecision

    since: float = 0.0
    max_results: int = 0


@dataclass(frozen=True, kw_only=True)
class SourceSearch(Recall):
    """The same request for bags, folders, records and stored memories."""

    OWN_STRATEGY, DECISION = "search", SearchDecision  # type: ignore[assignment]
