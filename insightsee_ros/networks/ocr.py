"""Reads the text in a scene at full resolution with RapidOCR, which is an optional dependency."""

import threading
from functools import cache
from typing import Any

import numpy as np

from insightsee_ros.cameras.scene import Scene
from insightsee_ros.common.extras import how_to_install, missing_libraries
from insightsee_ros.core import Region, SettingsError, printable
from insightsee_ros.networks.runtime import OPENING

_MAX_LINES, _MAX_LINE_LENGTH = 40, 120  # a full page would push the question out of a small model's context
_MARGIN = 48  # padding, because the detector misses text that fills the picture, as in a tight roi around a label
_reader_lock = threading.Lock()


@cache
def is_installed() -> bool:
    return not missing_libraries("rapidocr", "onnxruntime")


def load() -> Any:
    """Open the reader, so that the first question does not wait for that. Raises SettingsError."""
    if not is_installed():
        cure = how_to_install("ocr")
        raise SettingsError(f"OCR needs rapidocr and onnxruntime, and one of them is not installed. {cure}")
    try:
        with _reader_lock, OPENING:
            return _reader()
    except Exception as error:  # it imports several libraries with compiled parts, which can raise anything
        raise SettingsError(f"rapidocr cannot be opened ({error!r}). Install it again.") from error


def read_writing(scene: Scene) -> list[Region]:
    """Return a region for each line of text, in reading order. This blocks for about a second per frame."""
    lines = []
    for index, frame in enumerate(scene.frames()):
        margins = (_MARGIN, _MARGIN), (_MARGIN, _MARGIN), (0, 0)
        with _reader_lock:
            found = _reader()(np.pad(frame.pixels[..., ::-1], margins, constant_values=128))
        if not found.txts:
            continue
        for corners, text, score in zip(found.boxes, found.txts, found.scores, strict=True):
            normalised = np.clip((corners - _MARGIN) / (frame.width, frame.height), 0, 1)
            (left, top), (right, bottom) = normalised.min(axis=0).tolist(), normalised.max(axis=0).tolist()
            label = " ".join(printable(text).split())[:_MAX_LINE_LENGTH]
            lines.append(scene.region(index, (left, top, right, bottom), label=label, confidence=float(score)))
    return lines[:_MAX_LINES]


@cache
def _reader() -> Any:
    from rapidocr import RapidOCR

    # More threads would compete with the embedded model's threads for the CPU, and slow down both.
    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": 1}
    sizes = {"Det.limit_type": "max", "Det.limit_side_len": 2000}  # enlarging a small frame only blurs its letters
    return RapidOCR(params={"Global.log_level": "error"} | threads | sizes)
