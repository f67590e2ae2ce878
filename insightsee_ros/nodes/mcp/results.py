"""A Decision as the result of a tool. Some clients show a model only the text, so that must be enough to act on."""

import base64
import json
import math
from collections.abc import Iterable
from dataclasses import astuple, replace

from mcp.types import CallToolResult, ContentBlock, ImageContent, TextContent

from insightsee_ros.core import SECOND, Decision, Encoded, Status
from insightsee_ros.core.locating import LocateDecision, LocatedObject
from insightsee_ros.core.recalling import RecallDecision, Sighting

_NOTHING_FOUND = "The answer is '0', but '>=1' was expected."  # the node says this, although a planner expects nothing


def tool_result(decision: Decision, pictures: Iterable[Encoded] = ()) -> CallToolResult:
    content: list[ContentBlock] = [TextContent(text=in_words(decision))]
    content += [ImageContent(data=base64.b64encode(own.data).decode(), mime_type="image/jpeg") for own in pictures]
    is_error = decision.status not in (Status.ANSWERED, Status.UNSURE)
    return CallToolResult(content=content, structured_content=json.loads(decision.to_json()), is_error=is_error)


def in_words(decision: Decision) -> str:
    if decision.status is Status.UNSURE:
        parts = ['The robot is unsure, so there is no answer. This does not mean "no" or "none".', decision.message]
    elif decision.status is not Status.ANSWERED:
        parts = [f'The request failed ({decision.status}), which does not mean "no" or "none".', decision.message]
    else:
        parts = [
            _answer(decision),
            decision.message.replace(_NOTHING_FOUND, "A thing can be missed, above all a small one."),
        ]
    lines = [" ".join(filter(None, parts))]
    if isinstance(decision, LocateDecision):
        lines += map(_object, decision.objects)
    if isinstance(decision, RecallDecision):
        lines += map(_sighting, decision.sightings)
    return "\n".join(lines)


def timed_out(decision: Decision, last_look: Decision | None) -> Decision:
    """A watch whose time has run out. If it could not see, that must not read as if the answer had not come."""
    if not last_look:
        return replace(decision, message="No look was finished within max_duration. Allow more time.")
    if last_look.status not in (Status.ANSWERED, Status.UNSURE):
        return replace(decision, status=last_look.status, message=last_look.message)
    seen = in_words(replace(last_look, decided_at=decision.decided_at))
    return replace(decision, message=f"{decision.message} The last look gave this: {seen}")


def _answer(decision: Decision) -> str:
    if isinstance(decision, RecallDecision):
        return f"Sightings of {_quoted(decision.question)}: {decision.answer}."
    if isinstance(decision, LocateDecision):
        return f"Things found: {decision.answer}."
    confidence = "" if decision.confidence is None else f", with confidence {min(decision.confidence, 0.99):.2f}"
    confidence += " (not calibrated, so probably too high)" * bool(confidence and not decision.calibrated)
    sentences = [f"The answer to {_quoted(decision.question)} is {_quoted(decision.answer)}{confidence}."]
    if 0 < decision.header.stamp.ns <= decision.decided_at.ns:
        sentences.append(
            f"The frame was taken {(decision.decided_at.ns - decision.header.stamp.ns) / SECOND:.1f} s ago."
        )
    if decision.cut_short:
        sentences.append("The deadline ended the debate early.")
    if decision.rationale:
        sentences.append(f"The model's reason was {_quoted(decision.rationale)}.")
    return " ".join(sentences)


def _object(found: LocatedObject) -> str:
    score = "" if found.confidence is None else f" (score {found.confidence:.2f})"
    box = "in the box x {}, y {}, width {}, height {} (pixels)".format(*astuple(found.roi))
    place = f", at {_point(astuple(found.position.point), found.position.header.frame_id)}" * found.has_position
    return f"- {_quoted(found.label)}{score} {box}{place}."


def _sighting(sighting: Sighting) -> str:
    stay = (sighting.last_seen.ns - sighting.first_seen.ns) / SECOND
    times = f"last seen {sighting.seconds_ago:.1f} s ago, after {stay:.1f} s in view"
    place = ""
    if pose := sighting.pose:
        x, y, z, w = pose.orientation
        yaw = math.degrees(math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)))
        position = _point(pose.position, pose.header.frame_id)
        place = f", while the robot was at {position}, with a yaw of {yaw:.0f} degrees"
    return f"- With the camera {sighting.camera}, {times}{place}."


def _point(point: tuple[float, ...], frame_id: str) -> str:
    x, y, z = point
    return f"x {x:.2f}, y {y:.2f}, z {z:.2f} m in the frame {_quoted(frame_id)}"


def _quoted(text: str) -> str:
    """Text from a user or a model stays within its quotes and its line."""
    return json.dumps(text, ensure_ascii=False)
