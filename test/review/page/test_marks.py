import pytest

from insightsee_ros import Frame, Question
from insightsee_ros.data.records.recorder import Recorder
from support.pictures import quadrants


def test_what_an_answer_marks_is_drawn_on_the_picture(open_page, make_engine, tmp_path):
    engine, recorder = make_engine(strategy="support.stations:marking"), Recorder(str(tmp_path), max_mb=10)
    engine.observe(recorder.observe)
    engine.ask(Question("Which light is on?", ["red", "green"], image=Frame(quadrants())))
    recorder.close()
    page = open_page(tmp_path)
    picture, box = (page.tab.locator(f"#stage {part}").bounding_box() for part in ("img", ".suggested"))
    assert box == pytest.approx(picture | {"height": picture["height"] / 2}, abs=3)
