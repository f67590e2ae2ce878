"""Which of the settings' cameras published each topic of a dataset."""

import logging

from insightsee_ros.cameras.decoding.content import base_topic
from insightsee_ros.data.bags.bag import BagFrame
from insightsee_ros.data.bags.camera_names import cameras_named_for
from insightsee_ros.data.datasets.item import Item
from insightsee_ros.settings.cameras import DEFAULT_CAMERA, NamedCamera
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)


def topic_of(item: Item) -> str:
    """The topic on which a camera published the item's first picture. Empty if no camera is known to have taken it."""
    if isinstance(picture := item.pictures[0], BagFrame):
        return picture.topic
    return (item.topic or "a row without a topic") if item.bag else ""


def camera_changes(camera: NamedCamera) -> str:
    """The camera's settings that change its pictures, in words. Empty if there are none."""
    changed = camera.model_dump(include={"rotation", "content"}, exclude_defaults=True)
    return " and ".join(f"{name} {value}" for name, value in changed.items())


def _topics(items: list[Item], settings: Settings) -> dict[str, str]:
    """Each topic, with the camera that a named question about its frames names. That is empty if there is none."""
    topics: dict[str, str] = {}
    for topic, name in sorted({(topic_of(item), item.name) for item in items if topic_of(item)}):
        named = settings.questions.get(name)
        topics[topic] = topics.get(topic) or (named.cameras[0] if named and named.cameras else "")
    return topics


def cameras_by_topic(items: list[Item], settings: Settings) -> dict[str, NamedCamera]:
    """The settings show no remappings. So a topic that no camera has is its question's camera, or the default one."""
    topics, cameras = _topics(items, settings), settings.all_cameras()
    names = {topic: _camera_named_for(topic, cameras) or of_question for topic, of_question in topics.items()}
    assumed = [topic for topic, name in names.items() if not name]
    default = camera_changes(cameras[DEFAULT_CAMERA])
    rivals = [name for name in cameras if name not in names.values() and camera_changes(cameras[name]) != default]
    if assumed and (rivals or (default and len(set(map(base_topic, assumed))) > 1)):
        logger.warning(
            "No cameras.<name>.topic is %s, so these frames get the default camera's settings: %s. If another camera "
            "took them, set its cameras.<name>.topic, so that its own rotation and content are used.",
            " or ".join(assumed),
            default or "rotation 0 and content auto",
        )
    return {topic: cameras[name or DEFAULT_CAMERA] for topic, name in names.items()}


def _camera_named_for(topic: str, cameras: dict[str, NamedCamera]) -> str:
    best = cameras_named_for(topic, cameras)
    if len({camera_changes(cameras[name]) for name in best}) > 1:
        message = "The cameras %s share %s, but differ in rotation or content. Its frames get the settings of %s."
        logger.warning(message, " and ".join(best), topic, best[0])
    return best[0] if best else ""
