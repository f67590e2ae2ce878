"""`insightsee search` and `Engine.search`, on bags, folders, records and memories."""

import csv
import json
import shutil
import stat
from contextlib import ExitStack
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from insightsee_ros import Engine, Frame, Question, Roi, Settings, Status
from insightsee_ros.cli.main import main
from insightsee_ros.data.records.recorder import Recorder
from insightsee_ros.memory.health import check_memory
from insightsee_ros.review.sources.opening import Inputs, open_source
from support.datasets import write_bag
from support.locating import COFFEE
from support.memory import place, red_share, with_noise, write_drive

DRIVE = [place(1), place(2, 20), place(3), place(4), place(5, 40), place(5, 40), place(6)]


def search(*arguments):
    done = CliRunner().invoke(main, ["search", *map(str, arguments), "--json"], catch_exceptions=False)
    return done.exit_code, json.loads(done.stdout or "null"), done.stderr


def column(name, *arguments):
    code, matches, said = search(*arguments)
    assert code == (0 if matches else 1), said
    return [match[name] for match in matches]


def save(folder, **pictures):
    folder.mkdir(exist_ok=True, parents=True)
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / f"{name}.png")
    return folder


@pytest.fixture
def bag(tmp_path, networks):
    return write_drive(tmp_path / "monday", DRIVE)


def test_a_bag_gives_times_best_first(bag):
    code, [best, second], _ = search("block", bag)
    assert (code, best | {"score": 0}) == (0, {"source": str(bag), "time": 4.0, "image": None, "score": 0})
    assert (second["time"], 1 > best["score"] > second["score"] > 0.5) == (1.0, True)
    assert column("time", "block", bag, "--top", 1) == [4.0]
    assert search("cat", bag)[:2] == (1, [])


def test_the_index_is_used_again_is_private_and_is_not_in_the_bag(bag, networks, tmp_path):
    before = sorted(bag.iterdir())
    assert "Indexing monday" in search("block", bag)[2]
    assert "Indexing" not in search("cat", bag, "--topic", "camera/compressed")[2]
    assert (networks[0].embedded, sorted(bag.iterdir())) == (6, before)
    assert not any(path.stat().st_mode & 0o077 for path in (tmp_path / "indexes").rglob("*"))


def test_indexing_goes_on_after_ctrl_c(tmp_path, networks):
    siglip, bag = networks[0], write_drive(tmp_path / "bag", [place(n, 40 * (n in (3, 25))) for n in range(30)])

    def interrupt():
        if siglip.embedded >= 20:
            raise KeyboardInterrupt

    siglip.before_each = interrupt
    assert search("block", bag)[:2] == (3, None)
    siglip.before_each = lambda: None
    code, matches, said = search("block", bag)
    assert (code, sorted(match["time"] for match in matches), "nothing is known" in said) == (0, [3, 25], False)
    assert siglip.embedded < 38


def test_a_bag_that_was_replaced_or_an_index_that_is_damaged_is_indexed_again(bag, tmp_path):
    search("block", bag)
    shutil.rmtree(bag)
    assert column("time", "block", write_drive(bag, [place(1, 40), place(2)])) == [0]
    next((tmp_path / "indexes").rglob("*.sqlite")).write_bytes(b"\xff" * 5000)
    assert column("time", "block", bag) == [0]


def test_one_frame_of_a_fast_still_camera_is_found_and_a_gap_is_told(tmp_path, networks):
    views = [with_noise(place(1, 10 * (tick == 15)), tick) for tick in range(30)] + [b"broken", place(1)]
    bag = write_drive(tmp_path / "bag", views, times=[*(tick / 10 for tick in range(31)), 60])
    code, [match], said = search("block", bag)
    assert (code, match["time"], networks[0].embedded) == (0, 1.5, 4 + 1)  # and one close-up
    assert "from 2.9 s to 60.0 s, so nothing is known" in said


@pytest.mark.parametrize("nothing", [b"broken", place(1) * 0], ids=["unreadable", "black"])
def test_every_search_names_the_time_at_which_a_bag_shows_nothing(tmp_path, networks, nothing):
    bag = write_drive(tmp_path / "bag", [*[nothing] * 5, place(1), place(2), *[nothing] * 5])
    for _ in range(2):
        code, _, said = search("block", bag)
        assert (code, "to 11.0 s, and in 1 earlier gap" in said) == (1, True), said


def test_a_named_question_searches_only_its_own_records(make_engine, server, networks, tmp_path):
    questions = {name: {"question": "Is it red?", "strategy": "direct"} for name in ("bay", "door")}
    named = {"question_names": list(questions), "questions": questions}
    recorder, engine = Recorder(str(tmp_path / "records"), max_mb=1), make_engine(**named)
    engine.observe(recorder.observe)
    for name in questions:
        engine.ask(Question(name, image=Frame(place(1)), request_id=name))
    recorder.close()
    with Engine(Settings(base_url=server.url, model="scripted", **named)) as searcher:
        [match] = searcher.search("door", tmp_path / "records").matches
    assert match.image.endswith("-door/1.jpg")


@pytest.mark.parametrize("storage", ["mcap", "ros1"])
def test_a_bag_with_two_topics_needs_one_named(tmp_path, networks, storage):
    bag = write_bag(tmp_path / ("drive.bag" if storage == "ros1" else "drive"), storage=storage)
    code, _, said = search("block", bag)
    assert (code, "/cam, /cam/compressed" in said) == (2, True)
    assert column("source", "block", tmp_path, "--topic", "/cam") == [str(bag)]


