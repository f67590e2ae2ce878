"""The second look at a frame that ranks well: with the detector, or with a classifier or the agents."""

import asyncio
import difflib
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from insightsee_ros.answerers.base import TaughtAnswerer
from insightsee_ros.answerers.request import Request
from insightsee_ros.answers.past import past_time_in
from insightsee_ros.answers.targets import checked_targets
from insightsee_ros.cameras.transforms import upright
from insightsee_ros.core import Decision, Failure, Frame, Question, Roi, Status, listed
from insightsee_ros.core.locating import Search
from insightsee_ros.core.recalling import Recall
from insightsee_ros.engine.resolver import Resolver
from insightsee_ros.networks.catalog import SIGLIP
from insightsee_ros.networks.detector.selection import GOOD_SCORE, MIN_SCORE
from insightsee_ros.networks.siglip.siglip import TextVector, siglip_input
from insightsee_ros.settings.locating import MODEL_DETECTOR
from insightsee_ros.settings.settings import Settings

Ask = Callable[[Question], Awaitable[Decision]]

# SigLIP's logits. Its sigmoid is the chance that the text is the picture's own caption, so a small thing scores low.
SURE = -3.0
"""From here, the words describe the picture as a whole, and no box is needed."""
LIKELY = -6.0
"""From here, a picture in which the detector finds nothing stays in doubt."""
POSSIBLE = -10.0
"""From here, a picture is a candidate, and "none" is not an answer until it has been checked."""
_UNSCORED = 0.5  # the score of a box that has none, or that was not needed
_CLOSE_UP, _LEAST_BOX = 1.3, 48  # a close-up's side, relative to its box; and pixels
_LOGITS_A_STEP = 4.0  # spreads the scores over 0 to 1

_PASSED_ON = ("context", "strategy", "on_doubt", "min_confidence", "temperature", "seed")
_QUESTION_WORD = re.compile(r"(?i)(?:is|are|does|do|has|have|was|were|did|when|where)\s")


class Seen(IntEnum):
    UNCHECKED, YES, NO, DOUBT, PRESUMED = range(5)
    """PRESUMED is for a frame within a stay, in which a frame that ranks lower has shown the thing."""


class Outcome(NamedTuple):
    seen: Seen
    score: float = 0.0
    is_free: bool = False
    """Whether no network was run."""


class Check(ABC):
    request: Request
    """The request that is made of each frame, without the frame."""
    caption: str
    """The text by which frames are ranked. Without one, the newest are checked first."""
    text: TextVector | None = None
    """The caption's vector, after `load`."""
    is_a_question = False
    """The ranking says little about the answer to a question, so it then rules no frame in or out."""
    is_taught = False
    """A classifier is so fast that it checks every frame."""
    camera = ""
    """The camera of a named or taught question."""

    async def load(self) -> None:
        if self.caption:
            self.text = await asyncio.to_thread((await SIGLIP.ready()).text_vector, self.caption)

    @abstractmethod
    async def of(self, frame: Frame, rotation: int, logit: float, ask: Ask, *, within_a_stay: bool) -> Outcome: ...


class ByDetector(Check):
    def __init__(self, recall: Recall, resolver: Resolver, settings: Settings) -> None:
        self.caption, self._is_built_in = _caption(recall.text), settings.detector != MODEL_DETECTOR
        self._search = Search.of(recall.text.strip())
        # The built-in detector refuses a long or foreign text. That is met in `of`, because SigLIP can still rank it.
        self.request = resolver.resolve(Search.of("thing") if self._is_built_in else self._search, settings)

    async def of(self, frame: Frame, rotation: int, logit: float, ask: Ask, *, within_a_stay: bool) -> Outcome:
        """Among many frames, the detector alone draws some box for almost any words. So SigLIP must agree with it.

        With a box of the detector's GOOD_SCORE, the frame or a close-up of the box must be a candidate. A stronger
        box needs less, and a weaker one more. A stay that has begun goes on with any box.
        """
        if logit >= SURE:
            return Outcome(Seen.YES, _score(logit + _strength(_UNSCORED)), is_free=True)
        least = (MIN_SCORE / 2 if within_a_stay else MIN_SCORE) if self._is_built_in else None
        try:
            decision = await ask(replace(self._search, image=(frame := upright(frame, rotation)), min_score=least))
        except Failure as failure:
            if failure.status is Status.BAD_REQUEST and self._is_built_in:
                return Outcome(Seen.DOUBT if logit >= POSSIBLE else Seen.NO)
            raise
        if best := next(iter(decision.regions), None):
            bar = POSSIBLE - (strength := _strength(best.confidence or _UNSCORED))
            if within_a_stay or logit >= bar or await asyncio.to_thread(self._close_up, frame, best.roi) >= bar:
                return Outcome(Seen.YES, _score(logit + strength))
        return Outcome(Seen.DOUBT if logit >= LIKELY else Seen.NO)

    def _close_up(self, frame: Frame, box: Roi) -> float:
        """The logit of a square around the box."""
        assert self.text
        half = round(_CLOSE_UP * max(box.width, box.height, _LEAST_BOX) / 2)
        x, y = box.x_offset + box.width // 2, box.y_offset + box.height // 2
        square = Frame(frame.pixels[max(0, y - half) : y + half, max(0, x - half) : x + half])
        return float(self.text.weights @ SIGLIP.get().picture_vector(siglip_input(square)) + self.text.bias)


