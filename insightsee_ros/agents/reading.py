"""Reading the answer out of a reply. A reply holds an answer, says that it cannot tell, or is unreadable."""

import re
from dataclasses import dataclass

from insightsee_ros.agents.phrases import Found, find_choice, find_count, find_yes_no, first_sentence
from insightsee_ros.core.kind import Kind
from insightsee_ros.core.task import Task, normalise

CANNOT_TELL = ""
"""The answer of an agent that says it does not know."""

_LABEL = re.compile(r"(?i)(?:\bfinal )?\banswer[\" ]*[:=]")
_ANNOUNCEMENT = re.compile(r"(?i)\b(?:answer|(?:correct|best) (?:choice|option))(?: to .{1,40}?)? (?:is|would be)\b:?")
_REASON_LABEL = re.compile(r"(?i)^\W*reason(?:ing)?[\"* ]*:[\"* ]*")
_UNABLE = r"(?:cannot|can ?not|can't|could ?not|couldn't|unable to|not able to|impossible to|not possible to|hard to)"
_DOUBT = re.compile(
    rf"(?i)\b(?:{_UNABLE} (?:\w+ly )?(?:be )?(?:tell|told|say|know|sure|certain|determined?|answer(?:ed)?)"
    r"|(?:do not|don't) know|no idea|not (?:sure|certain)|unsure|uncertain|(?:it is|it's|is) (?:unclear|not clear)"
    r"|(?:not enough|insufficient) (?:information|detail|evidence))\b"
)
_DOUBT_ALONE = {"unclear", "unknown", "maybe", "unanswerable", "undetermined", "cannot_tell"}
_ABOUT_SOMETHING_ELSE = re.compile(r"(?i) (?:how|what|which|who|whose|why|where|its|their)\b")
# A model that got no picture, or declines, has failed. It has not seen that the answer is "no".
_FAILURE = re.compile(
    rf"(?i)\b(?:{_UNABLE}|do not|don't) (?:see|view|access|process) (?:an |any |the |your )?(?:image|picture|photo)s?"
    r"(?=\W*$|[.,;]| (?:attached|provided|you))"
    r"|\bno (?:image|picture|photo) (?:was |is |has been )?(?:provided|attached|given)"
    rf"|\bI(?: am|'m)? {_UNABLE} (?:help|assist|comply)|\b(?:as|just) an AI\b"
)
_GIBBERISH = re.compile(r"\ufffd|<\|?\w+\|?>|<!doctype|(\D{1,30}?)\1{7}", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    answer: str
    reason: str = ""
    span: tuple[int, int] = (0, 0)
    """Where the reply gives the answer. Empty when no tokens stand for it."""


def read(reply: str, task: Task, *, cut_off: bool = False) -> Reading | None:
    """None for a reply that cannot be read."""
    if cut_off:  # "1" may be the start of "12", and "No" of "Not sure"
        reply = "" if task.kind is Kind.TEXT else reply[: max(map(reply.rfind, ".,:)\n")) + 1]
    # Replacing one character by one keeps the offsets.
    plain = re.sub(r"[*`{}]", " ", reply).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    labels = list(_LABEL.finditer(plain))
    if labels:
        start = labels[-1].end()
        end = _end_of_answer(plain, start)
        reason = reply[: labels[-1].start()].strip('*`{", \n') or reply[end:].strip('*`}" \n')
        return _read_part(reply, plain, task, start, end, reason=reason)
    announced = [] if task.kind is Kind.TEXT else list(_ANNOUNCEMENT.finditer(plain))
    if not announced and _REASON_LABEL.match(reply):
        return None  # what a reason mentions need not be the answer
    return _read_part(reply, plain, task, announced[-1].end() if announced else 0, len(reply), reason=reply)


def _end_of_answer(plain: str, start: int) -> int:
    later = re.compile(r"(?i)[\s,\"]*\b(?:reason(?:ing)?|explanation)[\" ]*:").search(plain, start)
    return later.start() if later else len(plain)


def _read_part(reply: str, plain: str, task: Task, start: int, end: int, *, reason: str) -> Reading | None:
    part, reason = plain[start:end], _REASON_LABEL.sub("", reason).strip()
    if _FAILURE.search(plain):
        return None
    found = _find(reply[start:end], part, task)
    is_a_choice = found is not None and task.kind is Kind.CHOICE and _DOUBT.search(found.answer)
    if not is_a_choice and _doubts(part, task, found):
        return Reading(CANNOT_TELL, reason)
    if found is None:
        return None
    only_the_answer = len(reason.split()) <= 1 or normalise(reason) == normalise(found.answer)
    return Reading(found.answer, "" if only_the_answer else reason, (start + found.start, start + found.end))


def _find(original: str, part: str, task: Task) -> Found | None:
    if task.kind is Kind.YES_NO:
        return find_yes_no(part)
    if task.kind is Kind.CHOICE:
        return find_choice(part, task.candidates)
    if task.kind is Kind.COUNT:
        return find_count(part)
    text = part.strip()
    if text.count('"') == 2 and text[0] == text.rstrip(".")[-1] == '"':
        text = text.rstrip(".")[1:-1]
    if ". " not in text and "\n" not in text:
        text = text.removesuffix(".").rstrip()
    if not any(map(str.isalnum, text)) or _GIBBERISH.search(" ".join(text.split())):
        return None
    start = part.index(text)
    text = original[start : start + len(text)]
    answer = text.lower() if text.lower() in ("yes", "no") else text.replace("**", "")
    return Found(answer, start, start + len(text))


def _doubts(part: str, task: Task, found: Found | None) -> bool:
    if normalise(part) in _DOUBT_ALONE:
        return found is None or task.kind is Kind.TEXT
    if found is None:
        return bool(_DOUBT.search(part))
    if task.kind is Kind.TEXT:  # "A mug, but I cannot tell the brand" is an answer
        return bool(_DOUBT.search(re.split(r"\b(?:but|though|although)\b", first_sentence(part))[0]))
    return any(
        doubt.start() < found.start or not _ABOUT_SOMETHING_ELSE.match(part, doubt.end())
        for doubt in _DOUBT.finditer(part)
    )
