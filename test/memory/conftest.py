import pytest

from insightsee_ros.core.recalling import Recall
from insightsee_ros.memory.memory import Memory
from insightsee_ros.memory.recall import submit_recall
from support.cameras import Cameras
from support.memory import script_networks


@pytest.fixture(autouse=True)
def _own_indexes(monkeypatch, tmp_path):
    monkeypatch.setattr("insightsee_ros.memory.indexes.index.cache_folder", lambda: tmp_path / "indexes")


@pytest.fixture
def networks(monkeypatch):
    return script_networks(monkeypatch)


class Robot:
    """A memory whose clock and looks the test steps through, a second at a time."""

    def __init__(self, engine, cameras):
        self.engine, self.cameras, self.memory = engine, cameras, Memory(engine)
        self.memory._thread = True  # as if it ran

    def sees(self, *views, camera="default", **others):
        """A view of None is a second in which the camera sends nothing."""
        for view in views:
            self.cameras.now += 1
            for name, pixels in ({camera: view} | others).items():
                if pixels is not None:
                    self.cameras.send(name, pixels)
            self.memory.catch_up()

    def recall(self, text="block", **options):
        return submit_recall(self.engine, self.memory, Recall(text, **options)).wait()

    def times(self, text="block", **options):
        decision = self.recall(text, **options)
        assert decision.answer == str(len(decision.sightings)), decision.message
        return [(each.first_seen.sec, each.last_seen.sec) for each in decision.sightings]

    def frames(self):
        return sorted(self.memory.folder.pictures.iterdir())

    def close(self):
        self.memory._thread = None
        self.memory.close()


@pytest.fixture
def make_robot(make_engine, networks, tmp_path, request):
    """Its first frame is stamped 101 s."""

    def make(now=100, **settings):
        cameras = Cameras("default", *settings.get("camera_names", ()))
        cameras.now = now
        robot = Robot(make_engine(sources=cameras.sources, memory=str(tmp_path / "memory"), **settings), cameras)
        request.addfinalizer(robot.close)
        return robot

    return make


@pytest.fixture
def robot(make_robot):
    return make_robot()
