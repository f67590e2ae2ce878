"""Converts ROS messages to the dataclasses of `core`, and back."""

import json
import math
import threading
from collections.abc import Callable
from dataclasses import fields, is_dataclass, replace
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time as TimeMessage
from cachetools import LRUCache, cached
from diagnostic_msgs.msg import KeyValue
from geometry_msgs.msg import Point, PointStamped, Quaternion, Vector3
from sensor_msgs.msg import CompressedImage, Image, RegionOfInterest
from std_msgs.msg import Header as HeaderMessage

from insightsee_ros import core, msg
from insightsee_ros.core import activity, locating, recalling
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
    activity.KnownQuestion: msg.KnownQuestion,
    activity.RequestState: msg.RequestState,
    activity.ShownPicture: msg.ShownPicture,
    activity.WatchState: msg.WatchState,
    locating.LocatedObject: msg.LocatedObject,
    locating.Point: Point,
    locating.PointStamped: PointStamped,
    locating.Vector: Vector3,
}
EXTRA_OPTIONS = ("on_doubt",)
"""The fields of a Question that AskOptions.msg has no field for. They are keys of its `extras`."""
_DECISION_EXTRAS: dict[str, Callable[[str], Any]] = {
    "raw_confidence": json.loads,
    "guess_withheld": json.loads,
    "probably_meant": str,
}
"""The fields of a Decision that Decision.msg has no field for, and how each is read from its `extras`."""
_PLAIN = {message: plain for plain, message in _MESSAGES.items()}
_CODES = {status: getattr(msg.Decision, f"STATUS_{status.name}") for status in core.Status}
_STATUSES = {code: status for status, code in _CODES.items()}


def to_message(value: Any) -> Any:
    if isinstance(value, core.Encoded):
        image = CompressedImage(header=to_message(value.header), format=value.format)
        image.data.frombytes(value.data)
        return image
    if is_dataclass(value):
        plain: Any = core.Decision if isinstance(value, core.Decision) else type(value)  # objects are sent beside it
        values = {f.name: to_message(getattr(value, f.name)) for f in fields(plain) if f.name not in _DECISION_EXTRAS}
        if plain is core.Decision:
            extras = {key: own for key in _DECISION_EXTRAS if (own := getattr(value, key))}
            texts = {key: own if isinstance(own, str) else json.dumps(own) for key, own in extras.items()}
            values["extras"] = [KeyValue(key=key, value=text) for key, text in texts.items()]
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
    if isinstance(message, CompressedImage):
        return core.Encoded(bytes(message.data), from_message(message.header), message.format)
    if plain := _PLAIN.get(type(message)):
        names = (f.name for f in fields(plain) if f.name not in _DECISION_EXTRAS)
        values = {name: from_message(getattr(message, name)) for name in names}
        if plain is core.Decision:
            values["status"] = _STATUSES[message.status]
            values |= {own.key: read(own.value) for own in message.extras if (read := _DECISION_EXTRAS.get(own.key))}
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
        images=from_message(options.images),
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
    """An Ask, Locate or Recall request, without the question's pictures."""
    names = ["request_id", "kind", "context", "cameras", "rois", "settle"]
    names += ["strategy", "timeout", "min_confidence", "temperature", "seed"]
    given = {name: to_message(value) for name in names if (value := getattr(question, name)) is not None}
    extras = [KeyValue(key=key, value=value) for key in EXTRA_OPTIONS if (value := getattr(question, key))]
    options = msg.AskOptions(**given, extras=extras)
    if isinstance(question, locating.Search):
        return Locate.Request(targets=list(question.targets), options=options)
    if isinstance(question, recalling.Recall):
        since, most = float(question.since), question.max_results
        return Recall.Request(text=question.text, since=since, max_results=most, options=options)
    return Ask.Request(question=question.text, choices=list(question.choices), options=options)


def decision_of(response: Any) -> core.Decision:
    """The Decision in a response or in a goal's result, with any objects or sightings beside it."""
    decision: core.Decision = from_message(response.decision)
    if isinstance(response, Locate.Response):
        return locating.LocateDecision(**vars(decision), objects=from_message(response.objects))
    if isinstance(response, Recall.Response):
        return recalling.RecallDecision(**vars(decision), sightings=tuple(map(_sighting_of, response.sightings)))
    return decision


def sighting_message(sighting: recalling.Sighting) -> Any:
    header, times = to_message(sighting.header), {"first_seen": sighting.first_seen, "last_seen": sighting.last_seen}
    message = msg.Sighting(header=header, camera=sighting.camera, score=sighting.score, has_pose=bool(sighting.pose))
    message.extras = [KeyValue(key=key, value=f"{time.sec}.{time.nanosec:09d}") for key, time in times.items()]
    message.extras.append(KeyValue(key="seconds_ago", value=f"{sighting.seconds_ago:.3f}"))
    message.image = to_message(replace(sighting.image, header=sighting.header))
    if pose := sighting.pose:
        message.pose.header = to_message(pose.header)
        message.pose.pose.position = Point(**dict(zip("xyz", pose.position, strict=True)))
        message.pose.pose.orientation = Quaternion(**dict(zip("xyzw", pose.orientation, strict=True)))
    return message


def _sighting_of(message: Any) -> recalling.Sighting:
    extras, stamped = {extra.key: extra.value for extra in message.extras}, message.pose
    place, turn = stamped.pose.position, stamped.pose.orientation
    pose = recalling.Pose((place.x, place.y, place.z), (turn.x, turn.y, turn.z, turn.w), from_message(stamped.header))
    first, last = (core.Time(*map(int, extras[key].split("."))) for key in ("first_seen", "last_seen"))
    same = {name: from_message(getattr(message, name)) for name in ("header", "camera", "score", "image")}
    same["seconds_ago"] = float(extras["seconds_ago"])
    return recalling.Sighting(**same, first_seen=first, last_seen=last, pose=pose if message.has_pose else None)


def image_of(frame: core.Frame) -> Any:
    image = Image(width=frame.width, height=frame.height, encoding="rgb8", step=3 * frame.width)
    image.header = to_message(frame.header)
    image.data.frombytes(frame.pixels.tobytes())
    return image
