"""Draws gauges of many styles, as a camera sees them, and the faults that must keep them from being read."""

import json
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

QUESTION = "What does the gauge read?"

_SIDE, _RADIUS = 512, 236  # of the canvas on which a gauge is drawn from the front
_WHITE, _CREAM, _BLACK, _NAVY = (236, 236, 232), (232, 222, 190), (28, 28, 32), (24, 36, 72)
_RED, _ORANGE, _GREEN, _BLUE = (200, 36, 32), (250, 140, 30), (50, 160, 80), (30, 70, 180)
FAULTS = ("glare", "hidden needle", "hidden tip", "no needle", "two needles", "covered", "fogged", "another thing")


@dataclass(frozen=True)
class Gauge:
    low: float = 0
    high: float = 10
    unit: str = "bar"
    start: float = -135
    """Where `low` is, in degrees clockwise from the top."""
    sweep: float = 270
    """Negative for a scale that runs anticlockwise."""
    power: float = 1
    """Any other than 1 makes the scale uneven."""
    face: tuple = _WHITE
    ink: tuple = _BLACK
    needle: tuple = _BLACK
    width: float = 0.035
    tail: float = 0.22
    counterweight: float = 0
    has_zones: bool = True
    size: tuple = (240, 200)
    centre: tuple = (0.46, 0.52)
    radius: float = 80
    slant: float = 0
    slant_axis: float = 0
    shadow: float = 0.25
    has_neighbour: bool = False
    """Whether a second gauge, with readings of its own, is in the picture."""

    @classmethod
    def random(cls, seed):
        random = np.random.default_rng(seed)

        def one_of(*options):
            return options[random.integers(len(options))]

        low, high = one_of((0, 10), (0, 1.6), (0, 250), (-30, 50), (-1, 0), (0, 6000), (950, 1050))
        sweep, is_dark = one_of(270, 270, 270, 240, 180, 110, 300, 360) * one_of(1, 1, 1, -1), random.random() < 0.3
        radius = random.uniform(40, 110)
        size = radius * random.uniform(2.2, (4.5, 3))
        centre = [random.uniform(1.05 * radius / side, 1 - 1.05 * radius / side) for side in size]
        return cls(
            *(low, high, one_of("bar", "psi", "kPa"), -sweep / 2 + one_of(0, 0, 0, 90, 180), sweep),
            power=one_of(1, 1, 1, 0.7, 1.5),
            face=one_of(_BLACK, _NAVY) if is_dark else one_of(_WHITE, _CREAM),
            ink=_WHITE if is_dark else _BLACK,
            needle=one_of(_WHITE, _ORANGE, _RED) if is_dark else one_of(_BLACK, _BLACK, _RED, _BLUE),
            width=one_of(0.012, 0.02, 0.035, 0.06, 0.1),
            tail=one_of(0, 0.2, 0.35),
            counterweight=one_of(0, 0, 0.09),
            has_zones=one_of(True, False),
            size=tuple(int(side) for side in size),
            centre=tuple(centre),
            radius=radius,
            slant=one_of(0, 20, 35, 50),
            slant_axis=random.uniform(0, 180),
            shadow=one_of(0, 0.2, 0.4),
            has_neighbour=size[0] * max(centre[0], 1 - centre[0]) > 2.4 * radius,
        )

    def readings(self, count, seed=0):
        return np.random.default_rng([seed, count]).uniform(self.low, self.high, count)

    def picture(self, reading, seed=0, *, fault="", shake=1.0):
        """RGB pixels. The seed sets the light, the noise, and how the view is off, by about `shake` pixels."""
        random = np.random.default_rng(seed)
        width, height = self.size
        wall = cv2.resize(
            np.random.default_rng(0).normal(135, 12, (9, 12, 1)) * [1, 1.03, 1.06], (2 * width, 2 * height)
        )
        wall = wall.astype(np.uint8)
        x, y = 2 * np.multiply(self.centre, self.size)
        cv2.line(wall, (int(x), int(y)), (int(x), 2 * height), (150, 120, 60), int(self.radius / 2))
        if self.has_neighbour:
            beside = x + 4.2 * self.radius * (1 if self.centre[0] < 0.5 else -1)
            self._mount(wall, self._front(random.uniform(self.low, self.high), random, ""), beside, y)
        self._mount(wall, self._front(reading, random, fault), x, y)
        motion = cv2.getRotationMatrix2D((x, y), random.normal(0, 0.3 * shake), 1 + random.normal(0, 0.004 * shake))
        motion[:, 2] += random.normal(0, 2 * shake, 2)
        moved = cv2.warpAffine(wall, motion, wall.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        pixels = cv2.resize(moved, self.size, interpolation=cv2.INTER_AREA).astype(np.float32)
        light = cv2.resize(random.uniform(0.8, 1.1, (2, 3)).astype(np.float32), self.size)[..., None]
        pixels = cv2.GaussianBlur(pixels, (0, 0), random.uniform(0.3, 0.9)) * light * random.uniform(0.55, 1.1)
        pixels = (
            pixels * random.uniform(0.93, 1.07, 3) + random.uniform(0, 15) + random.normal(0, 3, (height, width, 1))
        )
        return pixels.clip(0, 255).astype(np.uint8)

    def _mount(self, wall, front, x, y):
        axis = np.radians(self.slant_axis)
        along = np.array([np.cos(axis), np.sin(axis)])
        view = np.eye(3)
        view[:2, :2] -= (1 - np.cos(np.radians(self.slant))) * np.outer(along, along)
        view[2, :2] = along * np.sin(np.radians(self.slant)) / (8 * _RADIUS)
        scale, middle = 2 * self.radius / _RADIUS, _SIDE / 2
        view = [[scale, 0, x], [0, scale, y], [0, 0, 1]] @ view @ [[1, 0, -middle], [0, 1, -middle], [0, 0, 1]]
        disc = cv2.circle(np.zeros((_SIDE, _SIDE), np.uint8), _point(0, 0), _RADIUS + 12, 255, -1)
        front, disc = (cv2.warpPerspective(own, view, wall.shape[1::-1]) for own in (cv2.blur(front, (2, 2)), disc))
        cv2.copyTo(front, (disc > 250).astype(np.uint8), wall)

    def _angle(self, reading):
        share = (reading - self.low) / (self.high - self.low)
        return self.start + self.sweep * np.sign(share) * abs(share) ** self.power

    @cached_property
    def _face(self):
        face = np.full((_SIDE, _SIDE, 3), 70, np.uint8)
        for radius, colour in ((1.03, (190, 192, 198)), (0.97, (110, 112, 118)), (0.95, self.face)):
            cv2.circle(face, _point(0, 0), int(radius * _RADIUS), colour, -1, cv2.LINE_AA)
        marks = np.linspace(self.low, self.high, 51)
        for first, last, colour in ((15, 30, _GREEN), (40, 50, _RED)) if self.has_zones else ():
            arc = [_point(angle, 0.86) for angle in np.linspace(*self._angle(marks[[first, last]]), 30)]
            cv2.polylines(face, [np.array(arc)], False, colour, 14, cv2.LINE_AA)
        for number, mark in enumerate(marks[: 50 if abs(self.sweep) == 360 else 51]):
            angle, is_minor = self._angle(mark), number % 5
            ends = _point(angle, 0.83 if is_minor else 0.77), _point(angle, 0.9)
            cv2.line(face, *ends, self.ink, 2 if is_minor else 4, cv2.LINE_AA)
            if number % 10 == 0:
                _write(face, f"{mark:.4g}", _point(angle, 0.62), self.ink)
        _write(face, self.unit, _point(180, 0.38), self.ink)
        return face

    def _front(self, reading, random, fault):
        front, angle = self._face.copy(), self._angle(reading)
        angles = {"no needle": [], "two needles": [angle, angle + random.uniform(25, 335)]}.get(fault, [angle])
        for own in angles:
            shaded = self._with_needle(front.copy(), own, (0, 0, 0), random.uniform(-12, 12, 2).astype(int))
            front = self._with_needle(cv2.addWeighted(shaded, self.shadow, front, 1 - self.shadow, 0), own, self.needle)
        cv2.circle(front, _point(0, 0), 18, (90, 90, 96), -1, cv2.LINE_AA)
        return _spoiled(front, fault, angle, self.face, random)

    def _with_needle(self, front, angle, colour, shift=(0, 0)):
        outline = [(0.84, 0.006), (0, self.width), (-self.tail, self.width)]
        outline += [(along, -across) for along, across in reversed(outline)]
        corners = [np.add(_point(angle, along, across), shift) for along, across in outline]
        cv2.fillPoly(front, [np.array(corners)], colour, cv2.LINE_AA)
        weight = np.add(_point(angle, -self.tail), shift).tolist()
        return cv2.circle(front, weight, int(self.counterweight * _RADIUS), colour, -1, cv2.LINE_AA)


def write_readings(path, labels, pictures, **columns):
    """A JSON Lines dataset, with its pictures beside it. The rows' ids are their numbers."""
    rows = []
    for number, (label, pixels) in enumerate(zip(labels, pictures, strict=True)):
        Image.fromarray(pixels).save(image := path.with_name(f"{path.stem}-{number}.jpg"), quality=90)
        row = {"id": str(number), "image": image.name, "question": QUESTION, "kind": "number", "answer": label}
        rows.append(json.dumps(row | columns))
    path.write_text("\n".join(rows))
    return path


def _spoiled(front, fault, angle, face, random):
    colour = face if random.random() < 0.4 else random.uniform(0, 255, 3).tolist()
    if fault == "glare":
        spot = cv2.circle(np.zeros((_SIDE, _SIDE), np.float32), _point(angle, 0.5), int(random.uniform(70, 130)), 1, -1)
        return (front + 400 * cv2.blur(spot, (61, 61))[..., None]).clip(0, 255).astype(np.uint8)
    if fault in ("hidden needle", "hidden tip"):
        start = 0.2 if fault == "hidden needle" else 0.6
        return cv2.line(front, _point(angle, start), _point(angle, 1), colour, int(random.uniform(70, 120)))
    if fault == "covered":
        return cv2.circle(front, _point(random.uniform(0, 360), 0.2), _RADIUS, colour, -1)
    if fault == "fogged":
        return (cv2.blur(front, (25, 25)) * 0.4 + 120).astype(np.uint8)
    if fault == "another thing":
        return cv2.resize(random.integers(0, 255, (8, 8, 3), np.uint8), (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)
    return front


def _point(degrees, along, across=0):
    sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    x, y = along * sine + across * cosine, across * sine - along * cosine
    return round(_SIDE / 2 + _RADIUS * x), round(_SIDE / 2 + _RADIUS * y)


def _write(face, text, middle, colour):
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_DUPLEX, 1, 2)
    corner = middle[0] - width // 2, middle[1] + height // 2
    cv2.putText(face, text, corner, cv2.FONT_HERSHEY_DUPLEX, 1, colour, 2, cv2.LINE_AA)
