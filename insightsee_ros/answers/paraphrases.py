"""Whether a question in English is probably another wording of a known one. Only their words are compared."""

import re
from collections.abc import Mapping

from insightsee_ros.core import comparable

_LEAST_SIMILARITY = 0.6  # "Is the window open?" has 0.5 with "Is the door open?"
_FILLERS = """
    a about actually all already am an and any anything are as at be been being by camera can check completely could
    currently do does for from fully has have i if image in indicate inside into is it its just know let look looks me
    moment my not now of on or our photo picture please present right robot s say see seem seems show showing shows so
    some something status state still tell that the there these thing things this to us view visible we what whether
    which with would you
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


def _stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$", "", word)


_IGNORED = frozenset(_FILLERS.split())
_TOPICS = {_stem(word): group.split()[0] for group in _SAME_TOPIC for word in group.split()}


def probably_meant(text: str, known: Mapping[str, str]) -> list[str]:
    """The names of the most similar questions, if any is similar enough. `known` has each wording by its name."""
    asked = _words(text)
    scores = {name: _similarity(asked, _words(wording), _words(name)) for name, wording in known.items()}
    best = max(scores.values(), default=0)
    return [name for name, score in scores.items() if score == best >= _LEAST_SIMILARITY]


def _words(text: str) -> set[str]:
    words = re.findall(r"\d+|[^\W\d_]+", comparable(text).replace("out of place", "unusual"))
    return {_TOPICS.get(_stem(word), _stem(word)) for word in words if word not in _IGNORED}


def _similarity(asked: set[str], wording: set[str], name: set[str]) -> float:
    """The Dice coefficient, in which a word of the name counts only where it was used."""
    known = wording | name
    numbers = [set(filter(str.isdigit, words)) for words in (asked, known)]
    if not (shared := asked & known) or (all(numbers) and numbers[0].isdisjoint(numbers[1])):
        return 0.0
    if len(shared) == 1 < len(asked):
        return 0.0
    dice = 2 * len(shared) / (len(asked) + len(wording | shared))
    return max(dice, _LEAST_SIMILARITY) if wording <= asked else dice
