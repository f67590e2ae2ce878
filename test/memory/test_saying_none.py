"""The answer "0" is given only for a time that the memory covers, and only when no candidate is left."""

import asyncio

import numpy as np
import pytest

from insightsee_ros import Status
from support.memory import place


def doubt(decision):
    assert (decision.status, decision.answer) == (Status.UNSURE, ""), decision.message
    return decision.message


def test_none_is_the_answer_for_a_covered_time(robot):
    robot.sees(place(1), place(1), place(2), place(2))
    for decision in (robot.recall(), robot.recall(since=3)):
        assert (decision.status, decision.answer, decision.as_expected) == (Status.ANSWERED, "0", False)
    assert robot.recall(expect="0").as_expected
    assert "from 60.0 s ago to 3.0 s ago" in doubt(robot.recall(since=60))


def test_an_empty_memory_covers_nothing(robot):
    assert "no frame of the camera default" in doubt(robot.recall())


def test_a_camera_that_is_dead_now(robot):
    robot.sees(place(1), place(1), *[None] * 5)
    for since in (0, 1, 6):
        assert "5.0 s old" in doubt(robot.recall(since=since))


@pytest.mark.parametrize("nothing", [None, np.zeros((120, 160, 3), np.uint8)], ids=["dead", "blank"])
def test_a_camera_that_saw_nothing_for_a_while(robot, nothing):
    robot.sees(place(1), place(1), *[nothing] * 5, *[place(1)] * 4)
    message = doubt(robot.recall(since=10))
    assert "from 9.0 s ago to 3.0 s ago" in message
    assert "The last 3 s are covered" in message
    assert (doubt(robot.recall()), robot.recall(since=3).answer) == (message, "0")


def test_a_sighting_stands_despite_a_gap_but_its_count_is_a_lower_bound(robot):
    robot.sees(place(1, 40), *[None] * 5, place(2))
    assert (robot.recall().answer, "There may be more" in robot.recall().message) == ("1", True)
    assert "1 or more" in doubt(robot.recall(expect="<=2"))


def test_one_dead_camera_of_two(make_robot):
    robot = make_robot(camera_names=["rear"])
    robot.sees(place(1), place(1))
    assert "rear" in doubt(robot.recall())
    assert robot.recall(cameras=["default"]).answer == "0"


def test_a_robot_may_have_only_named_cameras(make_robot):
    robot = make_robot(camera_names=["rear"])
    robot.sees(place(1), place(1), camera="rear")
    assert "camera default" in doubt(robot.recall())
    robot.cameras.sources["default"].has_publisher = False
    assert robot.recall().answer == "0"


def test_the_time_when_the_node_was_off(make_robot):
    first = make_robot()
    first.sees(place(1), place(1))
    first.close()
    second = make_robot(now=102)
    second.sees(place(1), place(1))
    assert "from 2.0 s ago to 1.0 s ago" in doubt(second.recall())


def test_frames_that_were_removed_for_space(make_robot):
    robot = make_robot(max_memory_mb=0.15)
    robot.sees(place(0, 40), *map(place, range(1, 15)))
    assert "does not cover" in doubt(robot.recall(since=14))
    assert "max_memory_mb" in doubt(robot.recall())
    assert robot.recall(since=3).answer == "0"


def test_frames_are_embedded_for_a_recall_and_are_unchecked_until_they_are(robot, monkeypatch):
    robot.memory.embedder.close()
    robot.sees(place(1), place(2, 40))
    with monkeypatch.context() as patch:
        patch.setattr(robot.memory.folder, "embed_next", lambda within: False)
        assert "unchecked: 2" in doubt(robot.recall())
    assert robot.recall().answer == "1"


def test_frames_that_arrive_during_a_recall_are_no_part_of_it(robot, networks):
    robot.memory.embedder.close()
    robot.sees(place(1))
    networks[0].before_each = lambda: robot.sees(place(robot.cameras.now))
    assert (robot.recall(since=1e300).status, robot.recall(since=1).answer) == (Status.UNSURE, "0")
    assert networks[0].embedded == 2


def test_since_counts_back_from_when_the_request_arrived(robot, networks, monkeypatch):
    robot.sees(place(1, 40), place(2))
    vector = networks[0].text_vector
    monkeypatch.setattr(networks[0], "text_vector", lambda text: robot.sees(*[place(2)] * 9) or vector(text))
    assert robot.times(since=1) == [(101, 102)]


def test_the_agents_check_only_a_few_frames_for_a_no(robot, server):
    server.script = "yes"
    robot.sees(*map(place, range(20)))
    assert "unchecked: 4" in doubt(robot.recall("Is it dry?", expect="no", strategy="direct"))


def test_candidates_beyond_the_checks(robot, networks):
    robot.sees(*map(place, range(20)))
    assert (robot.recall().answer, networks[1].calls) == ("0", 16)
    networks[0].floor = -8
    assert "unchecked: 4" in doubt(robot.recall())
    assert robot.recall(max_results=14).answer == "0"


def test_candidates_at_the_deadline(robot, networks, monkeypatch):
    robot.sees(place(1, 40))
    assert robot.recall().answer == "1"
    monkeypatch.setattr(networks[1], "detect", lambda *arguments, **options: asyncio.sleep(60))
    decision = robot.recall(timeout=0.5)
    assert decision.status is Status.TIMED_OUT or "unchecked: 1" in doubt(decision)


def test_a_frame_that_ranks_high_but_has_no_box(robot, networks):
    networks[1].is_blind = lambda pixels: True
    robot.sees(place(1, 40))
    assert "in doubt: 1" in doubt(robot.recall())


def test_a_picture_that_was_deleted(robot):
    robot.sees(place(1, 40), place(2))
    assert robot.recall().answer == "1"
    robot.frames()[0].unlink()
    assert "in doubt: 1" in doubt(robot.recall())
