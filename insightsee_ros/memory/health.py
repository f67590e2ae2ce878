"""The checks of `doctor` for the memory: its folder, and that its network can tell two pictures apart."""

import os
import shutil
import time
from collections.abc import Iterator

from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.core import Encoded, Finding, SettingsError
from insightsee_ros.memory.memory import memory_folder
from insightsee_ros.models.embedded.vision_check import COLOURS, circle
from insightsee_ros.networks.catalog import OWLVIT, SIGLIP
from insightsee_ros.networks.siglip.siglip import siglip_input
from insightsee_ros.settings.locating import MODEL_DETECTOR
from insightsee_ros.settings.settings import Settings


def check_memory(settings: Settings) -> Iterator[Finding]:
    if settings.pose_topic and not settings.memory:
        yield Finding("warning", "memory", "pose_topic has no effect, because memory is not set. Set it to a folder.")
    for title, check in (("memory", _folder), (f"network {SIGLIP.name}", _network)) if settings.memory else ():
        try:
            yield check(title, settings)
        except (SettingsError, OSError) as error:
            yield Finding("failed", title, str(error))


def _folder(title: str, settings: Settings) -> Finding:
    folder, count, size = memory_folder(settings), 0, 0.0
    existing = next(path for path in (folder.path.absolute(), *folder.path.absolute().parents) if path.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        return Finding("failed", title, f"{existing} is not a folder that this user may write to. Choose another.")
    if folder.has_a_store():
        with folder.store.transaction() as tables:
            count, size = tables.execute("SELECT count(*), total(size) / 1e6 FROM frames").fetchone()
    holds = f"{folder.path} holds {count} frames, in {size:.0f} of {settings.max_memory_mb:g} MB."
    if size + (free := shutil.disk_usage(existing).free / 1e6) < settings.max_memory_mb:
        return Finding("warning", title, f"{holds} Its disk has only {free:.0f} MB free. Lower max_memory_mb.")
    return Finding("ok", title, holds)


def _network(title: str, settings: Settings) -> Finding:
    if settings.detector != MODEL_DETECTOR:
        OWLVIT.get()
    network = SIGLIP.get()
    texts = [network.text_vector(f"a {colour} circle") for colour in COLOURS]
    network.open_picture_tower()
    began = time.perf_counter()
    vectors = [network.picture_vector(siglip_input(as_frame(Encoded(circle(colour))))) for colour in COLOURS]
    seconds = (time.perf_counter() - began) / len(vectors)
    if any(
        max(texts, key=lambda text: text.weights @ own) is not right for own, right in zip(vectors, texts, strict=True)
    ):
        return Finding("failed", title, "It cannot tell the colours of drawn circles apart. Update ONNX Runtime.")
    return Finding("ok", title, f"It matched drawn circles to their words. A frame takes {seconds:.2f} s of one core.")
