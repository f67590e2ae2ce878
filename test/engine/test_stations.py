import json
from dataclasses import astuple, replace

import numpy as np
import pytest

from insightsee_ros import Frame, Question, Roi, Settings, SettingsError, Status
from insightsee_ros.cameras.decoding.picture_files import as_png
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.cameras.scene import Scene, SceneImage
from insightsee_ros.cameras.stations.homography import mapped
from insightsee_ros.cameras.stations.station import NotAtStation
from insightsee_ros.core import Encoded
from insightsee_ros.data.records.recorder import Recorder
from insightsee_ros.evaluation.running.camera_replay import CameraReplay
from insightsee_ros.evaluation.running.taught import judged_frame
from support.cameras import Cameras
from support.evaluating import items  # noqa: F401
from support.stations import LAMP, MOVED, bare, clutter, pose, pump, round_settings, saved, seen, station_of


def assert_shows_the_lamp(pixels, colour, rotation=0):
    """The model may have been sent it enlarged."""
    pixels = np.rot90(pixels, rotation // 90)
    top, bottom = (pixels[len(pixels) * row // 4, pixels.shape[1] // 2].astype(int) for row in (1, 3))
    lit, dark = (top, bottom) if colour == "red" else (bottom, top)
    assert (lit.argmax(), lit.max() > 200, dark.max() < 60) == (int(colour == "green"), True, True)


def middle(roi):
    return np.array([roi.x_offset + roi.width / 2, roi.y_offset + roi.height / 2])


@pytest.fixture
def robot(make_engine, server, tmp_path):
    def start(pixels, *, rotation=0, names=("default",), settings=None, **lamp_fields):
        server.script, cameras = "A", Cameras(*names, rotation=rotation)
        for name in names:
            cameras.send(name, pixels)
        own = {"strategy": "direct", "rotation": rotation, "camera_names": [n for n in names if n != "default"]}
        return make_engine(sources=cameras.sources, **own | round_settings(tmp_path, **lamp_fields) | (settings or {}))

    return start


@pytest.mark.parametrize("rotation", [0, 90])
@pytest.mark.parametrize("is_attached", [False, True])
def test_the_model_gets_the_region_wherever_it_is_in_the_frame(robot, server, rotation, is_attached):
    frame = seen(pump("green"), MOVED)
    decision = robot(frame, rotation=rotation).ask(Question("lamp", image=Frame(frame) if is_attached else None))
    assert decision.status is Status.ANSWERED
    assert_shows_the_lamp(server.calls[0].pixels, "green", rotation)
    [view] = decision.views
    np.testing.assert_allclose(middle(view.roi), mapped(MOVED, [middle(Roi(*LAMP))])[0], atol=1.5)
    assert (view.width, view.height) == (640, 360)


@pytest.mark.parametrize("rotation", [0, 270])
def test_a_box_is_in_the_pixels_of_the_published_image_and_converts_back(rotation):
    station, frame = station_of(seen(pump())), Frame(seen(pump(), MOVED))
    scene = Scene([SceneImage.of(frame, Roi(300, 100, 200, 100), name="", rotation=rotation, station=station)])
    box = (0.2, 0.1, 0.4, 0.5) if not rotation else (0.1, 0.6, 0.5, 0.8)
    region = scene.region(0, box, label="")
    np.testing.assert_allclose(middle(region.roi), mapped(MOVED, [[360, 130]])[0], atol=1)
    np.testing.assert_allclose(scene.box(region), box, atol=0.01)


def test_another_place_is_unsure_and_reaches_no_answerer(robot, server):
    engine = robot(seen(clutter(1)), strategy="taught", on_doubt="direct")
    for question in (Question("lamp", request_id="first"), Question("floor", same_frames_as="first")):
        decision = engine.ask(question)
        assert (decision.status, decision.best_guess, decision.confidence) == (Status.UNSURE, "", None)
        assert "The robot is not at the station" in decision.message
        assert decision.header.stamp.sec == 100
    assert not server.calls


def test_a_requests_own_region_is_in_the_stations_pixels(robot, server):
    engine = robot(seen(pump("green"), MOVED))
    engine.ask(Question("floor", rois=[Roi(*LAMP)]))
    assert_shows_the_lamp(server.calls[0].pixels, "green")
    refused = engine.ask(Question("floor", rois=[Roi(630, 0, 20, 20)]))
    assert refused.status is Status.BAD_REQUEST
    assert "not inside the 640x360 picture of the station" in refused.message


def test_a_prepared_picture_is_not_aligned_again(robot, server):
    engine, cut = robot(seen(clutter(1))), Frame(seen(pump())[120:176, 400:428])
    for question in (Question("lamp", image=replace(cut, prepared=True)), Question("lamp", image=cut, rois=[Roi()])):
        assert engine.ask(question).status is Status.ANSWERED
        assert_shows_the_lamp(server.calls[-1].pixels, "red")


def test_only_the_questions_first_camera_is_aligned(robot, server):
    own = {"cameras": ["mast", "default"], "rois": [*LAMP, 0, 0, 64, 48]}
    engine = robot(seen(pump("green"), MOVED), names=("default", "mast"), **own)
    assert [view.roi.x_offset > 420 for view in engine.ask(Question("lamp")).views] == [True, False]
    turned = engine.ask(Question("lamp", cameras=["default", "mast"]))
    assert [view.roi.x_offset > 420 for view in turned.views] == [False, True]
    refused = engine.ask(Question("lamp", cameras=["default"]))
    assert (refused.status, "a picture of the camera mast" in refused.message) == (Status.BAD_REQUEST, True)


def test_a_follow_up_needs_frames_that_were_aligned_to_its_station(robot):
    engine = robot(seen(pump(), MOVED))
    first = engine.ask(Question("lamp", request_id="aligned"))
    engine.ask(Question("Is it dark?", request_id="plain"))
    for text in ("lamp", "Is it dark?"):
        assert engine.ask(Question(text, same_frames_as="aligned")).views == first.views
    refused = engine.ask(Question("lamp", same_frames_as="plain"))
    assert (refused.status, "were not aligned" in refused.message) == (Status.BAD_REQUEST, True)


def test_the_stations_pictures_are_part_of_the_config_id(robot, tmp_path):
    frame, folder = seen(pump(), MOVED), tmp_path / "seasons"
    saved(folder / "a.png", seen(pump()))
    (folder / "notes.txt").write_text("Not a picture.")
    (folder / "._a.png").write_bytes(b"What macOS leaves behind.")
    engine = robot(frame, station=str(folder))
    before = engine.ask(Question("lamp")).config_id
    saved(folder / "b.png", seen(pump(), light=0.5))
    assert engine.ask(Question("lamp")).config_id == before
    assert robot(frame, station=str(folder)).ask(Question("lamp")).config_id not in (before, "")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"station": "missing.jpg"}, "missing.jpg does not exist. A relative path starts in the working directory"),
        ({"station": "empty"}, "folder empty has no picture"),
        ({"station": "text.jpg"}, "cannot be read. text.jpg: .* not a picture"),
        ({"station": "wall.png"}, "wall.png has too little detail"),
        ({"rois": [630, 10, 28, 56]}, "28x56 at .630, 10. is empty or not inside the 640x360 picture"),
    ],
)
def test_a_station_that_cannot_be_used_stops_the_start(robot, tmp_path, monkeypatch, fields, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "text.jpg").write_text("No picture.")
    saved(tmp_path / "wall.png", seen(bare()))
    with pytest.raises(SettingsError, match=f"^questions.lamp: The .*{message}"):
        robot(None, **fields)


