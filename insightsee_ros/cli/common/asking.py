"""Asking one question about a picture file, as `ask` and `locate` do."""

from concurrent.futures import wait
from dataclasses import replace

from insightsee_ros.cameras.pictures import read_picture
from insightsee_ros.core import Decision, Failure, Frame, Question
from insightsee_ros.engine.runtime import EngineRuntime, TurnListener
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.store import SettingsStore


def ask_about_file(
    question: Question, image: str, settings: Settings, on_turn: TurnListener | None = None
) -> tuple[Decision, Frame | None]:
    """The Decision, and the picture if it could be read. Loading a model does not count against the timeout."""
    with EngineRuntime(SettingsStore(settings)) as engine:
        try:
            request = engine.resolve(replace(question, image=image))  # a bad question must not start a download
            engine.pipeline.resolver.refuse_the_past(request)
            frame = read_picture(image, request.stands_for[0].content if request.stands_for else "auto")
            if not settings.base_url:
                engine.load([request]).result()
            # A server has nothing to load, and only the request has a deadline and a fallback for it.
            wait([network.start() for network in engine.pipeline.needs(request).networks])
        except Failure as failure:
            return engine.submit(question, refusal=failure).decision.result(), None
        return engine.ask(replace(question, image=frame), on_turn=on_turn), frame