def test_a_folder_follows_its_files(tmp_path, networks):
    folder = save(tmp_path / "Tür", a=place(1, 40), b=place(1, 40), c=place(2))
    assert search("block", folder)[1] == [
        {"source": str(folder), "time": None, "image": str(folder / "a.png"), "score": pytest.approx(0.9, abs=0.1)}
    ]
    (folder / "a.png").unlink()
    save(folder / "later", d=place(3, 30))
    save(folder, c=place(2, 20))
    assert column("image", "block", folder) == [str(folder / name) for name in ("b.png", "later/d.png", "c.png")]
    assert column("image", "block", folder / "c.png") == [str(folder / "c.png")]
    assert networks[0].embedded == 2 + 3 + 1


def test_a_file_that_cannot_be_read_is_not_none(tmp_path, networks):
    folder = save(tmp_path / "pictures", a=place(1))
    (folder / "b.jpg").write_bytes(b"cut off")
    for _ in range(2):
        code, matches, said = search("block", folder)
        assert (code, matches, "b.jpg" in said) == (3, [], True)


def test_frames_whose_check_was_in_doubt_are_named_best_first(bag, networks, tmp_path):
    networks[1].is_blind, folder = lambda pixels: True, save(tmp_path / "pictures", a=place(7), b=place(8, 39))
    code, matches, said = search("block", folder, bag)
    assert (code, matches) == (3, [])
    assert f"in doubt: 2. Look at {bag} at 4.000 s, {folder / 'b.png'}. Try" in said
    assert f"Look at {bag} at 4.000 s. Allow more" in search("block", folder, bag, "--top", 1)[2]

    networks[1].is_blind = lambda pixels: red_share(pixels) > 0.05
    code, matches, said = search("block", bag)
    assert (code, [match["time"] for match in matches], f"Look at {bag} at 4.000 s." in said) == (0, [1], True)


def test_a_view_is_found_in_a_later_record_when_the_one_that_stood_for_it_is_deleted(make_engine, networks, tmp_path):
    recorder, engine = Recorder(str(records := tmp_path / "records"), max_mb=1), make_engine(strategy="direct")
    engine.observe(recorder.observe)
    for number in (2, 3):  # only the second picture changes
        pictures = [Frame(place(1, 40)), Frame(place(number))]
        engine.ask(
            Question(
                "Is it?", images=pictures, rois=[Roi(0, 0, 160, 120), Roi(0, 0, 160, 100)], request_id=f"r{number}"
            )
        )
    recorder.close()
    [first] = column("image", "block", records)
    shutil.rmtree(Path(first).parent)
    assert [image[-9:] for image in column("image", "block", records)] == ["-r3/1.jpg"]


def test_another_programs_memory_sqlite_is_no_memory(tmp_path, networks):
    folder = save(tmp_path / "project", a=place(1, 40))
    (folder / "memory.sqlite").write_bytes(b"notes" * 1000)
    assert column("image", "block", folder) == [str(folder / "a.png")]


def test_a_source_with_nothing_in_it_is_an_error(tmp_path, networks):
    (tmp_path / "drive.mp4").write_bytes(b"video")
    assert [search("block", path)[0] for path in (tmp_path, tmp_path / "missing", tmp_path / "drive.mp4")] == [2, 2, 2]


def test_records_and_a_memory_are_searched_with_a_bag(bag, make_engine, robot, tmp_path):
    recorder, engine = Recorder(str(tmp_path / "records"), max_mb=1), make_engine(strategy="direct")
    engine.observe(recorder.observe)
    for view in (place(7), place(8, 30), place(8, 30)):
        engine.ask(Question("Is it?", image=Frame(view)))
    recorder.close()
    robot.sees(place(9), place(10, 25))
    with Engine() as searcher:
        decision = searcher.search("block", [tmp_path / "records", tmp_path / "memory", bag], top=3)
    first, record, remembered = decision.matches
    assert (decision.status, first.source, record.image.endswith("/1.jpg")) == (Status.ANSWERED, str(bag), True)
    assert (record.time > 1e9, remembered.time, remembered.image) == (True, 102, str(robot.frames()[1]))


def test_out_writes_a_folder_that_review_opens(bag, tmp_path):
    out = tmp_path / "found"
    assert "insightsee review" in search("block", bag, save(tmp_path / "more", a=place(9, 30)), "--out", out)[2]
    rows = list(csv.DictReader((out / "labels.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["question"], row["found_at"]) for row in rows] == [
        ("Does the picture show a block?", time) for time in ("4.000", "", "1.000")
    ]
    with ExitStack() as stack:
        assert len(open_source(Inputs(out), stack)[0].entries) == 3
    assert (search("block", bag, "--out", out)[0], stat.S_IMODE(out.stat().st_mode)) == (2, 0o700)


@pytest.mark.downloads
def test_the_real_networks_find_a_spoon_and_no_giraffe(tmp_path):
    for name in ("coffee.png", "rocket.jpg"):
        shutil.copy(COFFEE.with_name(name), tmp_path)
    with Engine(Settings(timeout=280)) as engine:
        assert [match.image for match in engine.search("Spoon", tmp_path).matches] == [str(tmp_path / "coffee.png")]
        assert engine.search("giraffe", tmp_path).answer == "0"
    assert [finding.grade for finding in check_memory(Settings(memory=str(tmp_path), max_memory_mb=1))] == ["ok", "ok"]
