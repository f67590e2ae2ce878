"""`insightsee search`: the frames are those of bags, folders, records and stored memories."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from typing import Any, NamedTuple, cast

from insightsee_ros.answerers.request import Request
from insightsee_ros.core import Failure, InputError, SettingsError, Status, user_path
from insightsee_ros.core.recalling import Match, SearchDecision, SourceSearch
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.memory.checks import Check
from insightsee_ros.memory.coverage import described
from insightsee_ros.memory.indexes.opening import sources_at
from insightsee_ros.memory.job import FindingJob, Found, Gathered, plan
from insightsee_ros.memory.source import Source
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
            refused = engine.submit(
                search, refusal=error if isinstance(error, Failure) else Failure(status, str(error))
            )
            searched = Searched(cast(SearchDecision, refused.wait()), [], None)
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
            own = {
                name: ranked
                for name, ranked in source.ranking.rank(check.text).items()
                if source.is_searched(name, check)
            }
            cameras += [(source, ranked) for ranked in own.values()]
            if source.unreadable or not own:
                lack = f"files that cannot be read: {source.unreadable}" if source.unreadable else "no frame to search"
                doubts.append(f"{source.path} has {lack}.")
            for name, gaps in ((name, gaps) for name, ranked in own.items() if (gaps := source.gaps(ranked))):
                times = described(gaps, source.moment)
                remarks.append(
                    f"{source.path} has no usable frames of {name} {times}, so nothing is known of that time."
                )
        return Gathered(cameras, doubts, remark=" ".join(remarks))

    def _fields(self, found: list[Found]) -> Mapping[str, Any]:
        self.found = sorted(found, key=lambda own: -own.score)
        return {"matches": tuple(map(_match, self.found))}


def _match(found: Found) -> Match:
    source, file = found.source, found.source.file(found.frame)
    return Match(
        source=str(source.path), time=source.time(found.frame), image=str(file) if file else None, score=found.score
    )