class ByQuestion(Check):
    def __init__(self, recall: Recall, resolver: Resolver, settings: Settings, *, is_a_question: bool) -> None:
        asked = Question(recall.text, kind=recall.kind, expect=recall.expect)
        asked = asked if is_a_question else Question(question_about(recall.text), kind="yes_no")
        self._asked = replace(asked, **{option: getattr(recall, option) for option in _PASSED_ON})
        self.request, self.is_a_question = resolver.resolve(self._asked, settings), is_a_question
        task, is_taught = self.request.task, isinstance(resolver.answerers.of(self.request.strategy), TaughtAnswerer)
        if not (task.expect or task.in_words) or (past_time_in(task.question) and not is_taught):
            raise _refusal(
                f"{recall.text!r} does not say which frames to look for. Give a few words, such as 'ladder'. "
                "Or give a question about one picture, with expect unless the answer to look for is yes."
            )
        if len(self.request.question.cameras) > 1:
            raise _refusal(f"{self.request.name} needs several cameras at once, but frames are searched one by one.")
        self.is_taught = is_taught
        self._wanted = replace(task, expect=task.expect or task.candidates[task.in_words.index("yes")])
        self.camera = next(iter(settings.cameras_of(self.request.name))) if self.request.name or is_taught else ""
        wording = f"{task.question} {'' if task.in_words else task.expect}".strip()
        self.caption = "" if is_taught or task.expect == "no" else wording if is_a_question else _caption(recall.text)

    async def of(self, frame: Frame, rotation: int, logit: float, ask: Ask, *, within_a_stay: bool) -> Outcome:
        frame = frame if self.camera else upright(frame, rotation)  # the engine turns it after it has cut a region
        if (decision := await ask(replace(self._asked, image=frame))).status is not Status.ANSWERED:
            return Outcome(Seen.DOUBT)
        is_wanted = self._wanted.meets_expectation(decision.answer)
        return Outcome(Seen.YES, decision.confidence or 1.0) if is_wanted else Outcome(Seen.NO)


def check_for(recall: Recall, resolver: Resolver, settings: Settings) -> Check:
    """Raises a `bad_request` Failure, also for an option that would have no effect."""
    text = recall.text.strip()
    if settings.names_for(Question(text)) or text.endswith("?") or _QUESTION_WORD.match(text):
        return ByQuestion(recall, resolver, settings, is_a_question=True)
    if not text:
        raise _refusal("The text is empty. Give a few words, such as 'ladder', or the name of a question.")
    checked_targets([text])
    if "_" in text and (near := difflib.get_close_matches(text.lower(), settings.question_names, cutoff=0.8)):
        raise _refusal(f"No question has the name {text!r}. Use {listed(near)}, or give words with spaces.")
    if recall.kind.strip().lower() not in ("", "auto", "count"):
        raise _refusal(f"kind is {recall.kind!r}, but the answer is the number of sightings. Leave kind out.")
    if recall.strategy:
        return ByQuestion(recall, resolver, settings, is_a_question=False)
    if given := [option for option in _PASSED_ON if getattr(recall, option) not in (None, "")]:
        raise _refusal(f"{given[0]} has no effect when the detector checks the frames. Leave it out, or set strategy.")
    return ByDetector(recall, resolver, settings)


def question_about(words: str) -> str:
    return f"Does the picture show {_with_article(words)}?"


def _caption(words: str) -> str:
    """SigLIP was trained on captions, and its logits are lower and less even for a bare noun."""
    return f"a photo of {_with_article(words)}."


def _with_article(words: str) -> str:
    words = " ".join(words.replace("_", " ").split()).rstrip(".")
    return words if re.match(r"(?i)(?:an?|the|my|your|our|some\w*|two|three|\d+) ", words) else f"a {words}"


def _strength(box_score: float) -> float:
    """The box's logit, less that of a box with the detector's GOOD_SCORE."""
    return math.log(box_score / max(1 - box_score, 1e-6)) - math.log(GOOD_SCORE / (1 - GOOD_SCORE))


def _score(logit: float) -> float:
    return 1 / (1 + math.exp((POSSIBLE - logit) / _LOGITS_A_STEP))


def _refusal(message: str) -> Failure:
    return Failure(Status.BAD_REQUEST, message)
