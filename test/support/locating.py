"""A picture with one red thing, and a scripted model that finds it in whatever picture it is sent."""

import json
import time
from dataclasses import astuple

import numpy as np
from PIL import Image

from insightsee_ros import Frame, Header, Roi, Time
from insightsee_ros.cameras.depth.source import DepthSource
from insightsee_ros.cameras.source import FrameSource
from insightsee_ros.cli.demo import sample_picture
from support.depth import BOX, HEIGHT, WIDTH, camera_info, scene, silhouette

COFFEE = sample_picture().with_name("coffee.png")
CUP, SPOON = Roi(170, 17, 242, 290), Roi(322, 65, 103, 262)  # in scikit-image's photograph


def red_box_picture():
    pixels = np.full((HEIGHT, WIDTH, 3), 120, np.uint8)
    pixels[silhouette("box")] = 255, 0, 0
    return pixels


TRUE_BOX = list(astuple(BOX))
TARGET_ROWS = [
    {"id": "hit", "target": "mug", "boxes": [[0, 0, 20, 20], TRUE_BOX]},
    {"id": "loose", "target": "mug", "boxes": [[*TRUE_BOX[:2], TRUE_BOX[2], round(0.45 * TRUE_BOX[3])]]},
    {"id": "phantom", "target": "mug", "boxes": []},
    {"id": "missed", "target": "cat", "boxes": [TRUE_BOX]},
    {"id": "absent", "target": "cat", "boxes": []},
    {"id": "unlabelled", "target": "mug"},
]
SCORES = {"hit": 1, "loose": 0, "phantom": 0, "missed": 0, "absent": 1, "unlabelled": None}


def write_targets(folder, rows=TARGET_ROWS):
    Image.fromarray(red_box_picture()).save(folder / "mug.png")
    (folder / "targets.jsonl").write_text("\n".join(json.dumps({"image": "mug.png"} | row) for row in rows))
    return folder / "targets.jsonl"


def find_red(call, box_format="xy_1000", label="mug"):
    pixels = call.pixels.astype(int)
    rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 1] > 127)
    if not rows.size or f'"{label}"' not in call.text:
        return "[]"
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
    left, top, right, bottom = (box if box_format == "xy_pixels" else box * 1000 / (pixels.shape[1::-1] * 2)).tolist()
    entry = (
        {"box_2d": [top, left, bottom, right]} if box_format == "yx_1000" else {"bbox_2d": [left, top, right, bottom]}
    )
    return f"```json\n{json.dumps([entry | {'label': label}])}\n```"


def sides(roi):
    return list(vars(roi).values())


class DepthCamera:
    def __init__(self, rotation=0):
        self.source = FrameSource("/image", clock=time.time_ns, explain_no_frames=str, rotation=rotation)
        self.source.depth = DepthSource("/depth", "/camera_info", clock=time.time_ns, explain_silence=lambda _: "")
        self.source.depth.info, self._start = camera_info(), time.time_ns() - 10**9

    def header(self, seconds):
        return Header(Time.from_ns(self._start + round(seconds * 1e9)), "optical")

    def picture(self, seconds):
        self.source.put(self.header(seconds), lambda: Frame(red_box_picture()))

    def depth(self, seconds, distance=1.5):
        self.source.depth.put(self.header(seconds), lambda: scene(distance=distance).astype(np.float32))
