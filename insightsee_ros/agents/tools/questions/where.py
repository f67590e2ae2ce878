"""Reads the questions that ask where a thing is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from insightsee_ros.agents.tools.questions.places import PART, Origin, origin_named, place_named, with_one_origin
from insightsee_ros.agents.tools.questions.queries import Where
from insightsee_ros.agents.tools.questions.things import Thing, thing_named
from insightsee_ros.agents.tools.questions.wording import WHICH, Sentence, options_in, with_options

_IS = r"(?:is|are|(?:can|do) (?:you|i|we) (?:see|find|spot))"
_POSTURE = r"(?:located|positioned|situated|placed|found|shown|seen|visible)"
_SITS = rf"(?: {_POSTURE})?"
_APPEARS = r"(?:appear|lie|sit|stand)"
_RELATIVE = r"(?:relative to|in relation to|with respect to|compared (?:to|with)|from(?= (?:me|you|us)$))"
_THING_IS = (
    rf"(?:{_IS} (?P<thing>.+?){_SITS}|(?:does|do) (?P<appearing>.+?) {_APPEARS}|(?P<first>.+?) (?:is|are){_SITS})"
)
_WHERE = [
    re.compile(pattern)
    for pattern in (
        rf"where {_THING_IS}(?:,? {_RELATIVE} (?P<origin>.+))?",
        rf"{_RELATIVE} (?P<origin>[^,]+), where {_THING_IS}",
        rf"(?:(?:in|on|at|to) )?(?:which|what) (?P<part>{PART})(?: of (?P<origin>.+?))? {_THING_IS}(?: in| on| at)?",
        rf"(?:which|what) (?P<part>{PART}) of (?P<origin>.+?) (?:contains|shows|has|holds) (?P<thing>.+)",
        rf"(?:in )?(?:which|what) direction (?:is|are) (?P<thing>.+?){_SITS} (?:from|{_RELATIVE}) (?P<origin>.+)",
        rf"what is the (?:relative )?(?:position|location) of (?P<thing>.+?)(?: {_RELATIVE} (?P<origin>.+))?",
    )
]
_NOWHERE = re.compile(r"neither|none(?: of (?:these|them|the above))?|nowhere|not (?:visible|there|present)|absent")


def whether_it_is_there(sentence: Sentence, yes: str, no: str) -> Where | None:
    """A question such as "Is the cup left of the laptop?"."""
    for thing, rest in _subjects(sentence.text):
        if (place := place_named(rest)) and (places := with_one_origin([place])):
            may_be_absent = not re.match(r"(?:is|are|does|do) (?:the|this|that|my|your|our) ", sentence.text)
            return Where(thing, {yes: places[0]}, no, may_be_absent)
    return None


def in_which_place(sentence: Sentence, choices: dict[str, str]) -> Where | None:
    """Either "Is the cup on the left or on the right?", or "Where is the cup?" with or without such options."""
    for thing, rest in _subjects(sentence.text):
        if " or " in rest and (where := _among(thing, options_in(rest), choices, "")):
            return where
    for asked, options in with_options(sentence.text):
        for match in filter(None, (pattern.fullmatch(asked) for pattern in _WHERE)):
            groups = match.groupdict()
            subject = thing_named(groups["thing"] or groups["appearing"] or groups["first"])
            origin = origin_named(groups["origin"]) if groups["origin"] else ""
            if not subject or origin is None or (isinstance(origin, Thing) and groups.get("part", "side") != "side"):
                continue
            options = options or ([] if choices else _usual_options(origin, groups.get("part")))
            if where := _among(subject, options, choices, origin):
                return where
    return None


def which_of_two(sentence: Sentence, choices: dict[str, str]) -> Where | None:
    """A question such as "Which is further left, the cup or the laptop?"."""
    for asked, options in with_options(sentence.text):
        offered = choices or {option: option for option in options}
        match = re.fullmatch(rf"{WHICH} is{_SITS} (.+)", asked)
        place = match and place_named(re.sub(r"^(?:further|farther|more) (?=left|right)", "to the ", match[1]))
        is_a_direction = place and place.origin in ("", "it") and None in (place.across, place.down)
        if place and is_a_direction and len(offered) == 2 and all(map(thing_named, options)):
            (first, second), (thing, other) = offered, map(thing_named, offered.values())
            if thing and other:
                place = replace(place, origin=other)
                return Where(thing, {first: place, second: place.opposite()})
    return None


def _usual_options(origin: Origin, part: str | None) -> list[str]:
    """An open "Where is the mug?" has none, because it wants an answer such as "on the table"."""
    if part in ("side", "half") or origin == "viewer":
        return ["left", "right"] if part else ["left", "ahead", "right"]
    if isinstance(origin, Thing):
        return ["left", "right", "above", "below"]
    if part in ("corner", "quadrant", "quarter"):
        return [f"{down} {across}" for down in ("top", "bottom") for across in ("left", "right")]
    cells = [f"{down} {across}" for down in ("top", "middle", "bottom") for across in ("left", "middle", "right")]
    return cells if part else []


def _among(thing: Thing, options: list[str], choices: dict[str, str], origin: Origin) -> Where | None:
    """`options` are those in the question's text. They are the answers if there are no choices."""
    repeated = rf"^(?:it is|it's|they are|(?:the )?{thing}s? (?:is|are)) "
    offered = {choice: re.sub(repeated, "", text) for choice, text in choices.items() if not _NOWHERE.fullmatch(text)}
    named = [place_named(text, is_option=True) for text in (*offered.values(), *options)]
    if not all(named) or not (places := with_one_origin(list(filter(None, named)), origin)):
        return None
    answers = dict(zip(offered, places, strict=False)) if choices else {place.name: place for place in places}
    is_distinct = len({(place.across, place.down) for place in answers.values()}) == len(answers) > 1
    return Where(thing, answers) if is_distinct else None


def _subjects(text: str) -> Iterator[tuple[Thing, str]]:
    """Each way to read a text such as "is the red cup on the left" as a thing and the words after it."""
    if match := re.fullmatch(rf"(?:(?:is|are) there|{_IS}|(?P<does>does|do)) (.+)", text):
        words, verb = match[2].split(), f"{_APPEARS} " if match["does"] else f"(?:{_POSTURE} )?"
        for count in range(1, len(words)):
            thing, rest = thing_named(" ".join(words[:count])), re.fullmatch(f"{verb}(.+)", " ".join(words[count:]))
            if thing and rest:
                yield thing, rest[1]
