"""A wrong alignment is worse than none."""

import cv2
import numpy as np
import pytest

from insightsee_ros import Frame, Roi, SettingsError
from insightsee_ros.cameras.stations import links
from insightsee_ros.cameras.stations.details import details_of
from insightsee_ros.cameras.stations.homography import is_plausible, shift
from insightsee_ros.cameras.stations.station import NotAtStation
from support.stations import (
    LAMP,
    MOVED,
    SIZE,
    STILL,
    WORLD,
    bare,
    clutter,
    error,
    pose,
    pump,
    racks,
    seen,
    station_of,
    with_thing,
)

REGION = Roi(*LAMP)


@pytest.fixture(scope="module")
def station():
    return station_of(seen(pump()))


def placed(station, pixels, roi=REGION):
    return station.placement(Frame(np.ascontiguousarray(pixels)), roi)


@pytest.mark.parametrize(
    "matrix", [STILL, pose(0.4, 1.3), MOVED, pose(-90, 40, roll=-12), pose(zoom=0.75), pose(zoom=1.3, slant=-0.2)]
)
def test_a_region_is_found_to_a_pixel_in_other_light(station, matrix):
    assert error(placed(station, seen(pump("green"), matrix, light=0.5, seed=1)), matrix) < 1


def test_the_same_frame_is_always_aligned_alike(station):
    first = placed(station, seen(pump(), MOVED))
    details_of.cache_clear()
    np.testing.assert_array_equal(placed(station_of(seen(pump())), seen(pump(), MOVED)).matrix, first.matrix)


def test_a_frame_is_aligned_once_for_all_its_questions(station, monkeypatch):
    frames = []
    monkeypatch.setattr(links, "details_of", lambda small: frames.append(small) or details_of(small))
    for roi in (REGION, Roi(), Roi(100, 100, 80, 80)):
        placed(station, seen(pump(), MOVED, seed=77), roi)
    assert len(frames) == 1


@pytest.mark.parametrize(
    "frame",
    [
        lambda: seen(clutter(1)),
        lambda: seen(bare(), noise=8),
        lambda: seen(pump())[:, ::-1],
        lambda: seen(pump())[::-1, ::-1],
        lambda: seen(pump())[:1, :1],
        lambda: seen(with_thing(clutter(1), seen(pump())[90:230, 320:520], 300, 100)),  # the same cabinet elsewhere
    ],
)
def test_another_place_is_refused(station, frame):
    with pytest.raises(NotAtStation, match="not at the station"):
        placed(station, frame())
    assert station.resemblance(Frame(np.ascontiguousarray(frame()))) == 0


@pytest.mark.parametrize("matrix", [STILL, MOVED])
@pytest.mark.parametrize("cover", [np.full((230, 300, 3), 90, np.uint8), clutter(5, (300, 230))])
def test_a_region_that_the_change_covers_is_still_found(station, matrix, cover):
    assert error(placed(station, seen(with_thing(pump(), cover, 230, 50), matrix)), matrix) < 1


@pytest.mark.parametrize(("x", "roi"), [(225, REGION), (290, Roi()), (70, Roi(500, 50, 120, 250))])
def test_a_region_out_of_view_is_refused(station, x, roi):
    with pytest.raises(NotAtStation, match=r"not at the station.*out of view"):
        placed(station, seen(pump(), pose(x)), roi)


def test_the_whole_picture_may_lack_a_margin(station):
    frame = Frame(seen(pump(), pose(96, 54)))
    cut = station.placement(frame, Roi()).cut(frame)
    assert cut.visible[:304, :542].all()
    assert cut.visible[308:].sum() + cut.visible[:, 546:].sum() == 0
    assert np.abs(cut.pixels.astype(int) - seen(pump()))[cut.visible].mean() < 3


