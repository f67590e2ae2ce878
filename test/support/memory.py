"""Scenes with a red block, scripted networks that see it, and bags of such scenes."""

import cv2
import numpy as np
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore

from insightsee_ros.core import SECOND
from insightsee_ros.core.locating import Detections
from insightsee_ros.networks.catalog import OWLVIT, SIGLIP
from insightsee_ros.networks.siglip.checkpoint import WIDTH
from insightsee_ros.networks.siglip.siglip import TextVector
from support.datasets import START_NS, encoded
from support.networks import replace_network

SIZE = 160, 120


def place(number, block=0, *, shift=0):
    """A view without any red, other than a block of this side. `shift` pans the camera by so many pixels."""
    cells = np.random.default_rng(number).integers(30, 220, (4, 5, 3), np.uint8) * np.array([0, 1, 1], np.uint8)
    pixels = np.roll(cv2.resize(cells, SIZE, interpolation=cv2.INTER_NEAREST), shift, axis=1)
    pixels[20 : 20 + block, 20 : 20 + block] = 255, 0, 0
    return pixels


def with_noise(pixels, seed, sigma=4):
    return (pixels + np.random.default_rng(seed).normal(0, sigma, pixels.shape)).clip(0, 255).astype(np.uint8)


def red_share(pixels):
    return float((pixels[..., 0] > 150).mean())


class ScriptedSiglip:
    """For any text with "block", a red block of 40 pixels ranks well, and one of 10 hardly better than none."""

    def __init__(self):
        self.embedded, self.floor, self.before_each = 0, -14.0, lambda: None

    def open_picture_tower(self):
        pass

    def picture_vector(self, pixels, options=None):
        self.options = options
        self.before_each()
        self.embedded += 1
        return np.pad(np.float32([min(1, 12 * red_share(pixels))]), (0, WIDTH - 1))

    def text_vector(self, text):
        return TextVector(np.pad(np.float32([9 * ("block" in text)]), (0, WIDTH - 1)), self.floor)


class ScriptedDetector:
    def __init__(self):
        self.calls, self.is_blind = 0, lambda pixels: False

    async def detect(self, scene, targets, *, min_score=None):
        self.calls += 1
        pixels = scene.frames()[0].pixels
        is_there = "block" in targets[0] and red_share(pixels) and not self.is_blind(pixels)
        regions = [scene.region(0, (0.1, 0.1, 0.4, 0.4), label=targets[0], confidence=0.6)] if is_there else []
        return Detections(regions=regions, count=len(regions), fewest=len(regions), most=len(regions))


def script_networks(monkeypatch):
    siglip, detector = ScriptedSiglip(), ScriptedDetector()
    replace_network(monkeypatch, SIGLIP, lambda: siglip)
    replace_network(monkeypatch, OWLVIT, lambda: detector)
    return siglip, detector


def write_drive(path, pictures, *, times=None, rate=1):
    """A bag with the topic /camera/compressed. A picture may also be the bytes of a message."""
    store = get_typestore(Stores.LATEST)
    kind, types = "sensor_msgs/msg/CompressedImage", store.types
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](0, 0), "camera")
    with rosbag2.Writer(path, version=8) as writer:
        connection = writer.add_connection("/camera/compressed", kind, typestore=store)
        for number, picture in enumerate(pictures):
            data = np.frombuffer(picture if isinstance(picture, bytes) else encoded(picture, "JPEG"), np.uint8)
            time_ns = START_NS + round(SECOND * (times[number] if times else number / rate))
            writer.write(connection, time_ns, store.serialize_cdr(types[kind](header, "jpeg", data), kind))
    return path
