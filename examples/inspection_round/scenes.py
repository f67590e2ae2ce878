"""Draws the places of an inspection round, and photographs them as a robot that never stops in the same pose."""

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 640, 360
CHANGES = ("carton on the floor", "extinguisher missing", "drum moved")
Picture = NDArray[np.uint8]
Colour = tuple[int, int, int]

_MARGIN, _FLOOR = 80, 250  # a place is drawn larger than the view, so that the view can move
_DARK, _STEEL, _WHITE, _YELLOW = (40, 42, 48), (150, 158, 168), (238, 238, 232), (235, 195, 40)


class Place:
    """Coordinates are the pixels of the station's picture. The canvas has twice as many, for smooth edges."""

    def __init__(self, name: str, wall: Colour) -> None:
        self.random = random = np.random.default_rng(list(name.encode()))  # the same place is always drawn alike
        size = 2 * (WIDTH + 2 * _MARGIN), 2 * (HEIGHT + 2 * _MARGIN)
        stains = sum(cv2.resize(random.normal(0, 3, (rows, 2 * rows)), size) for rows in (8, 40, 160))
        is_wall = np.arange(size[1])[:, None, None] < 2 * (_FLOOR + _MARGIN)
        self.pixels = (np.where(is_wall, wall, (128, 128, 124)) + stains[..., None]).clip(0, 255).astype(np.uint8)
        self.box(-_MARGIN, _FLOOR - 8, WIDTH + 2 * _MARGIN, 8, (84, 88, 96))
        self.sign(int(random.integers(40, 440)), 16, name.upper(), (30, 80, 150))

    def box(self, x: float, y: float, width: float, height: float, colour: Colour) -> None:
        for own, thickness in ((colour, -1), (_shade(colour), 2)):
            cv2.rectangle(self.pixels, _point(x, y), _point(x + width, y + height), own, thickness)

    def disc(self, x: float, y: float, radius: float, colour: Colour) -> None:
        for own, thickness in ((colour, -1), (_shade(colour), 2)):
            cv2.circle(self.pixels, _point(x, y), round(2 * radius), own, thickness, cv2.LINE_AA)

    def line(self, points: list[tuple[float, float]], thickness: float, colour: Colour) -> None:
        corners = np.array([_point(*point) for point in points])
        cv2.polylines(self.pixels, [corners], False, colour, round(2 * thickness), cv2.LINE_AA)

    def text(self, x: float, y: float, words: str, colour: Colour, size: float = 0.5) -> None:
        cv2.putText(self.pixels, words, _point(x, y), cv2.FONT_HERSHEY_DUPLEX, 2 * size, colour, 2, cv2.LINE_AA)

    def sign(self, x: float, y: float, words: str, colour: Colour) -> None:
        self.box(x, y, 14 + 11 * len(words), 24, colour)
        self.text(x + 7, y + 17, words, _WHITE)

    def pipe(self, *points: tuple[float, float]) -> None:
        self.line(list(points), 13, _shade(_STEEL))
        self.line(list(points), 9, _STEEL)
        for x, y in points[1:-1]:
            self.box(x - 10, y - 10, 20, 20, (110, 118, 130))

    def carton(self, x: float, bottom: float, width: float, height: float) -> None:
        red, green, blue = (np.array([190, 145, 95]) + self.random.integers(-35, 35)).tolist()
        self.box(x, bottom - height, width, height, (red, green, blue))
        self.box(x + 0.44 * width, bottom - height, 0.12 * width, 0.4 * height, (225, 215, 180))
        self.box(x + self.random.uniform(0.1, 0.6) * width, bottom - 0.4 * height, 0.3 * width, 0.25 * height, _WHITE)

    def cabinet(self, x: float, y: float, width: int, height: int) -> None:
        self.box(x, y, width, height, (196, 200, 204))
        for left, top in self.random.uniform(0.08, 0.8, (9, 2)) * (width, height) + (x, y):
            self.box(left, top, *self.random.uniform(6, 16, 2), (_DARK, _WHITE, _STEEL)[self.random.integers(3)])


def pump(light: str) -> Picture:
    place = Place("pump room", (178, 190, 182))
    place.pipe((-80, 90), (90, 90), (90, 230), (170, 230))
    place.pipe((290, 200), (290, 70), (560, 70), (560, -80))
    place.box(150, 268, 200, 22, _DARK)
    place.box(165, 205, 95, 63, (40, 95, 160))
    place.disc(290, 232, 40, (40, 95, 160))
    place.disc(290, 232, 14, _STEEL)
    place.sign(130, 130, "P-101 FEED", _DARK)
    place.cabinet(460, 100, 130, 170)
    place.box(404, 98, 32, 64, _DARK)
    place.disc(420, 115, 11, (255, 60, 45) if light == "red" else (80, 40, 40))
    place.disc(420, 145, 11, (60, 255, 110) if light == "green" else (35, 70, 50))
    return place.pixels


