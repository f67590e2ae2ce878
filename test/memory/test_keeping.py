"""The memory on disk: what it keeps, its bounds, and what it survives."""

import errno
import os
import resource
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import numpy as np
import pytest

from insightsee_ros import Engine, Frame, Header, Pose, Question, Settings, SettingsError, Status
from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from insightsee_ros.memory.health import check_memory
from insightsee_ros.memory.selection import Glimpse, Selector
from support.datasets import encoded
from support.memory import place, with_noise
from support.networks import loaded_at_start
from support.processes import ROOT, until


@pytest.mark.parametrize("sigma", [2, 8, 16])
def test_a_still_view_is_kept_once_despite_noise_and_slow_light(sigma):
    selector, view = Selector(), np.kron(place(1), np.ones((2, 2, 1)))
    frames = (Frame(with_noise(view * (1 + second / 300), second, sigma)) for second in range(40))
    assert sum(bool(selector.look(Glimpse.of(frame), second * 10**9)) for second, frame in enumerate(frames)) == 1


def test_a_moving_view_is_kept_once_a_second_and_another_place_at_once():
    selector, views = Selector(), [*(place(1, shift=tick % 2 * 4 + tick // 9) for tick in range(24)), place(2)]
    assert [tick for tick, view in enumerate(views) if selector.look(Glimpse.of(Frame(view)), tick * 10**8)] == [
        0,
        9,
        18,
        24,
    ]


def test_it_is_off_by_default():
    with Engine() as engine:
        assert "Set memory" in engine.recall("block").message
        with pytest.raises(SettingsError, match="Set memory"):
            engine.remember(Frame(place(1)))


def test_its_networks_are_pulled_and_loaded_only_when_it_is_on():
    assert not loaded_at_start(strategy="direct")[1]
    assert loaded_at_start(strategy="direct", memory="folder")[1]


def test_a_program_without_ros_remembers_and_recalls(networks, tmp_path):
    pose = Pose((1.0, 2.0, 0.0), header=Header(frame_id="map"))
    with Engine(Settings(memory=str(tmp_path / "memory"))) as engine:
        kept = [engine.remember(Frame(view), pose=pose) for view in (place(1), place(1), place(1, 40))]
    with Engine(Settings(memory=str(tmp_path / "memory"))) as engine:
        assert (kept, [sighting.pose for sighting in engine.recall("block").sightings]) == ([True, False, True], [pose])


def test_it_is_private_and_within_its_limit(make_robot, tmp_path):
    robot, umask = make_robot(max_memory_mb=0.3), os.umask(0)
    try:
        robot.sees(*map(place, range(60)))
        robot.recall()
        robot.close()
    finally:
        os.umask(umask)
    files = [path.stat() for path in (tmp_path / "memory", *(tmp_path / "memory").rglob("*"))]
    assert 200_000 < sum(file.st_blocks * 512 for file in files) <= 300_000
    assert not any(file.st_mode & 0o077 for file in files)
    assert robot.frames()[-1].stem == "000000060"


def test_a_still_camera_is_kept_anew_when_its_frame_makes_room(make_robot):
    robot = make_robot(max_memory_mb=0.15, camera_names=["rear"])
    robot.sees(*map(place, range(20)), rear=place(99, 40))
    assert [sighting.camera for sighting in robot.recall().sightings] == ["rear"]


@contextmanager
def full_disk():
    """No file can grow, as the kernel itself says."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_leaves_a_gap_and_loses_nothing(robot, capsys):
    robot.sees(place(1, 40), place(2))
    assert robot.recall().answer == "1"
    with capsys.disabled(), pytest.MonkeyPatch.context() as patch:
        patch.setattr("insightsee_ros.memory.memory.logger.disabled", True)
        with full_disk():
            robot.sees(place(3, 40), place(4))
            during = (
                robot.recall(),
                robot.recall("cat", since=1),
                robot.engine.ask(Question("Is it?", strategy="direct")),
            )
    assert [decision.answer for decision in during] == ["1", "", "yes"]
    assert "No frames are being kept" in during[1].message

    robot.sees(place(5), place(5))
    assert (robot.memory.fault, robot.recall(since=1).answer, robot.recall(since=3).status) == ("", "0", Status.UNSURE)


def test_a_picture_that_cannot_be_written_is_not_listed(robot, monkeypatch):
    def refuse(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    robot.sees(place(1), place(1))
    monkeypatch.setattr("insightsee_ros.memory.keeper.write_file", refuse)
    robot.sees(*[place(2, 40)] * 4)
    assert "from 4.0 s ago to 0.0 s ago" in robot.recall().message


_KEEP_FOREVER = """
import itertools, sys, pytest
from insightsee_ros import Engine, Frame, Settings
from support.datasets import encoded
from support.memory import place, script_networks
script_networks(pytest.MonkeyPatch())
engine = Engine(Settings(memory=sys.argv[1], max_memory_mb=0.2))
for number in itertools.count():
    engine.remember(Frame(place(number, 40)))
    print(flush=True)
"""


def test_it_survives_kill_9(make_robot, tmp_path):
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "test")])}
    command = [sys.executable, "-c", _KEEP_FOREVER, tmp_path / "memory"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=env) as process:
        assert all(process.stdout.readline() for _ in range(30))
        process.kill()
    (tmp_path / "memory" / "memory-frames" / ".000000999.jpg.unfinished").write_bytes(b"half")
    robot = make_robot()
    robot.sees(place(1))
    assert robot.recall().answer == "1"
    with robot.memory.folder.store.transaction() as tables:
        assert [robot.memory.folder.file(stored) for stored in tables.frames("")] == robot.frames()


def test_a_clock_that_jumps_back_keeps_the_order_and_leaves_a_gap(robot):
    robot.sees(place(1, 40), place(2), place(2))
    robot.cameras.now = 50
    robot.sees(place(3), place(4, 40), place(5), place(5))
    assert robot.times() == [(52, 53), (101, 102)]
    assert robot.times(since=3) == [(52, 53)]
    newer, older = (sighting.seconds_ago for sighting in robot.recall().sightings)
    assert (newer, older > 4) == (1, True)
    assert (robot.recall("cat", since=3).answer, robot.recall("cat", since=6).status) == ("0", Status.UNSURE)


def test_a_computer_that_starts_in_1970_each_day(make_robot):
    for day in range(8):
        robot = make_robot(now=10)
        robot.sees(place(0))
        robot.cameras.now = 1_800_000_000 + day * 86_400
        robot.sees(place(1, 40), place(2))
        found = robot.times(since=1.5 * 86_400)
        robot.close()
    assert [first - 1_800_000_001 for first, _ in found] == [7 * 86_400, 6 * 86_400]


def test_it_can_be_erased_while_it_runs(robot, tmp_path):
    robot.sees(place(1, 40), place(2))
    assert robot.recall().answer == "1"
    shutil.rmtree(tmp_path / "memory")
    robot.sees(place(2), place(2))
    assert (robot.recall().answer, robot.recall(since=3).status, len(robot.frames())) == ("0", Status.UNSURE, 1)


def test_two_nodes_cannot_share_a_folder(make_robot):
    make_robot().sees(place(1, 40))
    decision = make_robot().recall()
    assert (decision.status, "its own folder" in decision.message) == (Status.MODEL_ERROR, True)


def changing(statement):
    def change(file):
        with closing(sqlite3.connect(file)) as connection:
            connection.executescript(statement)

    return change


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (changing("PRAGMA user_version = 2"), "Upgrade insightsee"),
        (changing("PRAGMA user_version = 0"), "another program's"),
        (changing("UPDATE about SET value = 'siglip3' WHERE name = 'network'"), "network 'siglip3'"),
        (lambda file: file.write_bytes(b"\xff" * 5000), "damaged"),
        (lambda file: file.write_bytes(b""), "missing or empty"),
    ],
)
def test_a_store_that_cannot_be_read_is_reported_and_left_alone(make_robot, change, words):
    first = make_robot()
    first.sees(place(1, 40))
    first.recall()
    first.close()
    change(file := first.memory.folder.store.file)
    before, second = (file.read_bytes(), first.frames()), make_robot()
    decision = second.recall()
    assert (decision.status, words in decision.message) == (Status.MODEL_ERROR, True)
    finding = next(check_memory(second.engine.settings))
    assert (finding.grade, words in finding.message, before) == ("failed", True, (file.read_bytes(), first.frames()))


def test_a_folder_among_the_pictures_is_left_alone(make_robot, tmp_path):
    (thumbnails := tmp_path / "memory" / "memory-frames" / ".thumbnails").mkdir(parents=True)
    robot = make_robot()
    robot.sees(place(1, 40))
    assert (robot.recall().answer, thumbnails.is_dir()) == ("1", True)


def test_a_rendering_is_stored_by_its_name_so_that_its_sentence_may_change(networks, server, tmp_path, monkeypatch):
    with Engine(Settings(memory=str(tmp_path), base_url=server.url, model="scripted")) as engine:
        engine.remember(Frame(place(1, 40), rendering=RENDERINGS["thermal"]))
        monkeypatch.setitem(RENDERINGS, "thermal", "Its shades are heat.")
        engine.recall("block", strategy="direct")
    assert "Its shades are heat." in str(server.calls[0].body)


def test_a_vector_of_an_erased_memory_does_not_reach_the_new_one(robot, networks, tmp_path):
    def erase():
        networks[0].before_each = lambda: None
        shutil.rmtree(tmp_path / "memory")
        robot.sees(place(2, 40))

    robot.memory.embedder.close()
    robot.sees(place(1))
    networks[0].before_each = erase
    robot.memory.folder.embed_next()
    assert robot.memory.folder.count_without_vector() == 1


def test_frames_are_embedded_at_idle_priority_and_only_between_requests(robot, networks, server):
    siglip, policies, answer = networks[0], [], threading.Event()
    siglip.before_each = lambda: policies.append(os.sched_getscheduler(0))
    server.script = lambda call: answer.wait(30) and "yes"
    request = robot.engine.submit(Question("Is it?", image=Frame(place(1)), strategy="direct"))
    until(robot.engine.is_answering)
    robot.sees(place(1), place(2))
    assert not answer.wait(0.3)
    assert not siglip.embedded
    answer.set()
    request.wait()
    assert until(lambda: policies[1:] and policies, seconds=200) == [os.SCHED_IDLE] * 2


def test_a_request_stops_the_frame_that_is_being_embedded(robot, networks, server):
    siglip, begun, stopped = networks[0], threading.Event(), threading.Event()

    def run_until_stopped():
        if not begun.is_set():
            begun.set()
            assert until(lambda: siglip.options.terminate)
            stopped.set()
            raise RuntimeError("Exiting due to terminate flag being set to true.")

    siglip.before_each, server.script = run_until_stopped, lambda call: stopped.wait(60) and "yes"
    robot.sees(place(1))
    assert begun.wait(200)
    assert robot.engine.ask(Question("Is it?", image=Frame(place(1)), strategy="direct")).answer == "yes"
    until(lambda: not robot.memory.folder.count_without_vector(), seconds=200)
    assert (siglip.embedded, robot.memory.embedder.fault) == (1, "")


def test_a_jpeg_is_decoded_in_full_only_when_it_may_show_something_new():
    selector, decoded = Selector(), []
    for second, block in enumerate([0, 0, 0, 6, 6]):
        frame = Frame(with_noise(place(1, block), second))
        decode = lambda second=second, frame=frame: decoded.append(second) or frame  # noqa: E731
        selector.look(Glimpse.of_message(encoded(frame.pixels, "JPEG"), decode), second * 10**9)
    assert decoded == [0, 3]


def test_a_frame_that_fails_in_any_way_is_kept_at_the_next_try(networks, tmp_path):
    with Engine(Settings(memory=str(tmp_path))) as engine:
        engine.remember(Frame(place(1)))
        for pose, error in (((1, 2, 3), TypeError), (Pose(("x", 0, 0)), ValueError)):
            with pytest.raises(error):
                engine.remember(Frame(place(2, 40)), pose=pose)
        assert engine.remember(Frame(place(2, 40)))


def test_only_a_picture_that_is_gone_is_dropped_and_its_view_is_kept_anew(robot):
    robot.memory.embedder.close()
    robot.sees(place(1, 40))
    [file] = robot.frames()
    file.unlink()
    file.mkdir()  # reading it fails, as on a disk with a passing fault
    assert "unchecked: 1" in robot.recall().message
    file.rmdir()
    robot.recall()
    robot.sees(place(1, 40), place(1, 40))
    assert robot.times() == [(103, 103)]


def test_another_engine_has_a_running_node_save_its_times(make_robot, monkeypatch):
    monkeypatch.setattr("insightsee_ros.memory.memory._SAVE_SECONDS", 1000)
    monkeypatch.setattr("insightsee_ros.memory.memory._SECONDS_FOR_THE_NODE", 30)
    node, reader = make_robot(max_frame_age=20), make_robot(now=110)
    node.sees(place(1, 40))
    assert node.recall().answer == "1"
    node.memory.embedder.close()
    node.memory.start()
    node.cameras.now, reader.memory._thread = 110, None
    node.cameras.send(pixels=place(1, 40))
    assert reader.times(since=1) == [(101, 110)]
