import pytest


@pytest.fixture
def name(robot):
    return f"{robot.namespace}/insightsee"


@pytest.fixture
def start_with_networks(robot, server, monkeypatch, cleanup):
    """A node in this process, whose detector and memory see a red block."""
    from support.clients import node_in_this_process
    from support.memory import script_networks

    def start(**own):
        networks = script_networks(monkeypatch)
        values = {"base_url": server.url, "strategy": "direct", "max_frame_age": 20.0} | own
        cleanup(node_in_this_process(robot.namespace, **values))
        robot.connect()
        return networks

    return start
