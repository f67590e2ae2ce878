"""Checks each answerer that the settings use: its files, its networks, and its own tests."""

from collections.abc import Iterator

from insightsee_ros.answerers.base import Answerer, SelfTest
from insightsee_ros.answerers.catalog import Answerers
from insightsee_ros.core import Failure, Finding, SettingsError, Status
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.settings.settings import Settings
from insightsee_ros.settings.store import SettingsStore


def check_answerers(settings: Settings) -> Iterator[Finding]:
    answerers, titles, faults = Answerers(settings), set[str](), set[str]()
    for name, answerer in answerers.by_name.items():
        uses = [own for used, own in answerers.in_use() if used is answerer]
        try:
            yield from (Finding(grade, name, message) for grade, message in answerer.open_for_doctor())
            for network in {network for own in uses for network in answerer.needs(own).networks}:
                network.get()
            yield from _examined(answerer, titles) if uses else ()
        except SettingsError as error:
            if (fault := str(error)) not in faults:  # two answerers may read the same file
                faults.add(fault)
                yield Finding("failed", name, str(error))


def _examined(answerer: Answerer, titles: set[str]) -> Iterator[Finding]:
    """Two answerers may share a test, which is then run once."""
    for check in answerer.examine():
        if isinstance(check, Finding):
            yield check
        elif check.title not in titles:
            titles.add(check.title)
            yield _run(check)


def _run(test: SelfTest) -> Finding:
    try:
        with EngineRuntime(SettingsStore(test.settings)) as engine:
            if not test.settings.base_url:
                engine.load([engine.resolve(test.question)]).result()  # so that loading does not count as its time
            decision = engine.ask(test.question)
    except (Failure, SettingsError) as error:
        return Finding("failed", test.title, str(error))
    if decision.status not in (Status.ANSWERED, Status.UNSURE):
        return Finding("failed", test.title, decision.message)
    grade, message = test.grade(decision)
    return Finding(grade, test.title, message)
