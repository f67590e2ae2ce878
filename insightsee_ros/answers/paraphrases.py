"""Whether a question in English is probably another wording of a known one. Only their words are compared."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from insightsee_ros.core import comparable

_LEAST_SIMILARITY = 0.6  # "Is the window open?" has 0.5 with "Is the door open?"
_FILLERS = """
    a about actually all already am an and any anything are as at be been being by camera can check completely could
    current currently do does for from fully has have i if image in indicate inside into is it its just know let look
    looks me moment my not now of on or our photo picture please present read reading reads robot s say see seem seems
    show showing shows so some something status state still tell that the there these thing things this to us view
    visible we what whether which with would you
"""
# A question about one state of a pair is a question about the other too.
_SAME_TOPIC = (
    "clear free empty vacant available unoccupied unobstructed occupied blocked obstructed obstacle obstruction",
    "open closed shut ajar",
    "light lamp led indicator lit",
    "person people someone somebody anyone anybody human",
    "unusual abnormal odd strange wrong amiss",
    "gauge dial meter",
    "colour color",
)
_SIDES = frozenset({"left", "right", "front", "back", "rear", "upper", "lower", "north", "south", "east", "west"})


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$", "", word)


_IGNORED = frozenset(_FILLERS.split())
_TOPICS = {_stem(word): group.split()[0] for group in _SAME_TOPIC for word in group.split()}


class Known(NamedTuple):
    wording: str
    related: str = ""
    """Further words that belong to the question, such as its name and its choices. A paraphrase need not have them."""


def probably_meant(text: str, known: Mapping[str, Known]) -> list[str]:
    """The keys of the most similar questions, if any is similar enough."""
    asked = _words(text)
    scores = {key: _similarity(asked, _words(own.wording), _words(own.related)) for key, own in known.items()}
    best = max(scores.values(), default=0)
    return [key for key, score in scores.items() if score == best >= _LEAST_SIMILARITY]


def _words(text: str) -> set[str]:
    labels = {letter.upper() for letter in re.findall(r"(?<=\w )[A-HJ-Z]\b|(?<=_)[a-z]\b", text)}  # as in "dock B"
    plain = comparable(text).replace("out of place", "unusual").replace("right now", "")
    words = (
        word for word in re.findall(r"\d+|[^\W\d_]+", plain) if word not in _IGNORED and word.upper() not in labels
    )
    return labels | {_TOPICS.get(_stem(word), _stem(word)) for word in words}


def _similarity(asked: set[str], wording: set[str], related: set[str]) -> float:
    """The Dice coefficient, in which a related word counts only where it was used."""
    known = wording | related
    for tells_places_apart in (str.isdigit, str.isupper, _SIDES.__contains__):
        places = [set(filter(tells_places_apart, words)) for words in (asked, known)]
        if all(places) and places[0].isdisjoint(places[1]):
            return 0.0
    if not (shared := asked & known) or len(shared) == 1 < len(asked):
        return 0.0
    dice = 2 * len(shared) / (len(asked) + len(wording | shared))
    return max(dice, _LEAST_SIMILARITY) if wording <= asked else dice
