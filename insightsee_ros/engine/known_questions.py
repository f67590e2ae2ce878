"""The questions that have settings or a classifier of their own, and the one that a paraphrase probably means."""

from contextlib import suppress

from insightsee_ros.answerers.base import TaughtAnswerer
from insightsee_ros.answers.paraphrases import Known, probably_meant
from insightsee_ros.core import Failure, Question, comparable, listed
from insightsee_ros.core.activity import KnownQuestion
from insightsee_ros.engine.resolver import Resolver
from insightsee_ros.settings.settings import Settings


def known_questions(resolver: Resolver, settings: Settings) -> list[KnownQuestion]:
    return _described(list(_wordings(resolver, settings)), resolver, settings)


def meant_by(text: str, resolver: Resolver, settings: Settings) -> list[KnownQuestion]:
    """The known questions that a text probably means, if it does not ask for one of them."""
    known = _wordings(resolver, settings)
    if comparable(text) in {comparable(words) for key, own in known.items() for words in (key, own.wording)}:
        return []
    return _described(probably_meant(text, known), resolver, settings)


def advice_to_ask(meant: list[KnownQuestion]) -> str:
    """The end of a Decision's message."""
    titles = [f"{known.name} ({known.question!r})" if known.name else repr(known.question) for known in meant]
    unused = "tested classifier" if any(known.taught for known in meant) else "own settings"
    way = "by name" if all(known.name for known in meant) else "in those words"
    return f"You probably meant the question {listed(titles)}. If so, ask {way}, or its {unused} will not be used."


def _wordings(resolver: Resolver, settings: Settings) -> dict[str, Known]:
    """Each question, by the text that asks for it."""
    answerer = resolver.answerers.of(settings.strategy)
    taught = answerer.wordings() if isinstance(answerer, TaughtAnswerer) else []
    known = {wording: Known(wording) for wording in taught if not settings.names_for(Question(wording))}
    for name, named in settings.questions.items():
        related = [name, *named.choices, *["gauge"] * (named.kind == "number")]
        known[name] = Known(named.question, " ".join(related))
    return known


def _described(texts: list[str], resolver: Resolver, settings: Settings) -> list[KnownQuestion]:
    described = []
    for text in texts:
        with suppress(Failure):  # several classifiers may share a wording, and then it cannot be asked
            request = resolver.resolve(Question(text), settings)
            task = request.task
            described.append(
                KnownQuestion(
                    name=request.name,
                    question=task.question,
                    kind=task.kind.name,
                    answers=task.candidates,
                    expect=task.expect,
                    taught=isinstance(resolver.answerers.of(request.strategy), TaughtAnswerer),
                    at_station=request.station is not None,
                )
            )
    return described
