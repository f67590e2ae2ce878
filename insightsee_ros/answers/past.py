"""Recognises an English question about a past time, which one picture cannot answer.

The past tense alone is no such sign: "Has the bin been emptied?" and "What was left on the table?" ask about what is
in view now.
"""

import re

_UNIT = (
    r"(?:(?:milli)?seconds?|ms|secs?|s|minutes?|mins?|hours?|hrs?|h|days?|weeks?|months?|years?|moments?|while|shifts?)"
)
_AMOUNT = (
    r"(?:\d+(?:\.\d+)?|an?|half|few|several|couple|of|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty)"
)
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_CLOCK = r"(?:\d{1,2}:\d\d|\d{1,2}(?:\.\d\d)? ?[ap]\.?m\b|noon|midnight|lunch(?:time)?)"
_WE = r"(?:you|we|i|the robot|the camera)"
_COMING_AND_GOING = (
    r"(?:last|seen|open(?:ed)?|closed|(?:re)?moved|left|emptied|clear|blocked"
    r"|t?here|(?:in|at|on) the|(?:on|off)(?=\W*$))"
)


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)})\b")


_IN_ANY_TENSE = _any_of(
    rf"(?:(?:{_AMOUNT} ?)?{_UNIT}\.?|long|time) ago|yesterday(?!'s)|earlier (?:today|in the day)",
    rf"(?<!the )(?<!from )last (?:night|week(?:end)?|month|year|shift|time|{_DAY})(?!'s)",
    rf"(?:in|within|during|over|for) (?:the )?(?:last|past|previous) (?:{_AMOUNT}[ -]?){{0,4}}{_UNIT}(?! of\b|'s)",
    rf"since (?:{_CLOCK}|{_DAY}|this \w+|earlier|(?:the|your|my|our) (?:last|previous) \w+)",
    rf"since {_WE} (?:last|were|was|left)|the last time (?!on|in|of)\w+|last (?:seen|saw|spotted)",
    rf"(?:where did|have|has|had) {_WE} (?:\w+ )?seen?(?!.{{0,200}} th(?:is|e) (?:picture|image|photo|frame))",
    # Any other "When was it ...?" may ask for a date on the thing, such as when it was packed.
    rf"(?:when|what time) (?:did|(?:was|were) (?:[\w'-]+ ){{1,6}}{_COMING_AND_GOING})",
    r"how (?:long|often|many times) (?:did|has|have|had)(?!.{0,200} (?:printed|written|drawn))",
    r"(?:different|changed|moved) from last \w+",
)
_IN_THE_PAST_TENSE = _any_of(
    rf"(?:at|around|before|after|between|by|until) (?:about )?{_CLOCK}|on {_DAY}",
    r"today|this (?:morning|afternoon|evening|week)",
    r"(?:during|over|in) the (?:night|weekend)|on \d{4}-\d\d-\d\d",
    r"overnight|previously|just now|ever|(?:earlier|before|recently|lately)(?=\W*$)",
    r"(?:on|in|during) (?:the|your|my|our) (?:last|previous) (?:round|visit|patrol|frame|lap)",
)
_VERB = re.compile(
    r"\b(?:(is|are|am|do|does|can|could|will|would|should|may|must|\w+'s)"
    r"|(was|were|did|has|have|had|came|went|left|took|saw|fell|\w{3,}ed))(?:n't)?\b"
)
_INDIRECT = re.compile(r"^(?:can|could|do|would) (?:you|we) (?:please )?(?:tell|know|say|check|remember|see)\b")
_QUOTED = re.compile(r"\"[^\"]*\"|\u201c[^\u201d]*\u201d|(?<!\w)'[^']*'(?!\w)")
# The past that these ask about is written down in the picture, or shows in its age.
_IN_VIEW = _any_of(
    r"according to|dated|stamped|expired?|built|manufactured|published|inspected|serviced|calibrated",
    r"(?:is|are|does|do) (?:\w+ ){0,4}(?:say|read|show|display|written|printed)(?:ing)?|says",
    r"^when .{0,200}(?:on|from) the (?:\w+ )?(?:label|tag|sticker|receipt|plaque|timestamp)",
    r"(?:picture|photo\w*|image) (?:\w+ )?taken",
)


def past_time_in(question: str) -> str:
    """The words that name a past time, or "" if there are none."""
    text = _QUOTED.sub("", " ".join(question.lower().replace("\u2019", "'").split()))
    for sentence in re.split(r"(?<=[.?!]) (?!ago)", text):
        is_a_statement = sentence.endswith(".") and "?" in text  # such as "I moved it yesterday. Is it here?"
        if is_a_statement or _IN_VIEW.search(sentence):
            continue
        is_past = bool((verb := _VERB.search(_INDIRECT.sub("", sentence))) and verb[2])
        if named := _IN_ANY_TENSE.search(sentence) or (_IN_THE_PAST_TENSE.search(sentence) if is_past else None):
            return named[0]
    return ""
