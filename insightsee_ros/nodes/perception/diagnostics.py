"""Publishes `/diagnostics` once a second: the cameras, model, detector, queue, spending, records and memory."""

import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from insightsee_ros.core import SECOND, Decision, Status
from insightsee_ros.core.recalling import RecallDecision
from insightsee_ros.engine.request_job import RequestResult
from insightsee_ros.memory.memory import Memory
from insightsee_ros.networks.detector.owlvit import DETECTOR_NAME
from insightsee_ros.networks.runtime import network_devices
from insightsee_ros.nodes.common.camera import Camera
from insightsee_ros.nodes.common.pose import PoseSource
from insightsee_ros.nodes.perception.components import Components
from insightsee_ros.nodes.perception.interfaces import RosInterfaces
from insightsee_ros.settings.cameras import DEFAULT_CAMERA

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
Report = tuple[bytes, str, dict[str, Any]]  # the level, the message and the values of a DiagnosticStatus

_WINDOW = 10  # seconds: frame rates are averaged over this time, and a `busy` warning lasts this long
_NEAR_A_CAP = 0.8  # warn when this share of an hourly cap is used
_MODEL_STATUSES = (Status.ANSWERED, Status.UNSURE, Status.MODEL_ERROR, Status.TIMED_OUT)


class Diagnostics:
    def __init__(self, node: Node, interfaces: RosInterfaces) -> None:
        self.components: Components | None = None
        self.latest: list[Any] = []
        self._node, self._interfaces = node, interfaces
        self._topic = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._counts: dict[str, deque[tuple[float, int]]] = {}
        self._last: Decision | None = None
        self._last_of_detector: Decision | None = None
        self._busy_until = 0.0
        node.create_timer(1.0, self._publish, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def observe(self, result: RequestResult) -> None:
        decision = result.decision
        if decision.status is Status.BUSY:
            self._busy_until = time.monotonic() + _WINDOW
        elif isinstance(decision, RecallDecision) and not decision.usage.calls:
            return  # the memory has a status of its own
        elif decision.model == DETECTOR_NAME:
            self._last_of_detector = decision if decision.status in _MODEL_STATUSES else self._last_of_detector
        elif decision.status is Status.MODEL_ERROR or (decision.status in _MODEL_STATUSES and decision.usage.calls):
            self._last = decision

    def _publish(self) -> None:
        name, array = self._node.get_fully_qualified_name(), DiagnosticArray()
        array.header.stamp = self._node.get_clock().now().to_msg()
        for part, (level, message, values) in self._reports():
            pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
            status = DiagnosticStatus(level=level, name=f"{name[1:]}: {part}", message=message, values=pairs)
            status.hardware_id = values.get("topic", name)
            array.status.append(status)
        self._topic.publish(array)
        self.latest = array.status

    def _reports(self) -> Iterator[tuple[str, Report]]:
        yield "lifecycle", (OK, "active", {}) if self._interfaces.engine else (WARN, str(self._interfaces.refusal), {})
        if not (components := self.components):
            self._counts, self._last, self._last_of_detector = {}, None, None
            return
        for name, camera in components.cameras.items():
            is_optional = name == DEFAULT_CAMERA and len(components.cameras) > 1
            if not is_optional or camera.source.received or camera.subscription.publisher_reliabilities():
                yield f"camera {name}", self._camera(name, camera, components.engine.settings.max_frame_age)
        yield "model", self._model(components)
        if last := self._last_of_detector:
            level = {Status.MODEL_ERROR: ERROR, Status.TIMED_OUT: WARN}.get(last.status, OK)
            yield "detector", (level, "answering" if level == OK else last.message, _last_request(last))
        yield "queue", self._queue(components)
        yield "spending", _spending(components)
        if recorder := components.recorder:
            values = {"folder": recorder.folder, "size (MB)": f"{recorder.size / 1e6:.1f}", "lost": recorder.lost}
            yield "records", (WARN if recorder.fault else OK, recorder.fault or "storing", values)
        if memory := components.memory:
            yield "memory", _memory(memory, components.poses)

    def _camera(self, name: str, camera: Camera, max_age: float) -> Report:
        source, counts = camera.source, self._counts.setdefault(name, deque(maxlen=_WINDOW + 1))
        counts.append((time.monotonic(), source.received))
        seconds, frames = (last - first for first, last in zip(counts[0], counts[-1], strict=True))
        values = {
            "topic": source.topic,
            "rate (Hz)": f"{frames / seconds:.1f}" if seconds else "",
            "age (s)": f"{(source.clock() - source.newest.taken_ns) / SECOND:.2f}" if source.newest else "",
            "QoS of the subscription": camera.subscription.reliability,
            "QoS of the publishers": ", ".join(camera.subscription.publisher_reliabilities()),
        }
        if source.usable(max_age):
            return OK, "fresh", values
        return ERROR, str(source.failure(max_age=max_age)), values

    def _model(self, components: Components) -> Report:
        last, loading = self._last, components.loading
        values = _last_request(last) if last else {"model": components.engine.settings.model}
        values |= _devices(components)
        if last and last.status in (Status.MODEL_ERROR, Status.TIMED_OUT):
            return ERROR if last.status is Status.MODEL_ERROR else WARN, last.message, values
        if fault := components.engine.pipeline.failover.outage.fault:
            return WARN, f"The fallback model is answering. {fault}", values
        if last:
            return OK, "answering", values
        if not loading.done():
            return WARN, "loading", values
        if error := loading.exception():
            return ERROR, str(error), values
        if not loading.result():
            return OK, "Not loaded, because the settings do not need it. It loads when a request does.", values
        return OK, "not asked yet", values | {"model": " + ".join(dict.fromkeys(loading.result().values()))}

    def _queue(self, components: Components) -> Report:
        queue = components.engine.pipeline.queue
        values = {"open requests": queue.open, "max_concurrent": queue.concurrent, "max_queue": queue.max_queue}
        if time.monotonic() < self._busy_until:
            return WARN, "Requests were refused as busy. Ask less often, or raise max_queue.", values
        return OK, f"{queue.open} open", values


def _devices(components: Components) -> dict[str, str]:
    """Where the embedded models and the small networks compute, and why `auto` chose as it did."""
    embedded = components.engine.pipeline.pool.embedded
    values = {f"device of {name}": device for name, device in network_devices().items()}
    if devices := embedded.devices:
        values["device"] = "; ".join(dict.fromkeys(devices.values()))
    return values | ({"choice": " ".join(embedded.choices)} if embedded.choices else {})


def _memory(memory: Memory, poses: PoseSource | None) -> Report:
    fault = memory.fault or memory.embedder.fault or (poses.fault if poses else "")
    values = {"folder": memory.folder.path, "size (MB)": f"{memory.size / 1e6:.1f}"}
    return WARN if fault else OK, fault or "remembering", values


def _last_request(decision: Decision) -> dict[str, str]:
    return {"model": decision.model, "last request": f"{decision.status} in {decision.usage.seconds:.2f} s"}


def _spending(components: Components) -> Report:
    budget, settings = components.engine.pipeline.pool.budget, components.engine.settings
    spent = budget.spent()
    caps = {
        "calls": (spent.calls, settings.max_calls_per_hour),
        "tokens": (spent.tokens, settings.max_tokens_per_hour),
        "cost": (spent.cost, settings.max_cost_per_hour),
    }
    values = {f"{name} in the last hour": f"{used:.10g}" for name, (used, _) in caps.items()}
    values |= {f"max_{name}_per_hour": str(cap) for name, (_, cap) in caps.items() if cap}
    if settings.input_price is None or settings.output_price is None:
        values["cost in the last hour"] = "unknown"
    if cap_reached := budget.cap_reached():
        return ERROR, cap_reached, values
    near = [name for name, (used, cap) in caps.items() if cap and used >= _NEAR_A_CAP * cap]
    return (WARN, f"near max_{near[0]}_per_hour", values) if near else (OK, "within the caps", values)
