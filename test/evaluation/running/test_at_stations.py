import json
import pickle

import pytest

from insightsee_ros import Settings
from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.cameras.stations.station import NotAtStation
from insightsee_ros.core import InputError
from insightsee_ros.evaluation.cluster.worker import SettingsBundle
from insightsee_ros.evaluation.running.camera_replay import CameraReplay
from insightsee_ros.evaluation.running.taught import judged_frame
from support.stations import MOVED, clutter, pump, round_settings, saved, seen


def reading_the_lamp(call):
    """The answer is right only if the lamp is in the middle of the picture."""
    height, width = call.pixels.shape[:2]
    lower = call.pixels[height // 2, width // 4] if width > height else call.pixels[3 * height // 4, width // 2]
    return "B" if lower[1] > 200 > lower[0] else "A"


@pytest.fixture
def visits(tmp_path):
    frames = {"here": seen(pump("green"), MOVED), "away": seen(clutter(1))}
    rows = [
        {"id": name, "image": saved(tmp_path / f"{name}.png", pixels), "question": "lamp", "answer": "green"}
        for name, pixels in frames.items()
    ]
    (tmp_path / "visits.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return tmp_path / "visits.jsonl"


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_row_of_another_place_is_unsure_and_so_are_its_probes(run, server, visits, tmp_path, rotation):
    server.script = reading_the_lamp
    result = run(visits, round_settings(tmp_path) | {"rotation": rotation}, probes=True)
    assert (result.code, len(result.rows), len(server.calls)) == (0, 6, 3)
    for name, row in result.rows.items():
        if name.startswith("away"):
            assert (row["status"], "not at the station" in row["message"]) == ("unsure", True)
        else:
            [region] = row["rois"]
            assert (row["score"], region["rotation"], region["roi"][:2]) == (
                1,
                rotation,
                pytest.approx([431, 96], abs=2),
            )


def test_a_run_is_not_resumed_when_a_station_comes_or_changes(run, server, visits, tmp_path):
    server.script = "A"
    run(visits, round_settings(tmp_path, station=""), out="plain")
    with pytest.raises(InputError, match="the file of the station has changed"):
        run(visits, round_settings(tmp_path), out="plain")
    for _ in range(2):
        assert run(visits, round_settings(tmp_path)).code == 0
    with pytest.raises(InputError, match="the file of the station has changed"):
        run(visits, round_settings(tmp_path, seen(pump(), seed=3)))


def test_teaching_gets_the_frame_that_the_engine_judges(items, visits, tmp_path):
    settings = Settings(**round_settings(tmp_path))
    rows = {item.id: item for item in items(visits, settings=settings)}
    replay = CameraReplay(rows.values(), settings)
    frame = judged_frame(rows["here"], replay)
    assert (frame.pixels.shape, frame.prepared, frame.pixels[42, 14, 1] > 240) == ((56, 28, 3), True, True)
    with pytest.raises(NotAtStation):
        judged_frame(rows["away"], replay)


def test_a_worker_of_a_cluster_gets_the_stations_pictures(tmp_path):
    for name in ("b.png", "a.png"):
        saved(tmp_path / "seasons" / name, seen(pump(), seed=ord(name[0])))
    settings = Settings(**round_settings(tmp_path, station=str(tmp_path / "seasons")))
    theirs = pickle.loads(pickle.dumps(SettingsBundle(settings, ["direct"]))).unpacked(tmp_path / "worker")
    for name in ("lamp", "floor"):
        assert "worker" in theirs.questions[name].station.split("/")
        assert Stations(theirs).of(name).identity == Stations(settings).of(name).identity
