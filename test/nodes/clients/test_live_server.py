"""What the live page's server does to the node and to the disk, and whom it serves."""

import socket
from urllib.error import HTTPError
from urllib.parse import urlsplit

import numpy as np
import pytest

from insightsee_ros import load_settings
from insightsee_ros.cameras.pictures import as_frame, read_picture
from insightsee_ros.core import InputError
from insightsee_ros.core.activity import Snapshot
from insightsee_ros.msg import Decision
from insightsee_ros.nodes.live.stations import NewQuestion, save_station, saved_station
from support.clients import Live
from support.processes import until
from support.ros import image_message
from support.server import HANG
from support.stations import clutter, pump, saved, seen


@pytest.fixture
def live(cleanup, name, tmp_path):
    return cleanup(Live(name, cwd=tmp_path))


def refusal(live, *arguments, **options):
    with pytest.raises(HTTPError) as refused:
        live.call(*arguments, **options)
    return refused.value.code, refused.value.read().decode()


def test_it_is_guarded_as_the_review_page_is(live):
    asked = {"mode": "ask", "text": "Is it open?"}
    for headers in ({"Origin": "http://other.example"}, {"Host": "other.example"}, {"Sec-Fetch-Site": "cross-site"}):
        assert refusal(live, "requests", asked, headers=headers)[0] == 403
    live.address += "x"
    for path, content in (("activity", None), ("pictures", None), ("requests", asked), ("stations", {"name": "a"})):
        assert refusal(live, path, content)[0] == 403


def test_it_subscribes_to_nothing_and_a_browser_that_does_not_read_delays_no_one(start, robot, live):
    start()
    robot.stream(image_message(seen(pump())))
    until(lambda: live.call("pictures")["pictures"])
    client = f"insightsee_client_{live.process.pid}"
    until(lambda: client in robot.node.get_node_names())
    assert robot.node.get_subscriber_names_and_types_by_node(client, "/") == []
    address = urlsplit(live.address)
    with socket.create_connection((address.hostname, address.port)) as stalled:
        stalled.sendall(f"GET /api/pictures?{address.query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 200)
        assert robot.ask().answer == "yes"
        assert live.call("activity")["ended_requests"][0]["decision"]["answer"] == "yes"


def test_each_decision_is_sent_once_and_only_the_last_ones_are_kept(start, robot, live):
    start()
    robot.stream()
    for number in range(22):
        robot.ask(request_id=str(number))
    first = live.call("activity")
    robot.ask(request_id="later")
    later, set_back = (live.call("activity", query=f"after={after}") for after in (first["cursor"], 2**62))
    assert [own["decision"]["request_id"] for own in first["ended_requests"]] == list(map(str, range(2, 22)))
    assert [own["decision"]["request_id"] for own in later["ended_requests"]] == ["later"]
    assert len(set_back["ended_requests"]) == 20


def test_only_its_own_requests_are_canceled_and_none_outlives_it(start, robot, server, live):
    server.script = HANG
    start(timeout=600.0)
    robot.stream()
    robots = robot.call(request_id="robots")
    own = live.call("requests", {"mode": "ask", "text": "Is it shut?"})["request_id"]
    until(lambda: len(server.calls) == 2)
    live.call("requests/robots", method="DELETE")
    assert live.stop() == 0
    assert [(ended.request_id, ended.status) for ended in until(lambda: robot.decisions)] == [
        (own, Decision.STATUS_CANCELED)
    ]
    assert not robots.done()


def test_a_node_that_is_not_configured_says_so(start, live):
    start(autostart=False)
    assert "ros2 lifecycle set" in refusal(live, "description")[1]
    assert "is not active" in live.call("pictures")["message"]
    assert until(lambda: live.call("activity")["health"])[0]["level"] == "warning"


def test_a_station_is_a_whole_fresh_frame_and_replaces_no_file(start, robot, live, tmp_path):
    start(max_frame_age=5.0)
    assert "no frame has arrived" in refusal(live, "stations", {"name": "pump"})[1]
    noise = np.random.default_rng(0).integers(0, 8, (1080, 1920, 3), np.uint8)
    stop = robot.stream(image_message(pixels := clutter(size=(1920, 1080)) // 8 * 8 + noise), stamp=False)
    until(lambda: live.call("pictures")["pictures"])
    assert "does not exist" in refusal(live, "stations", query="name=pump")[1]
    live.call("stations", {"name": "pump"})
    assert live.call("stations", query="name=pump")["station"] == str(tmp_path / "stations" / "pump.png")
    assert "exists already" in refusal(live, "stations", {"name": "pump"})[1]
    assert "letters, digits and _" in refusal(live, "stations", {"name": "../pump"})[1]
    stop()
    until(lambda: live.call("pictures")["message"])
    assert "Nothing was saved" in refusal(live, "stations", {"name": "late"})[1]
    [file] = tmp_path.rglob("*.png")
    assert (read_picture(file).pixels == pixels).all()


@pytest.mark.parametrize("name", ["pump", "on", "Null", "y"])
@pytest.mark.parametrize("text", ["Ist die Tür 🚪 offen?", "yes", "1e3", "- a: [b] # c \\n", "two\nlines\x85"])
def test_the_yaml_holds_any_text_as_text(tmp_path, name, text):
    new = NewQuestion(name=name, question=text, station="my: pictures/#1.png", region=(1, 2, 3, 4))
    (tmp_path / "robot.yaml").write_text(new.as_yaml(), "utf-8")
    named = load_settings(tmp_path / "robot.yaml").questions[name]
    assert (named.question, named.station, named.rois) == (" ".join(text.split()), new.station, (1, 2, 3, 4))


@pytest.mark.parametrize("file", ["pump.jpg", "pump/1.jpg"])
def test_a_station_from_elsewhere_takes_its_name_and_can_be_opened(tmp_path, monkeypatch, file):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stations" / file).parent.mkdir(parents=True)
    saved(tmp_path / "stations" / file, pixels := seen(pump()))
    with pytest.raises(InputError, match="exists already"):
        save_station("pump", Snapshot(()))
    path, picture = saved_station("pump")
    assert (path, as_frame(picture).pixels.shape) == (tmp_path / "stations" / file.partition("/")[0], pixels.shape)
