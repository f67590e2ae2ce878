"""From a question to a Query.

Every pattern must match the whole sentence, and every choice must be understood. A question with any other word in it
is not read at all, because that word may change what is asked.
"""

import re
from dataclasses import replace

from insightsee_ros.agents.tools.questions.places import PICTURE
from insightsee_ros.agents.tools.questions.queries import HowMany, Presence, Query, Where
from insightsee_ros.agents.tools.questions.things import Thing, only_subject, thing_named
from insightsee_ros.agents.tools.questions.where import in_which_place, whether_it_is_there, which_of_two
from insightsee_ros.agents.tools.questions.wording import WHICH, Sentence, plain, sentence_of, with_options
from insightsee_ros.answers.kinds.count import COUNT, NUMBER_WORDS
from insightsee_ros.answers.phrases import meaning
from insightsee_ros.answers.task import Task

_LONGEST_TEXT = 250  # no longer question is simple, and the patterns would take long to refuse it
_THERE = r"(?: (?:visible|present|shown|seen|pictured|here|there|around|in sight|anywhere|at all))*"
_SHOWS = r"does (?:the|this) (?:image|picture|photo|frame|scene|camera) (?:show|contain|include|have|see)"
_IS_THERE = re.compile(
    rf"(?:(?:is|are) there|(?:can|do) (?:you|i|we) (?:see|spot|find)|{_SHOWS}) (?P<thing>.+?){_THERE}"
)
_IS_VISIBLE = re.compile(rf"(?:(?:is|are) |can |(?=any))(?P<thing>.+?)(?: be)?(?P<there>{_THERE})")
_WHICH_IS_THERE = re.compile(
    rf"{WHICH} (?:(?:is|are)(?P<not> not|n't| missing| absent)?|appears?|can be|(?:can|do) (?:you|i|we) see)"
    rf"(?P<there>{_THERE})"
)
_HOW_MANY = re.compile(
    rf"(?:how many (?P<thing>.+?)(?: (?:are|is|appear|can be|(?:can|do) (?:you|i|we) (?:see|count)))?"
    rf"|(?:count the|(?:count|what is) the (?:total )?number of) (?P<first>.+?)){_THERE}(?: in total)?"
)


def query_of(task: Task) -> Query | None:
    """None unless the question and all its choices are understood."""
    if max(map(len, (task.question, *task.candidates))) > _LONGEST_TEXT:
        return None
    query = _query(sentence := sentence_of(task.question), task)
    if isinstance(query, Where) and (sentence.mentions_the_picture or re.search(f"of {PICTURE}", sentence.text)):
        return replace(query, names_the_picture=True)
    return query


def subject_of(task: Task) -> Thing | None:
    """The one thing that a question is about, if the question is about nothing but how that thing looks."""
    is_simple = len(task.question) <= _LONGEST_TEXT and not query_of(task)
    return only_subject(sentence_of(task.question).text) if is_simple else None


def _query(sentence: Sentence, task: Task) -> Query | None:
    choices = {choice: plain(choice) for choice in task.candidates}
    if task.in_words:
        yes, no = sorted(task.candidates, key=lambda answer: (meaning(answer) == "no") != sentence.is_negated)
        return whether_it_is_there(sentence, yes, no) or _whether_there_is_one(sentence, yes)
    if sentence.is_negated:
        return None
    if task.kind is COUNT:
        return _how_many(sentence, {})
    if not (choices or task.kind.is_free_text):
        return None
    where = in_which_place(sentence, choices) or which_of_two(sentence, choices)
    return where or (_which_is_there(sentence, choices) or _how_many(sentence, choices) if choices else None)


def _whether_there_is_one(sentence: Sentence, yes: str) -> Presence | None:
    match = _IS_THERE.fullmatch(sentence.text) or _IS_VISIBLE.fullmatch(sentence.text)
    if match and (match.re is _IS_THERE or match["there"] or sentence.mentions_the_picture):
        return Presence({yes: there}) if (there := thing_named(match["thing"])) else None
    return None


def _which_is_there(sentence: Sentence, choices: dict[str, str]) -> Presence | None:
    things = {choice: thing for choice, text in choices.items() if (thing := thing_named(text))}
    if len(set(things.values())) < len(choices):
        return None
    for asked, options in with_options(sentence.text):
        match = _WHICH_IS_THERE.fullmatch(asked)
        is_about_seeing = match and (match["there"] or sentence.mentions_the_picture or asked.endswith(" see"))
        if match and is_about_seeing and all(map(thing_named, options)):
            return Presence(things, asks_for_absence=bool(match["not"]))
    return None


def _how_many(sentence: Sentence, choices: dict[str, str]) -> HowMany | None:
    match = _HOW_MANY.fullmatch(sentence.text)
    numbers = {
        choice: int(text) if text.isdecimal() else NUMBER_WORDS.get(text, -1) for choice, text in choices.items()
    }
    if match and -1 not in numbers.values() and (thing := thing_named(match["thing"] or match["first"])):
        return HowMany(thing, numbers)
    return None
