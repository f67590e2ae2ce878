import os
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from insightsee_ros import SettingsError, Status
from insightsee_ros.cameras.bridge import choose_decoder
from insightsee_ros.cameras.layouts import decode_raw
from insightsee_ros.core.status import Failure
from support.pictures import assert_quadrants, quadrants
from support.processes import ROOT

RGB = quadrants()
ALPHA = np.full((*RGB.shape[:2], 1), 255, np.uint8)
ORDERS = {
    "rgb": RGB,
    "bgr": RGB[..., ::-1],
    "rgba": np.dstack([RGB, ALPHA]),
    "bgra": np.dstack([RGB[..., ::-1], ALPHA]),
}


def message(samples, encoding, *, padding=0, **wrong):
    rows = [row.tobytes() + b"\xaa" * padding for row in samples]
    fields = {"height": samples.shape[0], "width": samples.shape[1], "step": len(rows[0]), "data": b"".join(rows)}
    return SimpleNamespace(encoding=encoding, is_bigendian=samples.dtype.byteorder == ">", **fields | wrong)


@pytest.mark.parametrize("padding", [0, 3])
@pytest.mark.parametrize("sample", ["u1", "<u2", ">u2"])
@pytest.mark.parametrize("order", ORDERS)
def test_colour_layouts(order, sample, padding):
    bits = 8 * np.dtype(sample).itemsize
    samples = (ORDERS[order].astype(int) << (bits - 8)).astype(sample)
    np.testing.assert_array_equal(decode_raw(message(samples, f"{order}{bits}", padding=padding)).pixels, RGB)


@pytest.mark.parametrize(
    ("encoding", "bits"), [("mono8", 8), ("8UC1", 8), ("mono16", 10), ("mono16", 12), ("mono16", 16)]
)
def test_grey_layouts_of_any_depth(encoding, bits):
    grey = RGB[..., 0]
    samples = grey if bits == 8 else grey.astype(np.uint16) << (bits - 8)
    np.testing.assert_array_equal(decode_raw(message(samples, encoding)).pixels, np.dstack([grey] * 3))


def test_8uc3_is_bgr():
    np.testing.assert_array_equal(decode_raw(message(ORDERS["bgr"], "8UC3")).pixels, RGB)


@pytest.mark.parametrize(("encoding", "luma"), [("yuyv", 0), ("yuv422_yuy2", 0), ("uyvy", 1), ("yuv422", 1)])
def test_packed_yuv(encoding, luma):
    planes = cv2.cvtColor(RGB, cv2.COLOR_RGB2YUV_I420)
    samples = np.empty((48, 64, 2), np.uint8)
    samples[..., luma] = planes[:48]
    for column, chroma in enumerate(planes[48:].reshape(2, 24, 32)):
        samples[:, column::2, 1 - luma] = chroma.repeat(2, axis=0)
    assert_quadrants(decode_raw(message(samples, encoding, padding=2)).pixels)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"data": b"short"}, "needs 9216 bytes, but has 5"),
        ({"step": 100}, "needs a step of 192 bytes, but has 100"),
        ({"width": 0}, "has no pixels"),
        ({"encoding": "h264"}, "'h264' is not supported. Publish one of: rgb8"),
        ({"encoding": "yuyv", "width": 63}, "even width"),
    ],
)
def test_a_broken_frame_is_refused_with_its_numbers(wrong, cause):
    with pytest.raises(Failure, match=cause) as refusal:
        decode_raw(SimpleNamespace(**vars(message(RGB, "rgb8")) | wrong))
    assert refusal.value.status is Status.BAD_FRAME


def test_cv_bridge_is_never_imported_under_numpy_2(monkeypatch):
    monkeypatch.setattr(np, "__version__", "2.1.0")
    assert choose_decoder("auto") is decode_raw
    with pytest.raises(SettingsError, match=r"not safe under numpy 2\.1\.0"):
        choose_decoder("cv_bridge")
    assert "cv_bridge" not in sys.modules


BOTH_DECODERS = """
from types import SimpleNamespace
import numpy as np
from cv_bridge import CvBridge
from insightsee_ros.cameras.bridge import choose_decoder
from insightsee_ros.cameras.layouts import LAYOUTS, decode_raw

bridged, real = [], CvBridge.imgmsg_to_cv2
CvBridge.imgmsg_to_cv2 = lambda self, image, **k: bridged.append(image.encoding) or real(self, image, **k)
for encoding, layout in LAYOUTS.items():
    for padding in (0, 4):
        step = layout.row_bytes(6) + padding
        data = np.random.default_rng(0).bytes(4 * step)
        image = SimpleNamespace(width=6, height=4, step=step, encoding=encoding, is_bigendian=0, data=data)
        np.testing.assert_array_equal(choose_decoder("auto")(image).pixels, decode_raw(image).pixels)
print(*bridged)
"""


def test_cv_bridge_gives_the_same_pixels():
    """With the system's Python, since cv_bridge is compiled for that and for its numpy 1."""
    python = ["/usr/bin/python3", "-B", "-c"]
    absent = not os.access(python[0], os.X_OK) or subprocess.call([*python, "import cv_bridge"]) != 0
    if absent and not os.environ.get("CI"):
        pytest.skip("the system's Python has no cv_bridge (Debian: python3-cv-bridge)")
    bridged = subprocess.check_output([*python, BOTH_DECODERS], cwd=ROOT, text=True)
    assert bridged.split() == ["rgb8", "bgr8", "rgba8", "bgra8", "mono8"]
