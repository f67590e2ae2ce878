import cv2
import pytest

from insightsee_ros import Frame, Settings
from insightsee_ros.nodes.doctor.stations import check_against_camera, check_stations
from support.stations import MOVED, bare, clutter, pump, round_settings, saved, seen


def test_every_fault_of_every_station_is_listed(tmp_path):
    pictures = {"wall.png": bare(), "twin.png": pump("green"), "year/1.png": clutter(1), "year/2.png": clutter(2)}
    for name, place in {"pump.png": pump(), **pictures}.items():
        saved(tmp_path / name, seen(place))
    stations = {
        name.split(".")[0]: str(tmp_path / name) for name in ("pump.png", "wall.png", "gone.png", "twin.png", "year")
    }
    questions = {name: {"question": "Is it dry?", "station": path} for name, path in stations.items()}
    found = [
        f"{f.grade} {f.check}: {f.message}"
        for f in check_stations(Settings(question_names=list(questions), questions=questions))
    ]
    expected = [
        ("failed station of questions.wall", "too little detail"),
        ("failed station of questions.gone", "does not exist"),
        ("ok", "pump.png"),
        ("ok", "twin.png"),
        ("warning", "2.png is not used"),
        ("ok", "Pictures in use: 1. It serves questions.year."),
        ("warning", "twin.png: It looks like the station"),
    ]
    for text, (start, words) in zip(found, expected, strict=True):
        assert (text.startswith(start), words in text) == (True, True), text


@pytest.mark.parametrize(
    ("size", "grade", "words"),
    [
        ((640, 360), "ok", "The robot is at"),
        ((1280, 720), "warning", "is 640x360 and the frame is 1280x720"),
        ((360, 640), "failed", "may be from another camera"),
    ],
)
def test_a_station_is_compared_with_the_cameras_frame(tmp_path, size, grade, words):
    settings, frame = Settings(**round_settings(tmp_path)), Frame(cv2.resize(seen(pump(), MOVED), size))
    found, message = check_against_camera(settings, "default", frame)
    assert (found, words in message) == (grade, True)
    assert check_against_camera(settings, "wrist", frame) is None
