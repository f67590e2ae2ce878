"""Reads a phrase that says where something is, such as "on my left" or "above the sink"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from insightsee_ros.agents.tools.questions.things import Thing, thing_named

Origin = Thing | Literal["picture", "viewer", "it", ""]
"""What a direction is measured from. "it" and "" leave that to the rest of the question."""

PICTURE = r"(?:(?:the|this|your|my) )?(?:camera(?:'s)? )?(?:image|picture|photo|photograph|frame|view|scene)"
PART = r"(?:side|half|part|corner|quadrant|quarter|area|region|section|portion)"

_ACROSS, _DOWN = {"left": -1, "right": 1}, {"top": -1, "upper": -1, "bottom": 1, "lower": 1}
_WORD = r"(?:left|right|top|upper|bottom|lower|middle|cent(?:er|re))"
_SIDE = re.compile(
    r"(?P<preposition>(?:located |positioned )?(?:over |off |more |further |farther )?(?:on|to|at|in|towards?) )?"
    r"(?:(?P<viewer>my|your|our|the camera's) |(?P<picture>the (?:image|picture)'s) |the |further |farther )?"
    rf"(?P<words>{_WORD}(?: {_WORD})?)(?:(?: hand)? (?P<part>{PART}))?(?: (?:of|than|from) (?P<origin>.+))?"
)
_HEIGHT = re.compile(r"(?:(?P<up>above|higher(?: up)?)|below|lower(?: down)?)(?:(?: than)? (?P<origin>.+))?")
_AHEAD = re.compile(r"(?:straight |directly )?(?:ahead(?: of (?:me|you|us))?|in front of (?:me|you|us))")


@dataclass(frozen=True)
class Place:
    """`across` is -1 for left and 1 for right, and `down` is -1 for the top and 1 for the bottom. 0 is the middle."""

    across: int | None = None
    down: int | None = None
    origin: Origin = ""
    is_corner: bool = False

    @property
    def name(self) -> str:
        is_relation = isinstance(self.origin, Thing)
        heights = {-1: "above", 1: "below"} if is_relation else {-1: "top", 1: "bottom"}
        words = heights.get(self.down or 0), {-1: "left", 1: "right"}.get(self.across or 0)
        return " ".join(filter(None, words)) or "middle"

    def opposite(self) -> "Place":
        return replace(self, across=self.across and -self.across, down=self.down and -self.down)


def place_named(phrase: str, *, is_option: bool = False) -> Place | None:
    """The place that the whole of a lower-case phrase names.

    A bare "left" is a place only among options, because "Is any milk left?" and "Is the label right?" name none.
    """
    phrase = re.sub(r"(?<=[a-z])-(?=[a-z])", " ", phrase)
    if is_option and _AHEAD.fullmatch(phrase):
        return Place(across=0, origin="viewer")
    match = _SIDE.fullmatch(phrase)
    if match and (is_option or match["preposition"] or match["origin"]) and (place := _side(match)):
        return place
    if match := _HEIGHT.fullmatch(phrase):
        origin = origin_named(match["origin"]) if match["origin"] else "it"
        if origin == "it" or isinstance(origin, Thing):
            return Place(down=-1 if match["up"] else 1, origin=origin)
    return None


def origin_named(phrase: str) -> Origin | None:
    if re.fullmatch(PICTURE, phrase):
        return "picture"
    if phrase in ("me", "you", "us", "the camera"):
        return "viewer"
    if phrase in ("it", "them"):
        return "it"
    return thing_named(phrase)


def with_one_origin(places: Sequence[Place], origin: Origin = "") -> list[Place] | None:
    """The places, all measured from the origin that any of them names. None if they do not fit together."""
    origins = {origin, *(place.origin for place in places)}
    named = origins - {"", "it"}
    if len(named) > 1:
        return None
    origin = named.pop() if named else "picture"
    if isinstance(origin, Thing):
        fits = all(0 not in (place.across, place.down) and not place.is_corner for place in places)
    else:
        fits = "it" not in origins and (origin == "picture" or all(place.down is None for place in places))
    return [replace(place, origin=origin) for place in places] if fits else None


def _side(match: re.Match[str]) -> Place | None:
    words = match["words"].split()
    across, down = ([axis[word] for word in words if word in axis] for axis in (_ACROSS, _DOWN))
    owner: Origin = "viewer" if match["viewer"] else "picture" if match["picture"] else ""
    origin = origin_named(match["origin"]) if match["origin"] else owner
    if origin is None or len(across) > 1 or len(down) > 1 or (owner and match["origin"]):
        return None
    is_beside = len(words) == 1 and across and match["part"] in (None, "side") and match["preposition"] != "in "
    if origin not in ("", "picture", "viewer") and not is_beside:
        return None  # "at the top of the shelf" and "in the left half of the box" are parts of that thing
    middle = 0 if len(words) > len(across) + len(down) else None
    return Place(across[0] if across else middle, down[0] if down else middle, origin, match["part"] == "corner")
