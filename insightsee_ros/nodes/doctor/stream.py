"""Records the frames of one camera, and checks its publisher, QoS, frame rate, picture, time stamps and depth."""

import statistics
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from insightsee_ros.cameras.depth.distance import check_plausible
from insightsee_ros.cameras.depth.errors import NoPosition
from insightsee_ros.cameras.depth.source import DepthSource
from insightsee_ros.cameras.depth_pairing import Pairing
from insightsee_ros.cameras.source import Capture
from insightsee_ros.cameras.transforms import cropped
from insightsee_ros.core import SECOND, Failure, Grade, Roi
from insightsee_ros.nodes.common.camera import Camera
from insightsee_ros.nodes.doctor.stations import check_against_camera
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.settings import Settings

Outcome = tuple[Grade, str]

_SECONDS_FOR_A_RATE, _PICTURES_FOR_DEPTH = 1.5, 30
_JITTER = 0.25  # seconds that a stamp may be ahead of the clock, because a simulated clock advances in steps


class _Arrival(NamedTuple):
    monotonic: float
    ros_ns: int
    stamp_ns: int
    rejection: str
    """Why a request would have rejected the frame when it arrived. It is empty for a usable frame."""


class Stream:
    """Call `poll` after each callback of the executor."""

    def __init__(self, name: str, camera: Camera, settings: Settings) -> None:
        self._name, self._camera, self._source, self._settings = name, camera, camera.source, settings
        self._arrivals: list[_Arrival] = []
        self._recent = deque[Capture](maxlen=_PICTURES_FOR_DEPTH)
        self.topic = camera.source.topic

    def poll(self) -> None:
        self._camera.match_qos()
        source, max_age = self._source, self._settings.max_frame_age
        if (new := source.newest) and source.received > len(self._arrivals):
            self._recent.append(new)
            rejection = "" if source.usable(max_age) else str(source.failure(max_age=max_age))
            self._arrivals.append(_Arrival(new.arrived_monotonic, new.arrived_ns, new.header.stamp.ns, rejection))

    @property
    def is_absent(self) -> bool:
        return not (self._arrivals or self._camera.subscription.publisher_reliabilities())

    @property
    def is_measured(self) -> bool:
        depth = self._source.depth
        awaits_depth = depth and depth.has_publisher and not (depth.recent and depth.info)
        return bool(self._arrivals) and self._span >= _SECONDS_FOR_A_RATE and not awaits_depth

    def checks(self) -> Iterator[tuple[str, Outcome]]:
        yield "publisher", self._publisher()
        if self.is_absent:
            return
        yield "QoS", self._qos()
        yield "frames", self._frames()
        if self._arrivals:
            yield "picture", self._picture()
            if stations := self._stations():
                yield "stations", stations
            yield "stamps", self._stamps()
            if self._source.depth:
                yield "depth", self._depth(self._source.depth)

    @property
    def _span(self) -> float:
        return self._arrivals[-1].monotonic - self._arrivals[0].monotonic

    def _no_usable_frame(self) -> Outcome:
        return "failed", str(self._source.failure(max_age=self._settings.max_frame_age))

    def _publisher(self) -> Outcome:
        if self.is_absent:
            return self._no_usable_frame()
        if not (count := len(self._camera.subscription.publisher_reliabilities())):
            return "failed", f"{self.topic} has lost its publisher. Check the camera's log, and restart the camera."
        if count > 1:
            cure = "Give each camera its own topic."
            return "warning", f"{self.topic} has {count} publishers, so their frames are mixed. {cure}"
        return "ok", f"{self.topic} has one publisher."

    def _qos(self) -> Outcome:
        subscription = self._camera.subscription
        ours, theirs = subscription.reliability, sorted(set(subscription.publisher_reliabilities()))
        if not theirs:
            return "skipped", "There is no publisher to compare with."
        facts = f"The subscription is {ours}, and the camera is {' and '.join(theirs)}"
        if ours == "reliable" and "best effort" in theirs:
            return "failed", f"{facts}, so they cannot connect. Set reliability to auto."
        if ours not in theirs:
            return "warning", f"{facts}, so large frames may be lost. Set reliability to auto."
        return "ok", f"{facts}."

    def _frames(self) -> Outcome:
        if not self._arrivals:
            return self._no_usable_frame()
        max_age, frame_wait, last = self._settings.max_frame_age, self._settings.frame_wait, self._arrivals[-1]
        gap = max((b.ros_ns - a.ros_ns for a, b in pairwise(self._arrivals) if a.ros_ns), default=0) / SECOND
        now = self._source.clock()
        silent = (now - last.ros_ns) / SECOND if now else time.monotonic() - last.monotonic
        if silent > max(max_age, 2 * gap):
            return self._no_usable_frame()
        if len(self._arrivals) == 1:
            return "warning", "Only one frame arrived. For a slow camera, raise --wait."
        rate = f"{(len(self._arrivals) - 1) / self._span:.3g} Hz"
        if gap <= max_age:
            return "ok", f"{rate}."
        facts = f"{rate}, with a gap of {gap:.1f} s (max_frame_age is {max_age:g} s, frame_wait {frame_wait:g} s)"
        if gap > max_age + frame_wait:
            return "failed", f"{facts}: questions end as stale_frame. Speed up the camera, or raise these limits."
        return "warning", f"{facts}: in a gap, questions wait and watches say stale_frame. Raise max_frame_age."

    def _picture(self) -> Outcome:
        assert self._source.newest
        try:
            frame = self._source.newest.decode(allow_blank=self._settings.allow_blank_frames)
        except Failure as failure:
            return "failed", str(failure)
        for place, roi in self._declared_regions():
            try:
                cropped(frame, roi)
            except Failure as failure:
                return "failed", f"{place}.rois: {failure}"
        return "ok", f"The frame decodes to {frame.width}x{frame.height}. {frame.rendering}".strip()

    def _stations(self) -> Outcome | None:
        assert self._source.newest
        with suppress(Failure):  # the picture has a finding of its own
            return check_against_camera(self._settings, self._name, self._source.newest.decode(allow_blank=True))
        return None

    def _depth(self, source: DepthSource) -> Outcome:
        """Like a request, this takes the picture that has the nearest depth, because depth may come late or seldom."""
        pairings = [Pairing([picture], [source.nearest(picture)]) for picture in reversed(self._recent)]
        [picture], [depth] = min(pairings, key=lambda pairing: pairing.skew)
        try:
            frame, max_skew = picture.decode(allow_blank=True), self._settings.max_skew
            metres = source.depth_map(picture, depth, width=frame.width, height=frame.height, max_skew=max_skew).metres
        except Failure:
            return "skipped", "The picture cannot be decoded."
        except NoPosition as reason:
            return "failed", f"Objects would get no position. {reason}"
        if not (readings := metres[np.isfinite(metres)]).size:
            return "warning", f"{source.topic} has no readings. Point the camera at something within its range."
        median = float(np.median(readings))
        try:
            check_plausible(median)
        except NoPosition as reason:
            return "failed", f"{source.topic}: {reason}."
        facts = f"{readings.size / metres.size:.0%} of its pixels have a reading, and their median is {median:.2f} m"
        return "ok", f"{source.topic} and {source.info_topic} fit the picture. {facts}."

    def _declared_regions(self) -> Iterator[tuple[str, Roi]]:
        for place, question in self._settings.declared_questions().items():
            named = self._settings.questions.get(self._settings.name_of(question.text))
            asked = named.completed(question) if named else question
            regions = list(zip(asked.cameras or [DEFAULT_CAMERA], asked.rois, strict=False))
            regions = regions[1:] if named and named.station else regions  # that one is in the station's pixels
            yield from ((place, roi) for camera, roi in regions if camera == self._name)

    def _stamps(self) -> Outcome:
        if not (stamped := [arrival for arrival in self._arrivals if arrival.stamp_ns]):
            return "warning", "The stamps are zero, so a delayed frame looks fresh. Make the driver stamp its frames."
        if not (timed := [arrival for arrival in stamped if arrival.ros_ns]):
            return "skipped", "The clock has not started."
        lag, typical = statistics.median_low((arrival.ros_ns - arrival.stamp_ns, arrival) for arrival in timed)
        if (seconds := lag / SECOND) > self._settings.max_frame_age:
            return "failed", typical.rejection
        if seconds < -_JITTER:
            return (
                "failed" if -seconds > self._settings.max_frame_age else "warning",
                f"The stamps are {-seconds:.1f} s in the future, so a delayed frame looks fresh. "
                "Synchronise the camera's clock, and give it the node's use_sim_time.",
            )
        return "ok", f"Frames arrive {max(0, lag) / 1e6:.0f} ms after their stamp."
