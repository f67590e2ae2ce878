"""The robot's pose for the memory, from a topic of any of three types."""

import threading
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from insightsee_ros.core import SECOND, Finding, Header, SettingsError, Time
from insightsee_ros.core.recalling import Pose
from insightsee_ros.settings.settings import Settings

_TYPES = {
    "geometry_msgs/msg/PoseStamped": PoseStamped,
    "geometry_msgs/msg/PoseWithCovarianceStamped": PoseWithCovarianceStamped,
    "nav_msgs/msg/Odometry": Odometry,
}
_DEPTH = 30  # a frame is older than the newest pose, so some earlier ones are kept
_MAX_SKEW_NS = 2 * SECOND


class _NoExecutor(ReentrantCallbackGroup):
    """No executor waits for a subscription in this group."""

    def can_execute(self, entity: Any) -> bool:
        return False


class PoseSource:
    """Poses wait in the subscription's queue until a frame is kept, so a fast topic costs a still robot nothing.

    Call `match_publishers` a few times a second. Raises SettingsError for a topic that is not a valid name.
    """

    def __init__(self, node: Node, topic: str) -> None:
        try:
            self._node, self._topic = node, str(node.resolve_topic_name(topic))
        except (RuntimeError, ValueError) as error:
            raise SettingsError(f"pose_topic is {topic!r}, which is not a valid topic name. Correct it.") from error
        self.fault, self._lock, self._group = "", threading.Lock(), _NoExecutor()
        self._poses = deque[Pose](maxlen=_DEPTH)
        self._subscription: Any = None
        self._matched: tuple[Any, ...] = ()
        self._is_latched = False
        self.match_publishers()

    def match_publishers(self) -> None:
        """Subscribe with the publishers' type and QoS."""
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        if not (usable := [publisher for publisher in publishers if publisher.topic_type in _TYPES]):
            found = f"has the type {publishers[0].topic_type}" if publishers else "has no publisher"
            cure = "Set pose_topic to a topic of PoseStamped, PoseWithCovarianceStamped or Odometry."
            self.fault, self._is_latched = f"{self._topic} {found}, so frames are kept without a pose. {cure}", False
            return
        offers, self.fault = [publisher.qos_profile for publisher in usable], ""
        is_reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
        self._is_latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
        if (matching := (usable[0].topic_type, is_reliable, self._is_latched)) != self._matched:
            self.close()
            qos = QoSProfile(
                depth=_DEPTH,
                reliability=ReliabilityPolicy.RELIABLE if is_reliable else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL if self._is_latched else DurabilityPolicy.VOLATILE,
            )
            self._matched, kind = matching, _TYPES[usable[0].topic_type]
            self._subscription = self._node.create_subscription(
                kind, self._topic, lambda message: None, qos, callback_group=self._group
            )

    def at(self, time_ns: int) -> Pose | None:
        """The pose nearest to this time, if that is near enough. Any thread may call this.

        A latched pose holds until the next one, because a localiser such as AMCL publishes only when the robot moves.
        """
        with self._lock:
            self._poses.extend(filter(None, (self._take() for _ in range(_DEPTH if self._subscription else 0))))
            poses = list(self._poses)
        nearest = min(reversed(poses), key=lambda pose: abs(pose.header.stamp.ns - time_ns), default=None)
        if nearest and abs(nearest.header.stamp.ns - time_ns) <= _MAX_SKEW_NS:
            return nearest
        return poses[-1] if poses and self._is_latched and poses[-1].header.stamp.ns < time_ns else None

    def close(self) -> None:
        with self._lock:
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _take(self) -> Pose | None:
        with self._subscription.handle:
            if not (taken := self._subscription.handle.take_message(self._subscription.msg_type, False)):
                return None
        message, about = taken
        pose, stamp = getattr(message.pose, "pose", message.pose), message.header.stamp
        sent_ns = self._node.get_clock().now().nanoseconds - (time.time_ns() - about["source_timestamp"])
        header = Header(Time.from_ns(Time(stamp.sec, stamp.nanosec).ns or sent_ns), message.header.frame_id)
        place, turn = pose.position, pose.orientation
        return Pose((place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w), header)


def check_pose(node: Node, settings: Settings) -> Iterator[Finding]:
    """For `doctor`, once its node has had time to discover the publishers."""
    if settings.memory and settings.pose_topic:
        try:
            fault = PoseSource(node, settings.pose_topic).fault
            yield Finding("warning" if fault else "ok", "pose", fault or f"{settings.pose_topic} publishes poses.")
        except SettingsError as error:
            yield Finding("failed", "pose", str(error))