def store(change: str = "") -> Picture:
    place = Place("store", (196, 192, 178))
    place.line([(-80, 345), (40, 290), (600, 290), (720, 345)], 4, _YELLOW)
    for bottom in (125, 190, 255):
        x = 40.0
        while x < 330:
            place.carton(x, bottom, width := place.random.uniform(28, 52), place.random.uniform(24, 52))
            x += width + place.random.uniform(3, 16)
        place.box(28, bottom, 360, 7, (225, 120, 30))
    for x in (24, 385):
        place.box(x, 60, 8, 215, (40, 80, 150))
    place.sign(415, 105, "FIRE", (190, 40, 35))
    place.cabinet(520, 60, 90, 100)
    if change != "extinguisher missing":
        place.box(433, 155, 22, 58, (205, 35, 30))
        place.box(433, 175, 22, 16, _WHITE)
        place.line([(452, 143), (444, 147), (444, 155), (428, 165), (428, 195)], 3, _DARK)
    x, y = (330, 250) if change == "drum moved" else (535, 200)
    for top in (y, y + 25, y + 50):
        place.box(x, top, 52, 25, (45, 120, 90))
    if change == "carton on the floor":
        place.carton(210, 325, 50, 38)
    return place.pixels


def boiler(pressure: float) -> Picture:
    def on_the_scale(bar: float, radius: float) -> tuple[float, float]:
        angle = np.radians(27 * bar - 135)
        return 320 + radius * np.sin(angle), 150 - radius * np.cos(angle)

    place = Place("boiler", (186, 178, 172))
    place.pipe((720, 70), (520, 70), (520, 235), (320, 235), (320, 200))
    place.box(50, 65, 150, 225, (140, 70, 55))
    place.sign(70, 85, "B-7 STEAM", _DARK)
    place.cabinet(75, 135, 100, 125)
    place.cabinet(550, 110, 70, 100)
    place.sign(390, 265, "MAX 8 BAR", (190, 40, 35))
    place.disc(320, 150, 60, _STEEL)
    place.disc(320, 150, 54, _WHITE)
    for bar in np.arange(0, 10.1, 0.5):
        place.line([on_the_scale(bar, 47 if bar % 2 else 43), on_the_scale(bar, 51)], 1, _DARK)
        if not bar % 2:
            x, y = on_the_scale(bar, 34)
            place.text(x - 4, y + 4, f"{bar:g}", _DARK, 0.35)
    place.line([on_the_scale(pressure, -10), on_the_scale(pressure, 45)], 2.5, (190, 30, 30))
    place.disc(320, 150, 5, _DARK)
    return place.pixels


def corridor() -> Picture:
    place = Place("corridor", (200, 200, 196))
    for x in (60, 400):
        place.box(x, 70, 110, 180, (105, 125, 150))
        place.disc(x + 95, 165, 4, _STEEL)
    return place.pixels


def photograph(place: Picture, random: np.random.Generator, *, offset: float = 1.0, blur: int = 1) -> Picture:
    """An `offset` of 1 is a stop that is up to 4% and 2 degrees off. The light and the noise always differ."""
    roll, zoom, right, down = offset * random.uniform(-1, 1, 4) * (2, 0.04, 0.04 * WIDTH, 0.04 * HEIGHT)
    pose = cv2.getRotationMatrix2D(_point(WIDTH / 2, HEIGHT / 2), roll, 1 + zoom)
    pose[:, 2] += 2 * (np.array([right, down]) - _MARGIN)
    view = cv2.warpAffine(place, pose, (2 * WIDTH, 2 * HEIGHT))
    view = cv2.blur(cv2.resize(view, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), (blur, 1))
    light = cv2.resize(random.uniform(0.88, 1.04, (3, 4)), (WIDTH, HEIGHT)) * random.uniform(0.8, 1.1)
    return (view * light[..., None] + random.normal(0, 2, (HEIGHT, WIDTH, 1))).clip(0, 255).astype(np.uint8)


def _point(x: float, y: float) -> tuple[int, int]:
    return round(2 * (x + _MARGIN)), round(2 * (y + _MARGIN))


def _shade(colour: Colour) -> Colour:
    return colour[0] // 2, colour[1] // 2, colour[2] // 2
