"""A scripted detector, which calls each red patch a cup and each blue patch a laptop, and a model to go with it."""

import re

import cv2
import numpy as np

from insightsee_ros.core.locating import Detections
from insightsee_ros.networks.detector.selection import select
from support.prompts import value_in
from support.server import Say

CHANNELS = {"cup": 0, "laptop": 2}


class ColourDetector:
    async def detect(self, scene, targets):
        """A patch's brightness is its score."""
        regions = []
        for view, frame in enumerate(scene.frames()):
            for target in (target for target in targets if target.split()[-1] in CHANNELS):
                plane = np.ascontiguousarray(frame.pixels[..., CHANNELS[target.split()[-1]]])
                for x, y, width, height, _ in cv2.connectedComponentsWithStats(plane)[2][1:].tolist():
                    box = x / frame.width, y / frame.height, (x + width) / frame.width, (y + height) / frame.height
                    regions.append(scene.region(view, box, label=target, confidence=float(plane[y, x]) / 255))
        corners = np.reshape([scene.box(region) for region in regions], (-1, 4))
        scores, labels = np.array([r.confidence for r in regions]), [(r.view, r.label) for r in regions]
        kept, fewest, most = select(corners, scores, np.array([labels.index(label) for label in labels]), None)
        return Detections(regions=[regions[index] for index in kept], count=len(kept), fewest=fewest, most=most)


def picture(*things, size=60):
    """800 by 600 pixels. A thing is its name, the x and y of its centre, and optionally its score."""
    pixels = np.zeros((600, 800, 3), np.uint8)
    pixels[..., 1] = np.linspace(0, 200, 800)
    pixels[500:, :, 1] //= 2  # a floor, so that a frame without things is not blank
    for name, x, y, *score in things:
        rows, columns = (slice(max(0, middle - size // 2), middle + size // 2) for middle in (y, x))
        pixels[rows, columns, CHANNELS[name]] = 255 * (score[0] if score else 0.6)
    return pixels


def yes(probability):
    return Say(word := "yes" if probability > 0.5 else "no", [(word, {"yes": probability, "no": 1 - probability})])


def believes(answer, probability, *, sees=0.9, means_a_place=0.9):
    """A model that gives this answer with this probability, however it is asked. Its prose is always the same."""

    def script(call):
        if not call.body.get("logprobs"):
            return "It looks so."
        if call.template == "presence":
            return yes(sees)
        if call.template == "meaning":
            return Say(said := "AB"[means_a_place > 0.5], [(said, {"A": 1 - means_a_place, "B": means_a_place})])
        if letters := {choice: letter for letter, choice in re.findall(r"(?m)^([A-Z])\. (.*)", call.text)}:
            rivals = dict.fromkeys(letters.values(), (1 - probability) / (len(letters) - 1))
            return Say(letters[answer], [(letters[answer], rivals | {letters[answer]: probability})])
        if proposed := value_in(call.text, "test", "proposed"):
            return yes(probability if proposed == answer else 1 - probability)
        rivals = {"yes": 1 - probability, "no": 1 - probability} if answer in ("yes", "no") else {}
        return Say(answer, [(answer, rivals | {answer: probability})])

    return script
