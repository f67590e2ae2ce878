import csv
import json
import shutil

import pytest
from mcap.writer import Writer
from rosbags import rosbag1

from insightsee_ros.evaluation.errors import InputError
from support.datasets import shows_red, write_bag
from support.processes import insightsee


def sheet(folder, *rows):
    (folder / "labels.jsonl").write_text("\n".join(json.dumps({"question": "Is it red?"} | row) for row in rows))
    return folder / "labels.jsonl"


def ros1_in_mcap(folder):
    with rosbag1.Reader(write_bag(folder / "a.bag", storage="ros1")) as reader, (folder / "a.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start(profile="ros1")
        schemas = {
            c.topic: writer.register_schema(c.msgtype.replace("/msg", ""), "ros1msg", b"") for c in reader.connections
        }
        channels = {topic: writer.register_channel(topic, "ros1", schema) for topic, schema in schemas.items()}
        for connection, time, data in reader.messages():
            writer.add_message(channels[connection.topic], time, data, time)
        writer.finish()
    return folder / "a.mcap"


def split(folder):
    (folder / "parts").mkdir()
    for name, seconds in (("b_10.bag", range(5, 10)), ("b_9.bag", range(5))):
        write_bag(folder / "parts" / name, storage="ros1", seconds=seconds)
    return folder / "parts"


BAGS = {
    "sqlite3": lambda folder: write_bag(folder / "a"),
    "mcap": lambda folder: write_bag(folder / "a", storage="mcap"),
    "bare mcap": lambda folder: next(write_bag(folder / "a", storage="mcap").glob("*.mcap")),
    "zstd file": lambda folder: write_bag(folder / "a", compression="file"),
    "zstd messages": lambda folder: write_bag(folder / "a", compression="message"),
    "ros1 lz4": lambda folder: write_bag(folder / "a.bag", storage="ros1", compression=True),
    "ros1 in mcap": ros1_in_mcap,
    "split": split,
}


@pytest.mark.parametrize("topic", ["/cam", "cam/compressed"])
@pytest.mark.parametrize("container", BAGS)
def test_every_container_gives_the_frame_nearest_a_time(items, tmp_path, container, topic):
    rows = [{"topic": topic, "time": time} for time in ("0:07,6", 0, 4.6)]
    found = items(sheet(tmp_path, *rows), bag=BAGS[container](tmp_path))
    assert [item.time for item in found] == [0, 4.5, 7.5]
    assert [shows_red(found[index]) for index in (0, 2, 1, 1)] == [True, False, True, True]


def test_labelled_ranges_are_scored_by_range_and_drawn_on_a_timeline(run, tmp_path):
    write_bag(tmp_path / "drive")
    usual = {"bag": "drive", "topic": "/cam"}
    ranges = [{"start": 0.2, "end": 4.9, "answer": "yes"}, {"start": 5, "end": 60, "every": 2, "answer": "no"}]
    done = run(sheet(tmp_path, *(usual | row for row in ranges)))
    assert sorted(row["time"] for row in done.lines) == [0.5, 1, 2, 3, 4, 5, 7, 9, 9.5]
    assert (done.figures["accuracy"], len({row["group"] for row in done.lines})) == (1, 2)
    assert "Along the bag" in done.page
    assert "2 independent groups, too few" in done.page


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"topic": "/camera", "time": 1}, "Its image topics: /cam, /cam/compressed"),
        ({"topic": "/docked", "time": 1}, "Its image topics: /cam, /cam/compressed"),
        ({"time": 1}, "needs a topic"),
        ({"topic": "/cam", "time": 1_700_000_003}, r"frames from 0\.000 to 9\.500 s"),
        ({"topic": "/cam", "start": 20, "end": 30}, "no frame lies"),
        ({"topic": "/cam", "start": 3, "end": 1}, "an end after it"),
        ({"topic": "/cam", "time": "soon"}, "time is 'soon'"),
    ],
)
def test_a_row_that_the_bag_cannot_serve_is_refused(items, tmp_path, row, cause):
    with pytest.raises(InputError, match=cause):
        items(sheet(tmp_path, row), bag=write_bag(tmp_path / "a"))


def test_a_bag_that_was_cut_off_names_the_repair(items, tmp_path):
    file = BAGS["bare mcap"](tmp_path)
    file.write_bytes(file.read_bytes()[:-200])
    with pytest.raises(InputError, match="mcap recover"):
        items(sheet(tmp_path, {"topic": "/cam", "time": 1}), bag=file)


def sampled(tmp_path, *flags, question="Is it red?"):
    bags = [tmp_path / "bags" / day / "drive" for day in ("monday", "tuesday")]
    for bag in bags:
        bag.parent.mkdir(parents=True)
        write_bag(bag)
    done = insightsee("sample", *bags, "--topic", "/cam", "--question", question, "--out", tmp_path / "out", *flags)
    assert done.returncode == 0, done.stderr
    shutil.rmtree(tmp_path / "bags")
    with (tmp_path / "out" / "labels.csv").open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_sampled_sheet_evaluates_without_its_bags_and_is_never_overwritten(run, tmp_path):
    rows = sampled(tmp_path, "--on", "/docked")
    assert [row["time"] for row in rows] == ["2.000", "7.000"] * 2
    with (tmp_path / "out" / "labels.csv").open("w") as file:
        labelled = csv.DictWriter(file, rows[0].keys(), delimiter=";")
        labelled.writeheader()
        labelled.writerows(row | {"answer": answer} for row, answer in zip(rows, ["Yes", "No", "yes", ""], strict=True))
    done = run(tmp_path / "out")
    assert (done.figures["accuracy"], done.figures["scored"], done.figures["outcomes"]["unlabelled"]) == (1, 3, 1)
    again = insightsee("sample", tmp_path, "--every", "1", "--question", "Why?", "--out", tmp_path / "out")
    assert (again.returncode, "may hold labels" in again.stderr) == (2, True)


def test_a_timer_is_spread_over_the_bags_and_a_question_stays_text(items, tmp_path):
    rows = sampled(tmp_path, "--every", "1", "--max", "4", question="=1+1")
    assert [(row["id"][:4], row["time"]) for row in rows] == [
        (b, t) for b in ("bag1", "bag2") for t in ("2.000", "7.000")
    ]
    assert rows[0]["question"] == "'=1+1"
    assert items(tmp_path / "out")[0].question == "=1+1"


def test_ranges_that_touch_share_no_frame(items, tmp_path):
    ranges = sheet(tmp_path, {"topic": "/cam", "start": 3, "end": 5}, {"topic": "/cam", "start": 5, "end": 7})
    assert [item.time for item in items(ranges, bag=write_bag(tmp_path / "a"))] == [3, 4, 5, 6]
