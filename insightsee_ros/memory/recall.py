"""A request to `~/recall`: the frames are the memory's, and "none" needs a time that it covers."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from insightsee_ros.core import SECOND, Failure, Status, Time, listed
from insightsee_ros.core.recalling import Recall, RecallDecision, Sighting
from insightsee_ros.engine.request_job import RequestJob, RequestResult
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.memory.checks import Check
from insightsee_ros.memory.coverage import Gap, described, gaps_within, max_gap_ns
from insightsee_ros.memory.job import FindingJob, Found, Gathered
from insightsee_ros.memory.memory import Memory
from insightsee_ros.memory.ranking import NO_FRAMES, Ranked
from insightsee_ros.memory.source import pose_of
from insightsee_ros.memory.store import StoreError
from insightsee_ros.settings.cameras import DEFAULT_CAMERA

NO_MEMORY = "There is no memory. Set memory to a folder, and restart."

_LONGEST = 4e9  # seconds: any more would overflow in nanoseconds


def submit_recall(
    engine: EngineRuntime, memory: Memory | None, recall: Recall, *, refusal: Failure | None = None
) -> RequestJob:
    if not memory:
        return engine.submit(recall, refusal=refusal or Failure(Status.BAD_REQUEST, NO_MEMORY))
    return engine.submit(recall, refusal=refusal, job=partial(_RecallJob, memory))


class _RecallJob(FindingJob):
    newest_first = True

    def __init__(
        self, memory: Memory, *arguments: Any, on_end: Callable[[RequestResult], None], **options: Any
    ) -> None:
        def without_pictures(result: RequestResult) -> None:
            """Only the caller gets the sightings, so that no record keeps them when the memory is erased."""
            on_end(result._replace(decision=replace(cast(RecallDecision, result.decision), sightings=())))

        super().__init__(*arguments, on_end=without_pictures, **options)
        self._memory = memory

    def _gather(self, check: Check) -> Gathered:
        memory, since = self._memory, cast(Recall, self._question).since
        deadline = time.monotonic() + self.trace.seconds_left(self._settings) / 2  # the rest is for the checks
        now_ns, folder = memory.catch_up(), memory.folder
        self._gathered_ns, self._gathered_clock_ns = now_ns, self._pipeline.clock()  # the memory's time never goes back
        # The time that was asked about ends when the request arrived, however long that has waited since.
        asked_ns = now_ns - max(0, self._pipeline.clock() - self.trace.asked_ns)
        start_ns = asked_ns - round(min(since, _LONGEST) * SECOND) if since else 0
        with suppress(StoreError):  # the frames that are left without a vector count as unchecked
            while check.text and time.monotonic() < deadline and not self.decision.done():
                if not folder.embed_next(within=(start_ns, now_ns)):
                    break
        everything = folder.ranking.rank(check.text)
        searched, needed = self._cameras(check, everything)
        ranked = {name: own for name in searched if len((own := everything[name].within(start_ns, now_ns)).ids)}
        cameras = [(folder, own) for own in ranked.values()]
        if not since:
            start_ns = min((int(own.from_ns[0]) for own in ranked.values()), default=asked_ns)

        late_ns, doubts, covered_ns = max_gap_ns(self._settings.max_frame_age), [], asked_ns - start_ns
        for name in needed:
            early_ns = 0 if since else late_ns  # cameras do not start at the same moment
            gaps = gaps_within(ranked.get(name, NO_FRAMES), Gap(start_ns, asked_ns), early_ns=early_ns, late_ns=late_ns)
            if name not in everything:
                doubts.append(f"The memory has no frame of the camera {name}.")
            elif gaps:
                times = described(gaps, lambda time_ns: f"{max(0, asked_ns - time_ns) / SECOND:.1f} s ago")
                doubts.append(f"The memory does not cover the camera {name} {times}.")
            covered_ns = min([covered_ns, *(asked_ns - gap.end_ns for gap in gaps)])
            if why := memory.camera_faults.get(name):
                doubts.append(f"The camera {name} is not being remembered. {why()}")
                covered_ns = 0
        if memory.fault:
            doubts.append(f"No frames are being kept. {memory.fault}")
            covered_ns = 0
        if not since and everything and min(own.ids[0] for own in everything.values()) > 1:
            doubts.append("Older frames have been removed to stay within max_memory_mb.")
        cure = f"The last {covered_ns // SECOND} s are covered: set since to that." if covered_ns >= SECOND else ""
        return Gathered(cameras, doubts, cure)

    def _cameras(self, check: Check, stored: Mapping[str, Ranked]) -> tuple[list[str], list[str]]:
        """The cameras whose frames are searched, and those that must cover the time."""
        known, asked = list(self._settings.all_cameras()), self._question.cameras
        named = [asked] if isinstance(asked, str) else list(dict.fromkeys(asked))
        if unknown := [name for name in named if name not in (*known, *stored)]:
            raise Failure(Status.BAD_REQUEST, f"There is no camera {unknown[0]!r}. Use {listed(known)}.")
        if check.camera and named not in ([], [check.camera]):
            raise Failure(Status.BAD_REQUEST, f"The question is about the camera {check.camera}. Leave cameras out.")
        if named := named or [check.camera] * bool(check.camera):
            return [name for name in named if name in stored], named
        default = self._pipeline.cameras.get(DEFAULT_CAMERA)
        has_default = DEFAULT_CAMERA in stored or (default and (default.received or default.has_publisher))
        return list(stored), known if has_default else known[1:] or known  # a robot may have only named cameras

    def _fields(self, found: list[Found]) -> Mapping[str, Any]:
        now_ns = self._gathered_ns + max(0, self._pipeline.clock() - self._gathered_clock_ns)
        sightings = tuple(_sighting(own, now_ns) for own in found)
        return {"sightings": sightings} | ({"header": sightings[0].header} if sightings else {})


def _sighting(found: Found, now_ns: int) -> Sighting:
    assert found.picture
    offset_ns = found.frame.details["offset_ns"]
    return Sighting(
        header=found.picture.header,
        camera=found.frame.camera,
        score=found.stay.score,
        pose=pose_of(found.frame),
        image=found.picture,
        first_seen=Time.from_ns(found.stay.from_ns - offset_ns),
        last_seen=Time.from_ns(found.stay.until_ns - offset_ns),
        seconds_ago=max(0, now_ns - found.stay.until_ns) / SECOND,
    )
