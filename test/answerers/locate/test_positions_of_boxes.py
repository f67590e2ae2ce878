"""A box gets its position from the depth picture of its own moment."""

import pytest

from insightsee_ros import Roi
from insightsee_ros.cameras.depth.source import DepthSource
from support.depth import BOX, true_position
from support.locating import DepthCamera, sides


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_region_and_rotation_change_neither_the_box_nor_the_position(locate, rotation):
    camera = DepthCamera(rotation)
    camera.depth(0), camera.picture(0)
    decision = locate(camera=camera.source, max_frame_age=60, rois=[Roi(300, 100, 300, 250)])
    [found] = decision.objects
    assert sides(found.roi) == pytest.approx(sides(BOX), abs=2)
    assert tuple(vars(found.position.point).values()) == pytest.approx(true_position(), abs=0.01)
    assert (found.position.header, decision.message) == (camera.header(0), "")


def test_a_picture_gets_the_depth_of_its_own_moment_and_not_the_newest(locate):
    camera = DepthCamera()
    camera.depth(0, distance=1), camera.depth(0.03, distance=2), camera.depth(0.06, distance=3), camera.picture(0.03)
    assert locate(camera=camera.source, max_frame_age=60).objects[0].position.point.z == pytest.approx(2)


def test_a_picture_waits_for_depth_that_comes_after_newer_pictures(locate, monkeypatch):
    camera, nearest = DepthCamera(), DepthSource.nearest
    camera.depth(0, distance=1), camera.picture(0.3)
    events = [lambda: camera.picture(0.6), lambda: camera.depth(0.3, distance=2)]

    def after_the_next_event(source, picture):
        if events:
            events.pop(0)()
        return nearest(source, picture)

    monkeypatch.setattr(DepthSource, "nearest", after_the_next_event)
    decision = locate(camera=camera.source, settings={"max_frame_age": 60})
    assert (decision.header, decision.objects[0].position.point.z) == (camera.header(0.3), pytest.approx(2))


def test_old_depth_gives_a_box_and_a_reason_but_no_position(locate):
    camera = DepthCamera()
    camera.depth(0), camera.picture(0.9)
    decision = locate(camera=camera.source, settings={"frame_wait": 0.05, "max_frame_age": 60})
    assert (decision.as_expected, decision.objects[0].has_position) == (True, False)
    assert "0.90 s from the picture" in decision.message
