"""Converts ROS messages to the dataclasses of `core`, and back."""

import json
import math
import threading
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time as TimeMessage
from cachetools import LRUCache, cached
from diagnostic_msgs.msg import KeyValue
from geometry_msgs.msg import Point, PointStamped, Quaternion, Vector3
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header as HeaderMessage

from insightsee_ros import core, msg
from insightsee_ros.core import locating, recalling
from insightsee_ros.settings.watch import Watch
from insightsee_ros.srv import Ask, Locate, Recall

WATCH_EXTRAS = ("on_change",)
"""The fields of a Watch that Watch.action has no field for. They are keys of the goal's own `extras`."""
# Each class has the fields of its message, under the same names.
_MESSAGES: dict[type, Any] = {
    core.Decision: msg.Decision,
    core.Header: HeaderMessage,
    core.Region: msg.Region,
    core.Roi: RegionOfInterest,
    core.Time: TimeMessage,
    core.Turn: msg.DebateTurn,
    core.Usage: msg.Usage,
    core.View: msg.View,
    locating.LocatedObject: msg.LocatedObject,
    locating.Point: Point,
    locating.PointStamped: PointStamped,
    locating.Vector: Vector3,
}
EXTRA_OPTIONS = ("on_doubt",)
"""The fields of a Question that AskOptions.msg has no field for. They are keys of its `extras`."""
_DECISION_EXTRAS = ("raw_confidence", "guess_withheld")
"""The fields of a Decision that Decision.msg has no field for. Those that are set are in its `extras`, as JSON."""
_PLAIN = {message: plain for plain, message in _MESSAGES.items()}
_CODES = {status: getattr(msg.Decision, f"STATUS_{status.name}") for status in core.Status}
_STATUSES = {code: status for status, code in _CODES.items()}


def to_message(value: Any) -> Any:
    if is_dataclass(value):
        plain: Any = core.Decision if isinstance(value, core.Decision) else type(value)  # objects are sent beside it
        values = {f.name: to_message(getattr(value, f.name)) for f in fields(plain) if f.name not in _DECISION_EXTRAS}
        if plain is core.Decision:
            extras = ((key, getattr(value, key)) for key in _DECISION_EXTRAS)
            values["extras"] = [KeyValue(key=key, value=json.dumps(own)) for key, own in extras if own]
        return _MESSAGES[plain](**values)
    if isinstance(value, core.Status):
        return _CODES[value]
    if isinstance(value, tuple):
        return [to_message(item) for item in value]
    return math.nan if value is None else value


def decision_message(decision: core.Decision) -> Any:
    """Convert a Decision with a cache, because one Decision is sent to several topics, replies and action results."""
    return _converted(decision)[1]


@cached(LRUCache(32), key=id, lock=threading.Lock())
def _converted(decision: core.Decision) -> tuple[core.Decision, Any]:
    return decision, to_message(decision)  # the cache keeps the Decision alive, so that its id is not reused


def from_message(message: Any) -> Any:
    if plain := _PLAIN.get(type(message)):
        names = (f.name for f in fields(plain) if f.name not in _DECISION_EXTRAS)
        values = {name: from_message(getattr(message, name)) for name in names}
        if plain is core.Decision:
            values["status"] = _STATUSES[message.status]
            values |= {extra.key: json.loads(extra.value) for extra in message.extras if extra.key in _DECISION_EXTRAS}
        return plain(**values)
    if isinstance(message, float):
        return None if math.isnan(message) else message
    return message if isinstance(message, str | int) else tuple(map(from_message, message))


def question_of(request: Any) -> core.Question:
    """The Question in a request or in a goal. An option that is -1 or "" is not set."""
    options = request.options

    def given(value: Any) -> Any:
        return None if value in (-1, "") else value

    create: Callable[..., core.Question]
    if isinstance(request, Locate.Request):
        limits = {"min_score": given(request.min_score), "max_objects": request.max_objects}
        create = partial(locating.Search.of, tuple(request.targets), **limits)
    elif isinstance(request, Recall.Request):
        create = partial(recalling.Recall, request.text, since=request.since, max_results=request.max_results)
    else:
        create = partial(core.Question, request.question, tuple(request.choices))
    return create(
        images=tuple(
            core.Encoded(bytes(image.data), from_message(image.header), image.format) for image in options.images
        ),
        cameras=tuple(options.cameras),
        same_frames_as=options.same_frames_as,
        rois=from_message(options.rois),
        kind=options.kind,
        expect=options.expect,
        context=options.context,
        request_id=options.request_id,
        strategy=given(options.strategy),
        timeout=given(options.timeout) or None,
        min_confidence=given(options.min_confidence),
        temperature=given(options.temperature),
        seed=given(options.seed),
        max_frame_age=given(options.max_frame_age),
        not_before_ns=from_message(options.not_before).ns,
        settle=given(options.settle),
        **{extra.key: given(extra.value.strip()) for extra in options.extras if extra.key in EXTRA_OPTIONS},
    )


def watch_of(goal: Any) -> Watch:
    names = ("until", "period", "refresh", "confirmations", "max_duration")
    fields = {name: value for name in names if (value := getattr(goal, name)) not in (0, -1)}
    extras = {extra.key: value for extra in goal.extras if extra.key in WATCH_EXTRAS and (value := extra.value.strip())}
    return Watch(question_of(goal), **fields, **extras)


def request_of(question: core.Question) -> Any:
    """An Ask request or a Locate request, without the question's pictures."""
    names = ("kind", "context", "strategy", "timeout", "min_confidence", "temperature", "seed", "rois")
    options = {name: to_message(value) for name in names if (value := getattr(question, name)) is not None}
    options["extras"] = [KeyValue(key=key, value=value) for key in EXTRA_OPTIONS if (value := getattr(question, key))]
    if isinstance(question, locating.Search):
        return Locate.Request(targets=list(question.targets), options=msg.AskOptions(**options))
    return Ask.Request(question=question.text, choices=list(question.choices), options=msg.AskOptions(**options))


def sighting_message(sighting: recalling.Sighting) -> Any:
    header, times = to_message(sighting.header), {"first_seen": sighting.first_seen, "last_seen": sighting.last_seen}
    message = msg.Sighting(header=header, camera=sighting.camera, score=sighting.score, has_pose=bool(sighting.pose))
    message.extras = [KeyValue(key=key, value=f"{time.sec}.{time.nanosec:09d}") for key, time in times.items()]
    message.image = CompressedImage(header=header, format=sighting.image.format)
    message.image.data.frombytes(sighting.image.data)
    if pose := sighting.pose:
        message.pose.header = to_message(pose.header)
        message.pose.pose.position = Point(**dict(zip("xyz", pose.position, strict=True)))
        message.pose.pose.orientation = Quaternion(**dict(zip("xyzw", pose.orientation, strict=True)))
    return message


def image_of(frame: core.Frame) -> Any:
    image = Image(width=frame.width, height=frame.height, encoding="rgb8", step=3 * frame.width)
    image.header = to_message(frame.header)
    image.data.frombytes(frame.pixels.tobytes())
    return image
