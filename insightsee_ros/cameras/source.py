"""The newest frame of one camera, and whether it is fresh enough to use."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from insightsee_ros.cameras.blank import blank_colour
from insightsee_ros.cameras.depth.source import DepthSource
from insightsee_ros.cameras.freezing import Repeats
from insightsee_ros.cameras.region_sizes import RegionSizes
from insightsee_ros.core import SECOND, Failure, Frame, Header, Status

Clock = Callable[[], int]
"""ROS time, in nanoseconds."""


@dataclass(frozen=True, eq=False)
class Capture:
    """A frame as it arrived, not yet decoded."""

    topic: str
    header: Header
    frame: Callable[[], Frame]
    arrived_ns: int
    arrived_monotonic: float
    repeats: Repeats | None = None
    data: bytes = b""
    """The message's bytes, if they are known."""

    @property
    def taken_ns(self) -> int:
        """When the frame was taken: its stamp, or its arrival time if the stamp is zero or later than the arrival."""
        return min(self.header.stamp.ns or self.arrived_ns, self.arrived_ns)

    def decode(self, *, allow_blank: bool) -> Frame:
        try:
            frame = self.frame()
        except Failure as failure:
            raise Failure(failure.status, f"{self.topic}: {failure}") from failure
        if not allow_blank and (colour := blank_colour(frame)):
            raise Failure(
                Status.BAD_FRAME,
                f"{self.topic}: the frame is all {colour}, apart from any shading, noise or burnt-in text. "
                "Check for a covered lens or fog, and check the exposure and the driver. Or set allow_blank_frames.",
            )
        return replace(frame, header=self.header)


class FrameSource:
    """`put` may be called from a different thread than the other methods."""

    def __init__(self, topic: str, *, clock: Clock, explain_no_frames: Callable[[], str], rotation: int = 0) -> None:
        self.topic, self.clock, self.rotation = topic, clock, rotation
        self.received = 0
        self.has_publisher = True
        self._frame_interval = 0.0
        self._last_before_jump = -math.inf
        self._explain_no_frames = explain_no_frames
        self.newest: Capture | None = None
        self.depth: DepthSource | None = None
        self.region_sizes = RegionSizes(topic)

    def put(self, header: Header, frame: Callable[[], Frame], data: bytes = b"") -> None:
        """`data` is the message's bytes. Without them, a frozen camera is not recognised."""
        earlier, now = self.newest, self.clock()
        repeats = earlier.repeats if earlier and earlier.header.frame_id == header.frame_id else None
        repeats = Repeats.after(repeats, data, frame, now) if data else None
        self.newest = Capture(self.topic, header, frame, now, time.monotonic(), repeats, data)
        self._frame_interval = (self.newest.arrived_ns - earlier.arrived_ns) / SECOND if earlier else 0.0
        self.received += 1

    def failure(self, *, max_age: float, not_before_ns: int = 0) -> Failure:
        """Why there is no usable frame."""
        if (capture := self.newest) is None:
            return Failure(Status.NO_FRAME, f"{self.topic}: no frame has arrived. {self._explain_no_frames()}")
        reason = self.why_stale(capture, max_age, not_before_ns) or "a fresh frame came too late. Ask again."
        return Failure(Status.STALE_FRAME, f"{self.topic}: {reason.format(silence=self._explain_no_frames())}")

    def usable(self, max_age: float, not_before_ns: int = 0) -> Capture | None:
        capture = self.newest
        return capture if capture and not self.why_stale(capture, max_age, not_before_ns) else None

    def why_stale(self, capture: Capture, max_age: float, not_before_ns: int) -> str:
        """Empty for a usable frame. The caller fills in `{silence}` when needed, because that queries the ROS graph."""
        now, limit = self.clock(), f"(max_frame_age is {max_age:g} s)"
        if now < capture.arrived_ns:
            self._last_before_jump = max(capture.arrived_monotonic, self._last_before_jump)
        if capture.arrived_monotonic <= self._last_before_jump:  # still true after the clock has caught up again
            return "time has jumped back since the newest frame, and none has come since. {silence}"
        since_arrival = (now - capture.arrived_ns) / SECOND
        if not (now and self.has_publisher):  # ROS time may not have started, or may have stopped with the camera
            since_arrival = max(since_arrival, time.monotonic() - capture.arrived_monotonic)
        if since_arrival > max_age:
            slow = f"The last two came {self._frame_interval:.1f} s apart: for so slow a camera, raise max_frame_age."
            is_slow = self.has_publisher and since_arrival < 2 * self._frame_interval
            return f"newest frame is {since_arrival:.1f} s old {limit}. {slow if is_slow else '{silence}'}"
        if (age := (now - capture.taken_ns) / SECOND) > max_age:
            return (
                f"newest frame arrived {since_arrival:.1f} s ago, but its stamp is {age:.1f} s old {limit}. "
                "That is a clock mismatch or a slow link. When replaying a bag, set use_sim_time; "
                "otherwise synchronise the camera's clock, or raise max_frame_age."
            )
        if (early := (not_before_ns - capture.taken_ns) / SECOND) > 0:
            cure = (
                "The node's clock has not reached that time: allow a longer timeout, and check use_sim_time."
                if now < not_before_ns
                else "Check that the camera is running, or raise frame_wait."
            )
            return f"newest frame was taken {early:.2f} s earlier than not_before or settle allows. {cure}"
        if (repeats := capture.repeats) and repeats.first_ns:
            age = (now - repeats.first_ns) / SECOND
            if (age > max_age or repeats.first_ns < not_before_ns) and repeats.is_frozen():
                return (
                    f"the camera has frozen. For {age:.1f} s it has repeated one picture, with the same noise, under "
                    f"new stamps {limit}. Restart its driver or, if it is meant to stand still, raise max_frame_age."
                )
        return ""
