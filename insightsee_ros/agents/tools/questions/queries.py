"""What a question asks, for those questions that boxes can answer."""

from dataclasses import dataclass

from insightsee_ros.agents.tools.questions.places import Origin, Place
from insightsee_ros.agents.tools.questions.things import Thing


@dataclass(frozen=True)
class Where:
    """In which of several places a thing is. All places have the same origin."""

    thing: Thing
    places: dict[str, Place]
    """The place that each answer stands for."""
    otherwise: str = ""
    """The answer when the thing is in none of the places. A yes/no question has one."""
    may_be_absent: bool = False
    """Whether the question asks for "a cup" or "any cup", and so does not take for granted that there is one."""
    names_the_picture: bool = False
    """Whether the question says that it is about the picture, which leaves little room for another meaning."""

    @property
    def origin(self) -> Origin:
        return next(iter(self.places.values())).origin

    @property
    def things(self) -> list[Thing]:
        return [self.thing, self.origin] if isinstance(self.origin, Thing) else [self.thing]


@dataclass(frozen=True)
class Presence:
    """Whether a thing is there, or which of several things is."""

    options: dict[str, Thing]
    """The thing that each answer says is there or, with `asks_for_absence`, is not."""
    asks_for_absence: bool = False

    @property
    def things(self) -> list[Thing]:
        return list(self.options.values())


@dataclass(frozen=True)
class HowMany:
    """How many there are of a thing."""

    thing: Thing
    numbers: dict[str, int]
    """The number that each choice stands for. Empty for a question without choices."""

    @property
    def things(self) -> list[Thing]:
        return [self.thing]


Query = Where | Presence | HowMany
