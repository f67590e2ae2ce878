"""A region that is nearer than the background moves further, and must be cut where it is."""

import cv2
import numpy as np
import pytest

from insightsee_ros import Frame, Roi
from insightsee_ros.cameras.stations.homography import shift
from insightsee_ros.cameras.stations.station import NotAtStation
from support.stations import LAMP, MOVED, bare, clutter, error, lamp, pose, seen, station_of, with_thing

BACKGROUND = pose(12, 4, roll=1)


def in_front(thing, x, y, matrix, behind=None):
    """The frame of a thing that stands before the wall, and so has a homography of its own."""
    mask = seen(with_thing(bare() * 0, np.full_like(thing, 255), x, y), matrix, noise=0) > 127
    behind = seen(clutter(), BACKGROUND, seed=1) if behind is None else behind
    return np.where(mask, seen(with_thing(bare(), thing, x, y), matrix, seed=1), behind)


def panel(colour):
    pixels = clutter(7, (130, 150))
    pixels[40:96, 50:78] = lamp(colour)
    return pixels


@pytest.mark.parametrize("colour", ["red", "green"])
@pytest.mark.parametrize("near", [pose(16, 4, roll=1), pose(55, 8, roll=1), pose(-30, 10, roll=1, zoom=1.12)])
def test_a_lamp_is_found_with_the_panel_that_it_is_on(near, colour):
    station = station_of(seen(with_thing(clutter(), panel("red"), 350, 80)))
    frame = Frame(in_front(panel(colour), 350, 80, near))
    assert error(station.placement(frame, Roi(*LAMP)), near) < 1.2
    assert error(station.placement(frame, Roi(100, 200, 40, 40)), BACKGROUND) < 1


def test_a_gauge_on_a_stand_is_found_by_itself_unless_it_may_have_been_moved():
    gauge, post, region = clutter(8, (80, 80)), clutter(9, (90, 200)), Roi(350, 120, 80, 80)
    station = station_of(seen(with_thing(with_thing(clutter(), gauge, 350, 120), post, 80, 90)))
    a_little, far, further = pose(24, 4, roll=1), pose(50, 4, roll=1), pose(40, 4, roll=1)
    wall = seen(with_thing(clutter(), post, 80, 90), BACKGROUND, seed=1)
    assert error(station.placement(Frame(in_front(gauge, 350, 120, a_little, wall)), region), a_little) < 1
    with pytest.raises(NotAtStation, match="not certain where the region lies"):
        station.placement(Frame(in_front(gauge, 350, 120, far, wall)), region)
    deep = in_front(gauge, 350, 120, far, in_front(post, 80, 90, further))
    assert error(station.placement(Frame(deep), region), far) < 1


def test_a_covered_region_on_a_near_panel_is_never_cut_from_the_wall():
    near, covered = pose(55, 8, roll=1), clutter(7, (260, 260))
    station = station_of(seen(with_thing(clutter(), covered, 280, 20)))
    covered[45:215, 60:210] = 90
    try:
        assert error(station.placement(Frame(in_front(covered, 280, 20, near)), Roi(*LAMP)), near) < 2
    except NotAtStation as doubt:
        assert "not certain where the region lies" in str(doubt)  # noqa: PT017


def row_of_lamps(lit):
    pixels = np.full((70, 190, 3), 60, np.uint8)
    for index in range(4):
        cv2.circle(pixels, (35 + 40 * index, 35), 12, (255, 240, 90) if index == lit else (90, 85, 70), -1, cv2.LINE_AA)
    return pixels


def test_a_region_does_not_jump_to_the_next_lamp_when_that_is_lit():
    station = station_of(seen(with_thing(clutter(), row_of_lamps(1), 300, 100)))
    frame = Frame(seen(with_thing(clutter(), row_of_lamps(2), 300, 100), MOVED, seed=1))
    assert error(station.placement(frame, Roi(359, 119, 32, 32)), MOVED) < 1


def test_a_row_of_lamps_that_has_moved_by_one_lamp_is_not_one_lamp_off():
    station, near = station_of(seen(with_thing(clutter(), row_of_lamps(-1), 300, 100))), BACKGROUND @ shift(40, 0)
    frame = Frame(in_front(row_of_lamps(-1), 300, 100, near))
    assert error(station.placement(frame, Roi(359, 119, 32, 32)), near) < 1


@pytest.mark.parametrize("x", [15, 60])
def test_a_thing_that_has_moved_within_the_region_stays_a_change(x):
    floor, box = with_thing(clutter(), bare()[:200, :280], 200, 80), clutter(8, (70, 70))
    station = station_of(seen(with_thing(floor, box, 280, 140)))
    frame = Frame(seen(with_thing(floor, box, 280 + x, 140), MOVED, seed=1))
    assert error(station.placement(frame, Roi(230, 100, 220, 160)), MOVED) < 1
