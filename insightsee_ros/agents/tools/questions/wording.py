"""Reduces a question to one plain sentence, by removing the words that do not change what it asks."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from insightsee_ros.agents.tools.questions.places import PICTURE
from insightsee_ros.answers.phrases import plain_quotes

_ITEM = r"(?: (?:one|object|item|thing)s?)?"
WHICH = rf"(?:which|what){_ITEM}(?: of (?:these|the following|them|the two){_ITEM})?"

_POLITENESS = re.compile(
    r"^(?:please,? )?(?:(?:(?:can|could|would) you )?(?:please )?(?:tell me|check|say),? )?|,? please$"
)
_VIEWPOINT = re.compile(
    rf",? ?\b(?:(?:as )?(?:seen|shown|viewed) (?:in|from|by) (?:{PICTURE}|the camera|here)"
    rf"|(?:looking at|based on) {PICTURE}"
    r"|from (?:my|your|the (?:camera|viewer)'s) (?:point of view|viewpoint|perspective))\b(?:,(?= (?:is|are|wh|how)))?"
)
_IN_THE_PICTURE = re.compile(rf",? ?\b(?:anywhere )?(?:in|within) {PICTURE}(?![\w'])(?:,(?= (?:is|are|wh|how)))?")
_FILLER = re.compile(r" (?:right now|now|currently|at the moment|exactly|roughly|approximately)(?=$|,)| currently\b")
_INSTRUCTION = re.compile(r"(?:please )?(?:only )?(?:answer|reply|respond|return|say|choose|pick|select|give)\b:?(.*)")
_FORM_WORDS = re.compile(
    r"\b(?:with|using|in|only|just|either|an?|the|one|single|word|words|phrase|letter|number|option|options|answer|briefly"
    r"|correct|best|from|given|choices|directly|yes or no|true or false)\b|yes/no|'s\b|[\"',]"
)
_IS_IT_TRUE = re.compile(
    r"(?:is (?:this|the following)(?: statement| sentence| claim)?(?: about the (?:image|picture|photo))? "
    r"(?:true|correct)(?: or false)?|true or false|yes or no)[?:,.]? (?P<quoted>.+)"
    r"|(?:is it (?:true|correct|the case) that|(?:verify|confirm)(?: that)?|whether|if) (?P<clause>.+)"
    r"|(?P<first>.+?)[.,:] (?:true or false|is (?:this|that) (?:true|correct))"
)
_STATEMENT = re.compile(r"(?P<subject>.+?) (?P<verb>is|are)(?P<negation> not|n't)? (?P<rest>.+)")


class Sentence(NamedTuple):
    text: str
    """In lower case, with no final mark. A statement has been turned into a question."""
    is_negated: bool = False
    """Whether a "not" was taken out of a statement, so that yes and no change places."""
    mentions_the_picture: bool = False


def plain(text: str) -> str:
    return " ".join(re.sub('["\u201c\u201d]', "", plain_quotes(text)).lower().split()).strip(" .?!'")


def sentence_of(question: str) -> Sentence:
    text = _POLITENESS.sub("", _without_instructions(plain(question)))
    text = re.sub(r"\b(where|what|there)'s\b", r"\1 is", text)
    text = re.sub(rf"^where in ({PICTURE})\b", r"in which part of \1", text)
    shorter = _IN_THE_PICTURE.sub("", _VIEWPOINT.sub("", text))
    mentions_the_picture, text = shorter != text, _FILLER.sub("", plain(shorter).lstrip(", "))
    if wrapped := _IS_IT_TRUE.fullmatch(text):
        text = plain(wrapped[wrapped.lastgroup or 0])
    statement = _STATEMENT.fullmatch(text) if re.match(r"(?:the|an?|there|my|this|some\w*) ", text) else None
    if not statement:
        return Sentence(text, False, mentions_the_picture)
    rest, is_negated = statement["rest"], bool(statement["negation"])
    if statement["subject"] == "there" and rest.startswith("no ") and not is_negated:
        rest, is_negated = f"any {rest[3:]}", True
    return Sentence(f"{statement['verb']} {statement['subject']} {rest}", is_negated, mentions_the_picture)


def with_options(text: str) -> Iterator[tuple[str, list[str]]]:
    """The text as it is, and then each way to split it into a question and the options that follow it."""
    yield text, []
    for mark in re.finditer("[,:?] | - ", text):
        if " or " in (rest := text[mark.end() :]):
            yield text[: mark.start()], options_in(rest)


def options_in(text: str) -> list[str]:
    return re.split(r",? or (?:is it )?|, ", text)


def _without_instructions(text: str) -> str:
    """Drop a last sentence such as "Answer in one word". Of "Answer left or right", the options are kept."""
    *before, last = re.split(r"(?<=[.?!]) ", text)
    if not before:
        return text
    instruction = _INSTRUCTION.fullmatch(last)
    if not _FORM_WORDS.sub("", instruction[1] if instruction else last).strip():
        return text if last == "true or false" else plain(" ".join(before))
    options = re.sub(r"^(?: (?:with|only|just|either))*:? |'", "", instruction[1]) if instruction else last
    return f"{plain(' '.join(before))}, {options}" if " or " in options and " is " not in options else text
