"""Finds the things that a question names, in the form in which the detector is asked for them."""

import re

_MAX_WORDS, _MAX_LETTERS = 3, 30
_DETERMINER = r"the|an?|any|some|this|that|these|those|my|your|our"
_PERSON = re.compile(r"(?:any|some)(?:one|body)|people|humans?")
_PLURALS = ("(?<=child)ren", ""), (r"\b(wo)?men", r"\1man"), ("ies", "y"), ("(?<=ni)ves", "fe"), ("(?<=l)ves", "f")
_PLURAL_S = r"(?:(?<=ch|sh|ss)|(?<=x)|(?<=bus))es$|(?<![aisu])s$"
# A phrase with one of these words says more than the detector can tell, or names nothing that it could look for.
_NOT_IN_A_NAME = re.compile(
    rf"{_DETERMINER}|i|me|you|we|us|he|she|it|they|them|his|her|its|their|there|here|which|what|who|whose|where|how"
    r"|is|are|am|was|were|be|been|has|have|had|do|does|did|not|no|non|never|none|neither|nor|and|or|but|if|than|as"
    r"|of|in|on|at|to|by|for|from|with|without|near|next|beside|behind|between|under|over|above|below|inside|outside"
    r"|into|onto|off|up|down|out|around|across|through|against|along|beneath|underneath|opposite"
    r"|left|right|top|bottom|upper|lower|middle|cent(?:er|re)|front|back|rear|far|side|corner|edge|end|half"
    r"|all|both|each|every|either|only|just|still|also|other|another|same|different|more|most|less|least|fewer|many"
    r"|few|several|enough|too|ones?|two|three|four|five|six|seven|eight|nine|ten|first|second|third|fourth|last"
    r"|\w+most|(?!v?est$|chest$|nest$)\w+est|(?:some|any|no|every)thing|things?|objects?|items?|parts?"
    r"|images?|pictures?|photos?|frames?|views?|scenes?"
)
_NO_NOUN = re.compile(r"\w{2,}(?:ing|ed)|\w{4,}ly")
_ABOUT_ONE_THING = re.compile(
    r"(?:is|are) the (?P<described>.+?) (?:\w+ing(?: an?)?(?: \w+){1,2}|(?:\w+ly )?\w+(?: or \w+)?)"
    r"|(?:does|do) the (?P<having>.+?) have(?: an?| any)?(?: \w+){1,2}"
    r"|what (?:\w+ (?:is|are)|is the \w+ of|is \w+ on) the (?P<asked>.+)"
)


class Thing(str):
    """A name in the singular, with its attributes, such as "red cup". Nothing shows that it names an object."""

    @property
    def is_one_word(self) -> bool:
        """Any further word may be an attribute, and the detector takes any cup for "a red cup"."""
        return " " not in self


def thing_named(phrase: str) -> Thing | None:
    """The thing that the whole of a lower-case phrase names, if it is no more than a noun and its attributes."""
    words = re.sub(rf"^(?:{_DETERMINER}) ", "", phrase).replace("-", " ").split()
    if not 0 < len(words) <= _MAX_WORDS or len("".join(words)) > _MAX_LETTERS:
        return None
    if not all(re.fullmatch("[a-z]+", word) and not _NOT_IN_A_NAME.fullmatch(word) for word in words):
        return None
    if any(map(_NO_NOUN.fullmatch, words[1:])):  # "the cat lying" and "the man holding cups" are clauses
        return None
    return Thing(" ".join([*words[:-1], _singular(words[-1])]))


def only_subject(sentence: str) -> Thing | None:
    """The thing that a sentence such as "is the cup chipped" is about, if nothing around that thing matters."""
    if not (match := _ABOUT_ONE_THING.fullmatch(sentence)):
        return None
    rest = set(sentence[match.end(match.lastindex or 0) :].split()) - {"a", "an", "any", "or", "have"}
    return None if any(map(_NOT_IN_A_NAME.fullmatch, rest)) else thing_named(match[match.lastindex or 0])


def _singular(word: str) -> str:
    if _PERSON.fullmatch(word):
        return "person"
    for plural, singular in _PLURALS:
        word = re.sub(f"{plural}$", singular, word)
    return re.sub(_PLURAL_S, "", word)
