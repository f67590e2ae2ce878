import json

import numpy as np
import pytest

from insightsee_ros import Frame, Question, SettingsError
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.core import Encoded
from insightsee_ros.data.records.recorder import Recorder
from support.evaluating import run  # noqa: F401
from support.stations import LAMP, MOVED, clutter, pump, round_settings, saved, seen

MARKING = {"strategy": "support.stations:marking"}


@pytest.fixture
def visits(tmp_path):
    frames = {"here": seen(pump("green"), MOVED), "away": seen(clutter(1))}
    rows = [
        {"id": name, "image": saved(tmp_path / f"{name}.png", own), "question": "lamp"} for name, own in frames.items()
    ]
    (tmp_path / "visits.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "robot.yaml").write_text(json.dumps(round_settings(tmp_path)))
    return tmp_path / "visits.jsonl"


def test_the_aligned_region_is_shown_with_a_runs_boxes_in_it(review, run, visits, tmp_path):  # noqa: F811
    result = run(visits, round_settings(tmp_path) | MARKING)
    np.testing.assert_allclose(result.rows["here"]["regions"], [[430, 96, 29, 29]], atol=2)
    assert '<rect class="found"' in result.page
    opened = review(tmp_path / "run", config=str(tmp_path / "robot.yaml"))
    here, away = opened.details("here"), opened.details("away")
    assert here["pictures"][0]["region"] == LAMP
    np.testing.assert_allclose(here["debates"][0]["boxes"], [[400, 120, 28, 28]], atol=1)
    entry, pictures = opened.session.entry(opened.rows()["here"]["key"]), opened.session.pictures
    large, small = (
        as_frame(Encoded(data)).pixels for data in (pictures.large(entry)[0].jpeg, pictures.thumbnail(entry))
    )
    assert (small.shape, small[42, 14, 1] > 230, large[162, 414, 1] > 230) == ((56, 28, 3), True, True)
    assert (away["pictures"][0]["region"], "not at the station" in away["pictures"][0]["caption"]) == (None, True)


def test_a_records_boxes_are_in_its_own_picture(review, make_engine, tmp_path):
    engine = make_engine(**round_settings(tmp_path) | MARKING | {"rotation": 90})
    engine.observe((recorder := Recorder(str(tmp_path / "records"), max_mb=10)).observe)
    engine.ask(Question("lamp", image=Frame(seen(pump(), MOVED))))
    recorder.close()
    opened = review(tmp_path / "records")
    [details] = map(opened.details, opened.rows())
    [picture] = details["pictures"]
    np.testing.assert_allclose(
        details["debates"][0]["boxes"], [[0, 0, picture["width"], picture["height"] / 2]], atol=1
    )


def test_a_missing_station_is_reported_at_once(review, visits, tmp_path):
    (tmp_path / "pump.png").unlink()
    with pytest.raises(SettingsError, match=r"pump\.png does not exist"):
        review(visits, config=str(tmp_path / "robot.yaml"))
