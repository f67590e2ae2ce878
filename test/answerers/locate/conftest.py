import pytest

from insightsee_ros import Frame
from insightsee_ros.core.locating import Search
from support.locating import find_red, red_box_picture


@pytest.fixture
def locate(server, make_engine):
    def run(reply=find_red, targets=("mug",), *, camera=None, settings=None, **options):
        server.script = reply if callable(reply) else lambda call: reply
        engine = make_engine(camera, **{"detector": "model", "model": "Qwen3-VL-4B"} | (settings or {}))
        return engine.ask(Search.of(targets, **({} if camera else {"image": Frame(red_box_picture())}) | options))

    return run
