"""Drawn places, and the frames that a robot takes of them when it never stops in quite the same pose."""

import functools

import cv2
import numpy as np
from PIL import Image

from insightsee_ros import Frame
from insightsee_ros.agents.panel import agents_of
from insightsee_ros.agents.stance import Verdict
from insightsee_ros.cameras.stations.homography import mapped, shift
from insightsee_ros.cameras.stations.station import Station

SIZE = (640, 360)
MARGIN = 160
"""A place is this much larger than its station's picture, on each side."""
WORLD = (SIZE[0] + 2 * MARGIN, SIZE[1] + 2 * MARGIN)
LAMP = (400, 120, 28, 56)


@functools.cache
def _clutter(seed, size, things):
    rng, pixels = np.random.default_rng(seed), np.full((size[1], size[0], 3), 150, np.uint8)
    for _ in range(things):
        (x, y), (across, down) = rng.integers(0, size).tolist(), rng.integers(6, 50, 2).tolist()
        colour, sort = rng.integers(20, 235, 3).tolist(), rng.integers(3)
        if sort == 0:
            cv2.rectangle(pixels, (x, y), (x + across, y + down), colour, cv2.FILLED)
        elif sort == 1:
            cv2.ellipse(pixels, (x, y), (across // 2, down // 2), rng.integers(180), 0, 360, colour, -1, cv2.LINE_AA)
        else:
            text = "".join(rng.choice(list("ABEFGKMPRSXZ2347"), 3))
            cv2.putText(pixels, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.3 + across / 70, colour, 2, cv2.LINE_AA)
    return pixels


def clutter(seed=0, size=WORLD):
    """A wall that is full of boxes, discs and signs."""
    return _clutter(seed, size, size[0] * size[1] // 700).copy()


def bare():
    return np.full((WORLD[1], WORLD[0], 3), 170, np.uint8)


def with_thing(place, thing, x, y):
    """`x` and `y` are in the pixels of the station's picture."""
    place = place.copy()
    place[MARGIN + y : MARGIN + y + thing.shape[0], MARGIN + x : MARGIN + x + thing.shape[1]] = thing
    return place


def lamp(colour):
    pixels = np.full((LAMP[3], LAMP[2], 3), 25, np.uint8)
    centre, light = {"red": ((14, 14), (255, 40, 40)), "green": ((14, 42), (40, 255, 60))}[colour]
    return cv2.circle(pixels, centre, 9, light, cv2.FILLED, cv2.LINE_AA)


def pump(colour="red"):
    return with_thing(clutter(), lamp(colour), *LAMP[:2])


def pose(x=0.0, y=0.0, roll=0.0, zoom=1.0, slant=0.0):
    """The homography from the station's picture to the frame."""
    turn = np.vstack([cv2.getRotationMatrix2D((0, 0), roll, zoom), [slant / SIZE[0], 0, 1]])
    return shift(SIZE[0] / 2 + x, SIZE[1] / 2 + y) @ turn @ shift(-SIZE[0] / 2, -SIZE[1] / 2)


STILL, MOVED = pose(), pose(31, -17, roll=3, zoom=1.05, slant=0.05)


def seen(place, matrix=STILL, *, light=1.0, noise=2.0, seed=0):
    pixels = cv2.warpPerspective(place, matrix @ shift(-MARGIN, -MARGIN), SIZE, borderMode=cv2.BORDER_REFLECT)
    grain = np.random.default_rng(seed).standard_normal((SIZE[1], SIZE[0], 1), np.float32) * noise
    return np.clip(cv2.GaussianBlur(pixels, (0, 0), 0.6) * np.float32(light) + grain, 0, 255).astype(np.uint8)


def station_of(*pictures):
    frames = {f"{index}.png": Frame(pixels) for index, pixels in enumerate(pictures)}
    return Station("here", frames, list(frames))


def error(placement, matrix):
    """In pixels, at the region's worst corner."""
    x, y, width, height = vars(placement.area).values()
    corners = np.array([[x, y], [x + width, y], [x, y + height], [x + width, y + height]])
    return np.linalg.norm(mapped(placement.matrix, corners) - mapped(matrix, corners), axis=1).max()


def saved(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, compress_level=1)
    return str(path)


def round_settings(folder, picture=None, **lamp_fields):
    """Two questions at one station: one about the lamp, and one about the whole picture."""
    station = saved(folder / "pump.png", seen(pump()) if picture is None else picture)
    own = {"question": "Which light is on?", "choices": ["red", "green"], "station": station, "rois": list(LAMP)}
    questions = {"lamp": own | lamp_fields, "floor": {"question": "Is anything out of place?", "station": station}}
    return {"question_names": list(questions), "questions": questions}


async def marking(panel, settings):
    """A strategy that marks the upper half of its picture, as a change would be marked."""
    agent = agents_of(panel)["decider"]
    region = agent.scene.region(0, (0, 0, 1, 0.5), label="change")
    agent.transcript.add_turn("detector", "locate", "A change.", regions=(region,))
    return Verdict(answer="red")


def racks(seed, *, stocked=0.8):
    """Racks that are alike in every aisle, with other boxes in each compartment."""
    rng, place = np.random.default_rng(seed), np.full((WORLD[1], WORLD[0], 3), 70, np.uint8)
    for top in range(0, WORLD[1], 90):
        for left in range(0, WORLD[0], 120):
            x = left + 16
            while (width := int(rng.integers(20, 50))) + x < left + 118:
                if rng.random() < stocked:
                    y, colour = top + int(rng.integers(20, 62)), rng.integers(110, 220, 3).tolist()
                    cv2.rectangle(place, (x, y), (x + width, top + 90), colour, cv2.FILLED)
                    cv2.putText(place, str(rng.integers(99)), (x + 1, y + 16), cv2.FONT_HERSHEY_PLAIN, 1, (0, 0, 0))
                x += width + 3
            cv2.rectangle(place, (left, top), (left + 120, top + 9), (235, 120, 20), cv2.FILLED)
            cv2.rectangle(place, (left, top), (left + 12, top + 90), (40, 90, 220), cv2.FILLED)
            for y in range(top + 5, top + 90, 15):
                cv2.circle(place, (left + 6, y), 2, (10, 10, 10), cv2.FILLED)
    return place
