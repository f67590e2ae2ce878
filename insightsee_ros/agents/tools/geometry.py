"""Works out from boxes in which place a thing is.

A thing is taken to be anywhere in the middle half of its box. So a small box in a corner gives one answer, and a large
box across the centre line gives each side a share.
Several boxes of one thing are weighted by the square of their scores.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from insightsee_ros.agents.tools.questions.places import Place
from insightsee_ros.agents.tools.questions.queries import Where
from insightsee_ros.agents.tools.questions.things import Thing
from insightsee_ros.cameras.scene import Box, Scene
from insightsee_ros.core import Region, Roi

Offset = tuple[float, float]
"""How far a point is to the right of an origin, and how far below it."""

_STEPS = (0.25, 0.4, 0.6, 0.75)
_MOST_BOXES = 5
_NESTED = 0.9  # the share of the smaller box that lies inside the larger one


class Sighting(NamedTuple):
    """A box of the detector, and where it lies in the upright picture."""

    region: Region
    box: Box

    @property
    def score(self) -> float:
        return self.region.confidence or 0.0


Sightings = dict[Thing, list[Sighting]]
"""For each thing that was looked for, its boxes, with the best one first."""


def shares_of_places(where: Where, sightings: Sightings, scene: Scene) -> dict[str, float]:
    """The share of the boxes that speaks for each answer. A part that fits no answer is left out of the sum."""
    shares: dict[str, float] = defaultdict(float)
    choose = _relation if isinstance(where.origin, Thing) else _part_of_the_picture
    cases = list(_cases(where, sightings, scene))
    total = sum(weight for weight, _ in cases)
    for weight, offsets in cases:
        for offset in offsets:
            shares[choose(where, offset)] += weight / total / len(offsets)
    return {answer: share for answer, share in shares.items() if answer}


def _cases(where: Where, sightings: Sightings, scene: Scene) -> Iterator[tuple[float, list[Offset]]]:
    """Each box, or each pair of boxes, that the question may mean: its weight, and where the thing may then be."""
    found = sightings[where.thing][:_MOST_BOXES]
    if not isinstance(where.origin, Thing):
        if where.origin == "viewer":  # the viewer's left is the left of the whole frame, also when a region is asked
            scene = Scene([replace(one, view=replace(one.view, roi=Roi()), aligned=None) for one in scene.images])
        for one in found:
            yield one.score**2, [(x - 0.5, y - 0.5) for x, y in _points(scene.box(one.region))]
        return
    for one, other in product(found, sightings[where.origin][:_MOST_BOXES]):
        offsets = [] if _are_nested(one.box, other.box) else _offsets_in_pixels(one, other, scene)
        yield (one.score * other.score) ** 2, offsets


def _are_nested(first: Box, second: Box) -> bool:
    """A cup at the left end of a table is on the table, and not to the left of it."""
    width, height = (min(first[i + 2], second[i + 2]) - max(first[i], second[i]) for i in (0, 1))
    smaller = min((right - left) * (bottom - top) for left, top, right, bottom in (first, second))
    return max(0, width) * max(0, height) >= _NESTED * smaller


def _offsets_in_pixels(one: Sighting, other: Sighting, scene: Scene) -> list[Offset]:
    image, roi = scene.images[one.region.view], scene.region(one.region.view, (0, 0, 1, 1), label="").roi
    width, height = (roi.height, roi.width) if image.rotation % 180 else (roi.width, roi.height)
    pairs = product(_points(one.box), _points(other.box))
    return [((x - from_x) * width, (y - from_y) * height) for (x, y), (from_x, from_y) in pairs]


def _points(box: Box) -> list[Offset]:
    left, top, right, bottom = box
    return [(left + x * (right - left), top + y * (bottom - top)) for x, y in product(_STEPS, repeat=2)]


def _part_of_the_picture(where: Where, offset: Offset) -> str:
    """An axis is cut into thirds if an answer names its middle, or if the question is about one corner."""
    places = _with_the_middle_settled(where.places)
    asks_for_a_corner = where.otherwise and any(place.is_corner for place in where.places.values())
    cell = []
    for axis, distance in enumerate(offset):
        has_middle = asks_for_a_corner or any(_axes(place)[axis] == 0 for place in places.values())
        cell.append(0 if has_middle and abs(distance) < 1 / 6 else _sign(distance))
    return _best(places, cell, offset) or where.otherwise


def _with_the_middle_settled(places: dict[str, Place]) -> dict[str, Place]:
    """Between "left" and "right", "the middle" is a whole column. Between "top" and "bottom" it is a whole row.

    Beside "top left", a bare "top" is the middle of the top.
    """
    if any(place.across and place.down for place in places.values()):
        return {answer: Place(place.across or 0, place.down or 0) for answer, place in places.items()}
    has_across, has_down = (any(_axes(place)[axis] for place in places.values()) for axis in (0, 1))
    middle = Place(0 if has_across or not has_down else None, 0 if has_down or not has_across else None)
    return {answer: middle if _axes(place) == (0, 0) else place for answer, place in places.items()}


def _relation(where: Where, offset: Offset) -> str:
    """A thing that is far to the left and a little higher is not plainly above, nor plainly not above."""
    answer = _best(where.places, [_sign(distance) for distance in offset], offset)
    if answer and where.otherwise and 2 * _progress(where.places[answer], offset) < max(map(abs, offset)):
        return ""
    return answer or where.otherwise


def _best(places: dict[str, Place], cell: list[int], offset: Offset) -> str:
    """Of the places that hold, the one in whose direction the offset points most."""
    holding = [
        a for a, place in places.items() if all(own in (None, at) for own, at in zip(_axes(place), cell, strict=True))
    ]
    return max(holding, key=lambda answer: _progress(places[answer], offset), default="")


def _progress(place: Place, offset: Offset) -> float:
    across, down = place.across or 0, place.down or 0
    return (across * offset[0] + down * offset[1]) / (math.hypot(across, down) or 1)


def _axes(place: Place) -> tuple[int | None, int | None]:
    return place.across, place.down


def _sign(distance: float) -> int:
    return (distance > 0) - (distance < 0)
