import csv
from types import SimpleNamespace

import cv2
import pytest

from insightsee_ros import Settings
from insightsee_ros.core import InputError
from insightsee_ros.data.bags.visits import VisitFinder
from support.datasets import write_bag
from support.stations import MOVED, bare, clutter, pose, pump, round_settings, saved, seen


@pytest.fixture
def settings(tmp_path):
    own = round_settings(tmp_path)
    door = {"question": "Is the door open?", "station": saved(tmp_path / "door.png", seen(clutter(1)))}
    return Settings(question_names=["lamp", "floor", "door"], questions=own["questions"] | {"door": door})


def sampled(tmp_path, settings, frames, *, only="", most=0):
    """The frames are a second apart."""
    bag = write_bag(tmp_path / "bag", seconds=range(len(frames)), rate=1, frame=frames.__getitem__)
    finder = VisitFinder(settings, only=only, topic="/cam", content="auto", every=0, on="")
    finder.sample([bag], tmp_path / "out", most=most)
    with (tmp_path / "out" / "labels.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def when(rows):
    return [(row["question"], float(row["time"])) for row in rows]


def test_each_visit_gives_its_sharpest_frame_to_each_question_as_one_group(tmp_path, settings):
    at_the_pump = seen(pump(), MOVED)
    blurred = cv2.blur(at_the_pump, (5, 1))
    rows = sampled(tmp_path, settings, [blurred, at_the_pump, blurred, seen(clutter(1), MOVED), at_the_pump])
    assert when(rows) == [("lamp", 1), ("floor", 1), ("door", 3), ("lamp", 4), ("floor", 4)]
    assert [row["group"] for row in rows].count(rows[0]["group"]) == 2
    assert (len({row["group"] for row in rows}), len({row["id"] for row in rows})) == (3, 5)
    assert {file.name for file in (tmp_path / "out" / "images").iterdir()} == {row["image"][7:] for row in rows}


@pytest.mark.parametrize(("seconds_away", "visits"), [(1, 1), (4, 2)])
def test_a_short_interruption_does_not_end_a_visit(tmp_path, settings, seconds_away, visits):
    frames = [seen(pump()), *[seen(bare())] * seconds_away, seen(pump())]
    assert len(sampled(tmp_path, settings, frames, only="lamp")) == visits


def test_a_question_whose_region_is_out_of_view_gets_no_row(tmp_path):
    settings = Settings(**round_settings(tmp_path, rois=[600, 120, 28, 56]))
    assert when(sampled(tmp_path, settings, [seen(pump(), pose(x=45))])) == [("floor", 0)]


def test_the_limit_holds_for_each_station(tmp_path, settings):
    rows = sampled(tmp_path, settings, [seen(pump()), seen(clutter(1))] * 2, most=1)
    assert sorted(row["question"] for row in rows) == ["door", "floor", "lamp"]


def test_a_bag_without_a_visit_is_refused_and_nothing_is_written(tmp_path, settings):
    with pytest.raises(InputError, match=r"No frame shows a station.*another camera"):
        sampled(tmp_path, settings, [seen(clutter(2))[:200, :200].copy()])
    assert not (tmp_path / "out").exists()


def test_settings_without_a_station_are_refused(tmp_path):
    with pytest.raises(InputError, match="No named question has a station"):
        sampled(tmp_path, Settings(), [seen(pump())])


def test_a_station_gets_the_topic_that_eval_gives_to_its_camera(tmp_path):
    """Both cameras' topics are endings of /arm/cam, and the longer one wins."""
    cameras = {"camera_names": ["arm", "mast"], "cameras": {"arm": {"topic": "arm/cam"}, "mast": {"topic": "cam"}}}
    settings = Settings(**round_settings(tmp_path, cameras=["mast"]), **cameras)
    bag = SimpleNamespace(path="bag", image_topics=["/arm/cam", "/robot/cam/compressed"])
    finder = VisitFinder(settings, only="", topic="", content="auto", every=0, on="")
    assert [finder._topic_of(bag, name) for name in ("arm", "mast")] == bag.image_topics


def test_every_visit_is_counted_although_only_some_are_kept(tmp_path, settings):
    frames = [seen(pump()), seen(clutter(1)), seen(pump())]
    bag = write_bag(tmp_path / "bag", seconds=range(3), rate=1, frame=frames.__getitem__)
    finder = VisitFinder(settings, only="", topic="/cam", content="auto", every=0, on="")
    pictures, visits = finder.sample([bag], tmp_path / "out", most=1)
    assert (pictures, list(visits.values())) == (2, [2, 1])