@pytest.mark.parametrize("scale", [0.6, 2])
def test_a_frame_of_another_resolution_is_cut_to_the_stations_pixels(station, scale):
    frame = Frame(cv2.resize(seen(pump(), MOVED), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    cut = station.placement(frame, REGION).cut(frame)
    assert np.abs(cut.pixels.astype(int) - seen(pump())[120:176, 400:428]).mean() < 8


def test_a_frame_with_too_few_pixels_is_refused_with_both_sizes(station):
    with pytest.raises(NotAtStation, match="640x360 and the frame is 256x144, so it may be from another camera"):
        placed(station, cv2.resize(seen(pump(), MOVED), (256, 144), interpolation=cv2.INTER_AREA))


def on_the_robot(pixels, time="2027-01-01 08:15:42"):
    pixels = pixels.copy()
    pixels[250:, 60:580] = clutter(9, (520, 110))
    return cv2.putText(pixels, f"CAM 1 {time}", (10, 34), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)


def test_burnt_in_text_and_the_robots_own_body_prove_nothing():
    station = station_of(on_the_robot(seen(pump())))
    for place in (clutter(1), bare()):
        with pytest.raises(NotAtStation):
            placed(station, on_the_robot(seen(place), "2027-01-02 08:15:47"))
    for matrix in (MOVED, pose(2.5, 0), STILL):
        assert error(placed(station, on_the_robot(seen(pump(), matrix, seed=1))), matrix) < 1


def shelves(*signs):
    place = np.tile(clutter(3, (120, WORLD[1])), (1, WORLD[0] // 120, 1))
    for seed, x, y in signs:
        place = with_thing(place, clutter(seed, (100, 90)), x, y)
    return place


@pytest.mark.parametrize("x", [20, 70, 120, -120])
def test_repeating_shelves_are_never_one_shelf_off(x):
    place = shelves((11, 150, 40), (12, 390, 230))
    assert error(placed(station_of(seen(place)), seen(place, pose(x, 5), seed=1)), pose(x, 5)) < 1


def test_the_same_shelves_with_other_signs_are_another_place():
    station = station_of(seen(shelves((11, 150, 40), (12, 390, 230))))
    for place in (shelves(), shelves((13, 150, 40), (14, 390, 230))):
        with pytest.raises(NotAtStation):
            placed(station, seen(place, pose(10, 5), seed=1))


@pytest.mark.parametrize("stocked", [1, 0.3])
def test_the_racks_of_the_next_aisle_are_another_place(stocked):
    station, along = station_of(seen(racks(0, stocked=stocked))), pose(120, 3)
    assert error(placed(station, seen(racks(0, stocked=stocked), along, seed=1)), along) < 1
    with pytest.raises(NotAtStation):
        placed(station, seen(racks(1, stocked=stocked), pose(9, 5), seed=1))


def test_shelves_on_which_one_of_two_signs_has_moved_are_ambiguous():
    station = station_of(seen(shelves((11, 150, 40), (12, 390, 230))))
    with pytest.raises(NotAtStation):
        placed(station, seen(shelves((11, 270, 40), (12, 390, 230)), pose(10, 5), seed=1))


def test_one_panel_on_a_bare_wall_is_enough_for_a_region_on_it():
    place = with_thing(bare(), clutter(4, (170, 130)), 330, 80)
    assert error(placed(station_of(seen(place)), seen(place, MOVED, seed=1)), MOVED) < 1


def test_matches_in_one_corner_do_not_place_a_region_in_the_other():
    place = with_thing(bare(), clutter(4, (150, 110)), 40, 200)
    with pytest.raises(NotAtStation, match="not certain where the region lies"):
        placed(
            station_of(seen(with_thing(place, clutter(6, (60, 60)), 180, 150))),
            seen(place, pose(9, -8)),
            Roi(560, 30, 40, 40),
        )


@pytest.mark.parametrize(
    ("picture", "flaw"),
    [
        (lambda: seen(bare(), noise=0), "too little detail"),
        (lambda: seen(bare(), noise=10), "too little detail"),
        (lambda: seen(pump())[:2, :2], "too little detail"),
        (lambda: seen(shelves()), "does not repeat"),
        (
            lambda: np.kron(np.indices((9, 16)).sum(0)[..., None] % 2, np.full((40, 40, 3), 200)).astype(np.uint8),
            "too little detail",
        ),
        (lambda: on_the_robot(seen(bare())), "away from its edges"),
    ],
)
def test_a_picture_that_cannot_be_recognised_is_refused_at_the_start(picture, flaw):
    with pytest.raises(SettingsError, match=f"0.png has .*{flaw}.* Take one from"):
        station_of(picture())


def test_a_picture_of_a_changed_place_is_linked_through_one_in_between():
    half = clutter(1)
    half[:, : WORLD[0] // 2] = clutter()[:, : WORLD[0] // 2]
    first, late, between, stray = (
        seen(clutter()),
        seen(clutter(1), pose(-20, 9)),
        seen(half, pose(12)),
        seen(clutter(2)),
    )
    station = station_of(first, late, between, stray)
    assert error(placed(station, seen(clutter(1), MOVED, seed=1)), MOVED) < 1
    [warning] = station.warnings
    assert "3.png is not used, because it cannot be aligned" in warning
    with pytest.raises(NotAtStation):
        placed(station, stray)


@pytest.mark.parametrize(
    "matrix", [np.diag([-1.0, 1, 1]), np.diag([1, 0.01, 1]), np.diag([3.0, 3, 1]), pose(roll=60), pose(slant=2.5)]
)
def test_a_mirrored_or_degenerate_homography_is_no_moved_camera(matrix):
    assert is_plausible(MOVED @ shift(50, 50), SIZE)
    assert not is_plausible(matrix, SIZE)
