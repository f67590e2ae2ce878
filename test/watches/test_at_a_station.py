import asyncio

import pytest

from insightsee_ros import Question
from insightsee_ros.engine.image_input import select_images
from insightsee_ros.watches.change import thumbnails_of
from insightsee_ros.watches.judged_scene import JudgedScene
from support.cameras import Cameras
from support.stations import MOVED, clutter, pose, pump, round_settings, seen, with_thing


@pytest.fixture
def changes(make_engine, tmp_path):
    """Whether a watch that has judged the first frame would look again at each of the others."""

    def check(name, judged, *later):
        cameras = Cameras()
        pipeline = make_engine(sources=cameras.sources, **round_settings(tmp_path)).pipeline
        images = select_images(
            pipeline.resolver.completed(Question(name)), cameras.sources, pipeline.scenes, asked_ns=0
        )
        cameras.send(pixels=judged)
        first, found = thumbnails_of(asyncio.run(images.newest())()[0]), []
        for pixels in later:
            cameras.send(pixels=pixels)
            found.append(asyncio.run(JudgedScene(first, first, 0, 60).is_outdated(images)))
        return found

    return check


SWAYED = pose(35, -14, roll=2.5, zoom=1.05, slant=0.05)


def test_a_robot_that_sways_is_no_change_but_another_light_is(changes):
    later = seen(pump(), MOVED, seed=1), seen(pump(), SWAYED, seed=2), seen(pump("green"), SWAYED), seen(clutter(1))
    assert changes("lamp", seen(pump(), MOVED), *later) == [False, False, True, True]


def test_the_margin_that_is_out_of_view_is_no_change_until_much_of_it_is_seen(changes):
    later = seen(pump(), SWAYED, seed=2), seen(with_thing(pump(), clutter(2, (50, 40)), 90, 200), SWAYED), seen(pump())
    assert changes("floor", seen(pump(), MOVED), *later) == [False, True, True]


def test_a_robot_on_its_way_is_not_asked_until_it_arrives(changes):
    assert changes("lamp", seen(clutter(1)), seen(clutter(2)), seen(pump(), MOVED)) == [False, True]
