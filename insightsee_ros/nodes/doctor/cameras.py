"""Checks the cameras and /clock, by subscribing to them in the same way as the node."""

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions
from rclpy.validate_namespace import validate_namespace
from rclpy.validate_topic_name import validate_topic_name

from insightsee_ros.core import Finding, Grade, SettingsError
from insightsee_ros.nodes.common.camera import Camera
from insightsee_ros.nodes.common.pose import check_pose
from insightsee_ros.nodes.doctor.stream import Stream
from insightsee_ros.settings.cameras import DEFAULT_CAMERA
from insightsee_ros.settings.settings import Settings

_POLL_SECONDS = 0.05
_SIM_TIME = "use_sim_time (for the doctor, --use-sim-time)"


def check_cameras(
    settings: Settings, *, remaps: Mapping[str, str], namespace: str, sim_time: bool, wait: float
) -> Iterator[Finding]:
    """Raises SettingsError for a namespace or a remapping that is not a valid ROS name."""
    arguments, context = _arguments(remaps, "/" + namespace.strip("/")), rclpy.Context()
    with ExitStack() as stack:
        try:
            rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
            stack.callback(context.shutdown)
            overrides = [Parameter("use_sim_time", value=sim_time)]
            node = Node("insightsee_doctor", context=context, cli_args=arguments, parameter_overrides=overrides)
        except RuntimeError as error:
            cure = "Check ROS_DOMAIN_ID, RMW_IMPLEMENTATION and the DDS profile."
            yield Finding("failed", "ROS", f"ROS cannot start: {error}. {cure}")
            return
        stack.callback(node.destroy_node)
        streams = {}
        for name, options in settings.all_cameras().items():
            try:
                streams[name] = Stream(name, Camera(node, name, options), settings)
            except SettingsError as error:
                yield Finding("failed", f"camera {name}", str(error))
        watched = any(DEFAULT_CAMERA in (watch.cameras or [DEFAULT_CAMERA]) for watch in settings.watches.values())
        is_optional = settings.camera_names and not (watched or "image" in remaps)
        optional = streams.get(DEFAULT_CAMERA) if is_optional else None
        clock_times = _listen(node, list(streams.values()), optional, wait)
        for name, stream in streams.items():
            if stream is optional and stream.is_absent:
                why = f"Nothing publishes on {stream.topic}, so a question must name its cameras."
                yield Finding("skipped", f"camera {name}", why)
                continue
            for part, (grade, message) in stream.checks():
                hint = " For the doctor, --image is that remapping." if "remap `image`" in message else ""
                yield Finding(grade, f"camera {name}, {part}", message + hint)
        grade, message = _check_clock(node, clock_times, sim_time=sim_time)
        yield Finding(grade, "clock", message)
        yield from check_pose(node, settings)


def _arguments(remaps: Mapping[str, str], namespace: str) -> list[str]:
    try:
        validate_namespace(namespace)
        for name in (*remaps, *remaps.values()):
            validate_topic_name(name)
    except NameValidationException as error:
        raise SettingsError(f"{error}\nCorrect it in --image, --remap or --namespace.") from None
    rules = {"__ns": namespace, **remaps}
    return ["--ros-args", *(part for name, to in rules.items() for part in ("-r", f"{name}:={to}"))]


def _listen(node: Node, streams: list[Stream], optional: Stream | None, wait: float) -> set[int]:
    """Spin until every camera's rate is measured, or for `wait` seconds. Return the ROS times seen meanwhile."""
    executor, clock, deadline = SingleThreadedExecutor(context=node.context), set(), time.monotonic() + wait
    executor.add_node(node)
    while time.monotonic() < deadline:
        executor.spin_once(timeout_sec=_POLL_SECONDS)
        clock.add(node.get_clock().now().nanoseconds)
        for stream in streams:
            stream.poll()
        awaited = [stream for stream in streams if not (stream is optional and stream.is_absent)]
        if awaited and all(stream.is_measured for stream in awaited):
            break
    executor.shutdown()
    return clock - {0}


def _check_clock(node: Node, times: set[int], *, sim_time: bool) -> tuple[Grade, str]:
    publishers = node.count_publishers("/clock")
    if not sim_time and publishers:
        return "failed", f"/clock is published, but sim time is off. Set {_SIM_TIME}, or stop what publishes it."
    if not sim_time:
        return "ok", "The node uses system time, and nothing publishes /clock."
    if not times and not publishers:
        cure = f"Start the simulator, play the bag with --clock, or turn {_SIM_TIME} off."
        return "failed", f"Sim time is on, but nothing publishes /clock. {cure}"
    if not times:
        return "failed", "Sim time is on and /clock has a publisher, but the time is still 0. Unpause the simulation."
    if publishers > 1:
        return "failed", f"/clock has {publishers} publishers, so the time jumps back and forth. Stop all but one."
    if len(times) == 1:
        return "warning", "/clock is paused, so frames do not age and watches do not ask. Unpause the simulation."
    return "ok", "Sim time is on, and /clock is running."
