"""A request as an answerer gets it: resolved once, from the question and the settings."""

from dataclasses import dataclass
from typing import NamedTuple

from insightsee_ros.agents.transcript import Transcript
from insightsee_ros.answers.task import Task
from insightsee_ros.cameras.depth_pairing import DepthMaps
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.cameras.stations.station import Station
from insightsee_ros.core import Identity, Question
from insightsee_ros.models.model import Models
from insightsee_ros.settings.cameras import NamedCamera
from insightsee_ros.settings.settings import Settings


@dataclass(frozen=True)
class Request:
    question: Question
    """With all that it left to its named question, and to what was taught."""
    name: str
    """The name of that named question, if there is one."""
    task: Task
    strategy: str
    settings: Settings
    """The settings at the time of asking, with the options of the question."""
    stands_for: tuple[NamedCamera, ...] = ()
    """The cameras whose frames the attached pictures are. They give the pictures their rotation and content."""
    on_doubt: "Request | None" = None
    """The same request for the next answerer, which gets it if this one is unsure."""
    station: Station | None = None
    """The station of the named question. The frame of its first camera is aligned to it, unless that is prepared."""

    @property
    def station_identity(self) -> Identity:
        """It belongs to `config_id` and to a run. A calibration does not depend on it, as it does not on a region."""
        return self.station.identity if self.station else {}

    @property
    def chain(self) -> list["Request"]:
        return [self, *(self.on_doubt.chain if self.on_doubt else ())]


class Attempt(NamedTuple):
    """What an answerer works with when a request's turn has come."""

    request: Request
    scene: Scene
    depth: DepthMaps
    """The depth of each picture, if the answerer's Needs ask for it."""
    models: Models
    """A model for each agent, if the answerer's Needs name any role."""
    transcript: Transcript
    identity: Identity
    """What the Decision's `config_id` stands for. It was settled before the request queued."""
