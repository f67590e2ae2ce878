"""What counts as a sighting, and what checks it."""

from dataclasses import replace

import numpy as np
import pytest

from insightsee_ros import Status
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.settings.validation import nest
from support.classifiers import clear_bay, covered_bay, occupied_bay, taught_settings, write_classifier
from support.memory import place, red_share, with_noise
from support.stations import MOVED, clutter, pump, round_settings, seen

BIG, SMALL = 40, 10


def panning(number, block, seconds):
    return [place(number, block, shift=3 * second) for second in range(seconds)]


def seeing(call):
    return "yes" if red_share(call.pixels) else "no"


def test_each_stay_is_one_sighting_and_the_newest_comes_first(robot):
    robot.sees(place(1), *[place(2, BIG)] * 5, place(3), place(4), *panning(5, BIG, 3), place(6))
    assert robot.times() == [(109, 112), (102, 107)]

    decision = robot.recall(max_results=1)
    [sighting] = decision.sightings
    assert (decision.as_expected, decision.header, sighting.camera) == (True, sighting.header, "default")
    assert (109 <= sighting.header.stamp.sec < 112, sighting.pose, 0.5 < sighting.score < 1) == (True, None, True)
    assert red_share(as_frame(sighting.image).pixels) > 0.05
    assert '"first_seen": {"sec": 109' in decision.to_json()


def test_a_long_stay_of_a_moving_camera_takes_few_checks_and_hides_no_other(robot, networks):
    robot.sees(place(1, BIG), place(2), place(3), *panning(4, BIG, 40))
    assert robot.times() == [(104, 143), (101, 102)]
    assert networks[1].calls == 5  # two for the long stay, and one for each other frame


def test_the_newest_sightings_are_given_when_there_are_many(robot):
    robot.sees(*(place(number, BIG * (number % 2)) for number in range(60)))
    assert robot.times(max_results=2) == [(160, 160), (158, 159)]


def test_a_small_thing_in_a_still_view_is_seen_only_while_it_is_there(robot):
    views = [place(1, SMALL * (second // 4 % 2)) for second in range(20)]
    robot.sees(*(with_noise(view, seed) for seed, view in enumerate(views)))
    assert (robot.times(), len(robot.frames())) == ([(113, 117), (105, 109)], 5)
    assert robot.recall(since=2).answer == "0"


def test_a_box_counts_only_if_its_close_up_fits_the_words(robot, networks):
    networks[0].floor = -16
    robot.sees(place(1, 6))  # the scripted detector's box is the same for a block of any size
    assert robot.recall().answer == "0"
    robot.sees(place(2), place(3, 16))
    assert robot.times() == [(103, 103)]


def test_one_miss_of_the_detector_does_not_split_a_stay(robot, networks):
    networks[1].is_blind = lambda pixels: red_share(pixels[20:, 80:])
    robot.sees(place(1, BIG), place(1, BIG)[:, ::-1], place(2, BIG))
    assert robot.times() == [(101, 103)]


def test_a_thing_that_is_still_in_view_is_seen_within_any_since(robot):
    robot.sees(*[place(1, BIG)] * 30)
    assert robot.times(since=3) == [(101, 130)]


def test_each_camera_is_remembered_and_turned_upright(make_robot, server):
    robot = make_robot(camera_names=["rear"], cameras={"rear": {"rotation": 90}})
    robot.sees(place(1), place(2), rear=place(3, BIG))
    assert [sighting.camera for sighting in robot.recall().sightings] == ["rear"]
    assert robot.recall(cameras=["default"]).answer == "0"

    server.script = seeing
    assert robot.recall(cameras=["rear"], strategy="direct").answer == "1"
    assert np.shape(server.calls[-1].pixels)[:2] == (160, 120)


def test_the_agents_can_check_the_words(robot, server, networks):
    server.script, decisions = seeing, []
    robot.engine.observe(decisions.append)
    robot.sees(place(1), place(2, BIG), place(3))
    decision = robot.recall(strategy="direct")
    assert (decision.answer, decision.usage.calls, networks[1].calls) == ("1", 3, 0)
    assert "Does the picture show a block?" in server.calls[0].text
    # No old frame is published as a new answer, or ends up in a record.
    assert [result.decision for result in decisions] == [replace(decision, sightings=())]


def test_a_named_question_finds_its_expected_answer_in_its_region(make_robot, server):
    corner = {"question": "Is there a block?", "rois": [0, 0, 80, 80], "strategy": "direct", "expect": "no"}
    robot, server.script = make_robot(question_names=["corner"], questions={"corner": corner}), seeing
    robot.sees(place(1, BIG), place(2), place(3), place(4, BIG), place(5, BIG)[::-1, ::-1])
    assert robot.times("corner") == [(105, 105), (102, 104)]
    assert robot.times("corner", expect="yes") == [(104, 105), (101, 102)]
    assert robot.times("block") == [(104, 105), (101, 102)]  # one word is no mistyped name here


def test_a_model_that_fails_is_no_answer(robot, server):
    server.script = ""
    robot.sees(place(1, BIG))
    assert robot.recall(strategy="direct").status is Status.MODEL_ERROR


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (" ", {}, "empty"),
        ("When did you last see the ladder?", {}, "a few words"),
        ("What colour is the block?", {}, "expect"),
        ("pump_lmp", {}, "pump_lamp"),
        ("block", {"since": -1}, "since"),
        ("block", {"since": float("nan")}, "since"),
        ("block", {"max_results": 5000}, "max_results"),
        ("block", {"settle": 1.0}, "settle has no effect"),
        ("block", {"context": "It is red."}, "context has no effect"),
        ("block", {"cameras": ["roof"]}, "no camera 'roof'"),
        ("block", {"timeout": -3}, "timeout"),
    ],
)
def test_a_bad_request_names_its_fault(make_robot, text, options, words):
    robot = make_robot(question_names=["pump_lamp"], questions={"pump_lamp": {"question": "Is the lamp on?"}})
    decision = robot.recall(text, **options)
    assert (decision.status, words in decision.message) == (Status.BAD_REQUEST, True), decision.message


def test_a_question_at_a_station_passes_over_frames_of_other_places(make_robot, server, tmp_path):
    robot, server.script = make_robot(strategy="direct", **round_settings(tmp_path)), "yes"
    robot.sees(seen(clutter(seed=5)))
    assert "No frame was taken at the question's station" in robot.recall("floor").message
    robot.sees(seen(pump(), MOVED), seen(clutter(seed=6)))
    assert (robot.times("floor"), len(server.calls)) == ([(102, 103)], 1)
    assert robot.recall("floor", expect="no").answer == "0"


@pytest.mark.downloads
def test_a_classifier_checks_every_frame_and_its_doubt_is_not_none(make_robot, tmp_path, networks):
    file = write_classifier(tmp_path / "bay.classifier")
    robot = make_robot(**nest(taught_settings(file, expect="no")))
    robot.sees(clear_bay(), occupied_bay(), occupied_bay(1001), clear_bay(), clear_bay())
    assert (robot.times("bay"), robot.recall("bay", since=0.5).answer) == ([(102, 104)], "0")
    robot.sees(covered_bay())
    assert (robot.recall("bay", since=0.5).status, networks[1].calls) == (Status.UNSURE, 0)
