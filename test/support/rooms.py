"""A drawn store room before a fixed camera, and a file that is taught its normal look with the real network."""

import tempfile
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from insightsee_ros import Settings
from insightsee_ros.teaching.learners import teach
from support.classifiers import write_labels
from support.labels import read_labels

QUESTION = "Is anything out of place?"
WIDTH, HEIGHT = 192, 144
THINGS = {
    "extinguisher": ((24, 30, 10, 26), (200, 30, 30)),
    "crate": ((120, 84, 26, 22), (150, 110, 60)),
    "lamp": ((150, 20, 12, 12), (40, 170, 70)),
    "switch": ((84, 28, 10, 12), (90, 90, 90)),
}
"""Each thing's box, as x, y, width and height, and its colour."""


def room(seed=1000, *, light=1.0, shift=(0, 0), **things):
    """A keyword adds a thing or replaces it, and None takes it away."""
    floor = cv2.resize(np.random.default_rng(0).normal(130, 8, (36, 48)), (WIDTH, HEIGHT))
    scene = np.dstack([floor] * 3)
    scene[:64] = scene[:64] * 0.5 + (120, 118, 105)
    scene[62:66] = 60
    cv2.line(scene, (20, 140), (60, 70), (230, 200, 40), 3)
    for (x, y, width, height), colour in filter(None, (THINGS | things).values()):
        scene[y : y + height, x : x + width] = colour
    moved = cv2.warpAffine(scene, np.float32([[1, 0, shift[0]], [0, 1, shift[1]]]), None, borderMode=cv2.BORDER_REFLECT)
    return (moved * light + np.random.default_rng(seed).normal(0, 2, scene.shape)).clip(0, 255).astype(np.uint8)


def smoky(pixels, share):
    return (pixels * (1 - share) + 175 * share).astype(np.uint8)


def normal_rows(count=8):
    """Near-identical pictures, without groups."""
    return [{"pixels": room(seed), "answer": "no", "question": QUESTION} for seed in range(count)]


def teach_normal(rows, *more_paths):
    with tempfile.TemporaryDirectory() as folder:
        sheet = write_labels(Path(folder, "room.jsonl"), [{"question": QUESTION, "answer": "no"} | own for own in rows])
        return teach(read_labels([sheet, *more_paths], Settings(), normal="no"))


@cache
def taught_room():
    return teach_normal(normal_rows())
