import contextlib
import logging
import signal

import pytest
from PIL import Image

from insightsee_ros import Frame, Question, Settings
from insightsee_ros.engine.runtime import EngineRuntime
from insightsee_ros.networks.tools import TOOLS
from insightsee_ros.settings.store import SettingsStore
from support.embedded import ScriptedEmbedded
from support.networks import replace_network
from support.pictures import quadrants
from support.server import ScriptedServer

# A script's `make test &` ignores SIGINT, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _restored_logger():
    """A command that runs inside the test's process sets up logging, and later tests must not inherit that."""
    logger = logging.getLogger("insightsee_ros")
    level, handlers = logger.level, list(logger.handlers)
    yield
    logger.setLevel(level)
    logger.handlers[:] = handlers


@pytest.fixture(autouse=True)
def _unopened_tools(monkeypatch):
    """The agents' tools open only when a question uses them, so that a debate in a test starts no real network."""
    for tool in TOOLS.values():
        replace_network(monkeypatch, tool, object)
        monkeypatch.setattr(tool, "is_late", False)


@pytest.fixture
def cleanup():
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def server(cleanup):
    return cleanup(ScriptedServer())


@pytest.fixture
def embedded(monkeypatch, server, tmp_path):
    """With this, an empty base_url leads to the scripted server too."""
    return ScriptedEmbedded(monkeypatch, server, tmp_path / "machine")


@pytest.fixture
def make_engine(server, cleanup):
    """An Engine on the scripted server."""

    def make(camera=None, sources=None, **settings):
        cameras = ({"default": camera} if camera else {}) | (sources or {})
        settings = {"base_url": server.url, "model": "scripted"} | settings
        return cleanup(EngineRuntime(SettingsStore(Settings(**settings)), cameras=cameras))

    return make


@pytest.fixture
def question():
    def make(text="Is the door open?", choices=(), **options):
        return Question(text, choices, **{"image": Frame(quadrants())} | options)

    return make


@pytest.fixture
def ask(server, make_engine, question):
    """One question to a new Engine, whose server follows `script`."""

    def run(script, *asked, settings=None, strategy="direct", **options):
        server.script = script
        return make_engine(**settings or {}).ask(question(*asked, strategy=strategy, **options))

    return run


@pytest.fixture
def picture_file(tmp_path):
    Image.fromarray(quadrants()).save(tmp_path / "hall.png")
    return tmp_path / "hall.png"