def test_of_a_large_folder_only_the_first_pictures_are_used(robot, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("insightsee_ros.cameras.stations.files._MAX_PICTURES", 1)
    for name in ("b.png", "a.png"):
        saved(tmp_path / "many" / name, seen(pump(), seed=ord(name[0])))
    station = robot(None, station=str(tmp_path / "many")).resolve(Question("lamp")).station
    assert (station.picture_count, station.first_picture[-5:]) == (1, "a.png")
    assert "has 2 pictures, and only the first 1 by name are used" in caplog.text


def test_a_watchs_own_region_outside_the_station_stops_the_start(robot):
    watch = {"watch_names": ["w"], "watches": {"w": {"question": "floor", "rois": [600, 0, 80, 80]}}}
    with pytest.raises(SettingsError, match=r"^watches.w: The region 80x80 .* picture of the station"):
        robot(None, settings=watch)


def test_a_record_keeps_what_was_visible_and_one_of_another_place_is_left_out(robot, items, tmp_path):  # noqa: F811
    engine, recorder = robot(seen(pump(), MOVED)), Recorder(str(tmp_path / "records"), max_mb=10)
    engine.observe(recorder.observe)
    engine.ask(Question("floor"))
    engine.ask(Question("floor", image=Frame(seen(clutter(1)))))
    recorder.close()
    [item] = items(tmp_path / "records", settings=engine.settings)
    judged = judged_frame(item, CameraReplay([item], engine.settings))
    frame = Frame(seen(pump(), MOVED))
    live = station_of(seen(pump())).placement(frame, Roi()).cut(frame)
    assert live.visible.mean() < 0.9
    for kept in (judged, as_frame(Encoded(as_png(judged)))):
        assert (kept.visible != live.visible).mean() < 0.005
    assert np.abs(judged.pixels.astype(int) - live.pixels).mean() < 4
    assert astuple(item.pictures[0].region) == (0, 0, 0, 0)
    with pytest.raises(NotAtStation, match="not aligned to the picture of the station"):
        judged_frame(item, CameraReplay([item], Settings(**round_settings(tmp_path, seen(pump(), pose(30))))))
    records = [json.loads(file.read_text()) for file in sorted(tmp_path.glob("records/*/record.json"))]
    assert [(record.get("not_at_station"), record["images"]) for record in records] == [
        (None, ["1.jpg"]),
        (True, ["1.jpg"]),
    ]
