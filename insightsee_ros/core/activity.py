"""What a running node tells its clients about itself. The files in msg/ and srv/ explain the fields."""

from dataclasses import dataclass
from typing import NamedTuple

from insightsee_ros.core.decision import Decision, Region, View
from insightsee_ros.core.frame import Encoded


@dataclass(frozen=True, kw_only=True)
class KnownQuestion:
    name: str
    question: str
    kind: str
    answers: tuple[str, ...]
    expect: str
    taught: bool
    at_station: bool


@dataclass(frozen=True, kw_only=True)
class Description:
    questions: tuple[KnownQuestion, ...]
    cameras: tuple[str, ...]
    has_memory: bool


@dataclass(frozen=True, kw_only=True)
class RequestState:
    number: int
    name: str
    is_look: bool
    stage: str = ""
    decision: Decision


@dataclass(frozen=True, kw_only=True)
class WatchState:
    name: str
    is_declared: bool
    question: str
    until: str
    decision: Decision


@dataclass(frozen=True, kw_only=True)
class Health:
    """One entry of /diagnostics."""

    part: str
    level: str
    """`ok`, `warning` or `error`."""
    message: str


@dataclass(frozen=True, kw_only=True)
class Activity:
    open_requests: tuple[RequestState, ...]
    ended_requests: tuple[RequestState, ...]
    cursor: int
    watches: tuple[WatchState, ...]
    health: tuple[Health, ...]


@dataclass(frozen=True, kw_only=True)
class ShownPicture:
    view: View
    image: Encoded
    rotation: int = 0
    regions: tuple[Region, ...] = ()


class Snapshot(NamedTuple):
    pictures: tuple[ShownPicture, ...]
    message: str = ""
