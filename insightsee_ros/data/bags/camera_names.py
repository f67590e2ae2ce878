"""Which of the settings' named cameras published a topic of a bag."""

from collections.abc import Mapping

from insightsee_ros.cameras.decoding.content import base_topic
from insightsee_ros.settings.cameras import DEFAULT_CAMERA, NamedCamera


def cameras_named_for(topic: str, cameras: Mapping[str, NamedCamera]) -> list[str]:
    """A relative topic in the settings may be in any namespace. The cameras with the longest topic that fits win."""
    published, fitting = "/" + base_topic(topic).lstrip("/"), {}
    for name, camera in cameras.items():
        own = base_topic(camera.topic).removeprefix("~/")
        fits = published == own if own.startswith("/") else published.endswith(f"/{own}")
        if fits and name != DEFAULT_CAMERA:
            fitting[name] = len(own)
    return [name for name, length in fitting.items() if length == max(fitting.values())]
