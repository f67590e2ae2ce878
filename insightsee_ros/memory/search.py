"""`insightsee search`: the frames are those of bags, folders, records and stored memories."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from typing import Any, NamedTuple, cast

from insightsee_ros.answerers.request import Request
from insightsee_ros.core import Failure, InputError, SettingsError, Status, printable, user_path
from insightsee_ros.core.recalling import DEFAULT_MAX_RESULTS, Match, SearchDecision, SourceSearch
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.memory.checks import Check
from insightsee_ros.memory.coverage import described
from insightsee_ros.memory.indexes.opening import sources_at
from insightsee_ros.memory.job import FindingJob, Found, Gathered, plan
from insightsee_ros.memory.source import Source
from insightsee_ros.memory.store import StoredFrame
from insightsee_ros.networks.catalog import SIGLIP

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]


class Searched(NamedTuple):
    decision: SearchDecision
    found: list[Found]
    """For each match, where its picture is."""
    request: Request | None
    """The request that checked each frame."""


@contextmanager
def searching(engine: EngineRuntime, search: SourceSearch, paths: Paths, *, topic: str) -> Iterator[Searched]:
    """The sources stay open within the block. Indexing them and loading the models do not count towards the timeout."""
    with ExitStack() as stack:
        try:
            check, _ = plan(search, engine.pipeline.resolver, engine.settings)  # a bad request must start no download
            if search.since or search.cameras:
                raise InputError("since and cameras have no effect on a search of files. Leave them out.")
            sources = _opened(paths, stack, topic, engine)
            loading = engine.load([check.request])
            SIGLIP.start()
            for source in sources:
                source.update()
            SIGLIP.get()
            loading.result()
        except (Failure, SettingsError, OSError) as error:
            status = Status.BAD_REQUEST if isinstance(error, InputError) else Status.MODEL_ERROR
            refusal = error if isinstance(error, Failure) else Failure(status, str(error))
            searched = Searched(cast(SearchDecision, engine.submit(search, refusal=refusal).wait()), [], None)
        else:
            job = cast(_SearchJob, engine.submit(search, job=partial(_SearchJob, sources)))
            searched = Searched(cast(SearchDecision, job.wait()), job.found, check.request)
        yield searched


def _opened(paths: Paths, stack: ExitStack, topic: str, engine: EngineRuntime) -> list[Source]:
    """A source that is named twice is searched once."""
    if not (given := [paths] if isinstance(paths, str | PathLike) else paths):
        raise InputError("There is nothing to search. Give a bag, a folder of pictures, records or a memory.")
    opened = [own for path in given for own in sources_at(user_path(path), stack, topic=topic, camera=engine.settings)]
    return list({source.store.file.resolve(): source for source in opened}.values())


class _SearchJob(FindingJob):
    newest_first = False

    def __init__(self, sources: list[Source], *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._sources = sources
        self.found: list[Found] = []

    def _gather(self, check: Check) -> Gathered:
        """The answer is about the frames that the sources have, and a remark names the times that they lack."""
        cameras, doubts, remarks = [], [], []
        for source in self._sources:
            everything = source.ranking.rank(check.text)
            searched = {name: ranked for name, ranked in everything.items() if source.is_searched(name, check)}
            if source.unreadable:
                doubts.append(f"{source.path} has files that cannot be read: {source.unreadable}.")
            elif not searched:
                doubts.append(f"{source.path} has no frame to search.")
            for name, ranked in searched.items():
                cameras.append((source, ranked))
                if gaps := source.gaps(ranked):
                    lack = f"no usable frames of {name} {described(gaps, source.moment)}"
                    remarks.append(f"{source.path} has {lack}, so nothing is known of that time.")
        return Gathered(cameras, doubts, remark=" ".join(remarks))

    def _fields(self, found: list[Found]) -> Mapping[str, Any]:
        self.found = sorted(found, key=lambda own: -own.stay.score)
        return {"matches": tuple(_match(own.source, own.frame, own.stay.score) for own in self.found)}

    def _where_to_look(self, doubted: list[tuple[Source, StoredFrame]]) -> list[str]:
        most = cast(SourceSearch, self._question).max_results or DEFAULT_MAX_RESULTS
        places = [place_of(_match(source, frame, 0.0)) for source, frame in doubted[:most]]
        more = " Allow more results to have more of them named." * (len(doubted) > most)
        return [f"Look at {', '.join(places)}.{more}"] if places else []


def place_of(match: Match) -> str:
    """Its picture or its bag, and its time, as one line of text."""
    return printable(match.image or match.source) + ("" if match.time is None else f" at {match.time:.3f} s")


def _match(source: Source, frame: StoredFrame, score: float) -> Match:
    file = source.file(frame)
    return Match(source=str(source.path), time=source.time(frame), image=str(file) if file else None, score=score)
