"""An installed copy, seen from outside. `colcon test` and scripts/check_installs run this; `make test` does not.

The Python that runs it stands for a robot's other nodes: it has ROS, numpy and Pillow, and may lack our libraries.
"""

import json
import os
import random
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
import rclpy
from ament_index_python import get_package_prefix
from PIL import Image as Picture
from sensor_msgs.msg import Image

import insightsee_ros
from support.pictures import assert_quadrants, quadrants
from support.server import ScriptedServer

SOURCE = Path(__file__).parents[3]
PREFIX = Path(get_package_prefix("insightsee_ros"))
SHARE = PREFIX / "share" / "insightsee_ros"
PACKAGE = Path(insightsee_ros.__file__).parent
NAMESPACE = f"/installed_{os.getpid()}"
SECONDS = 90
NODE = [PREFIX / "lib" / "insightsee_ros" / "perception_node", "--ros-args"]
NODE += ["-p", "model:=scripted", "-p", "frame_wait:=30.0"]


@pytest.fixture
def server():
    with ScriptedServer("Reason: It stands ajar.\nAnswer: yes") as scripted:
        yield scripted


@pytest.fixture
def camera(monkeypatch, tmp_path):
    """Starts a graph on loopback, as nodes/common/loopback.py does, and gives a function that publishes one frame."""
    for name in ("ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS", "ROS_LOCALHOST_ONLY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"):
        monkeypatch.setenv(name, str(SOURCE / "config" / "fastdds_loopback.xml"))
    monkeypatch.setenv("RMW_IMPLEMENTATION", "rmw_fastrtps_cpp")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_DOMAIN_ID", str(random.SystemRandom().randint(30, 101)))
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    rclpy.init(args=[])
    node = rclpy.create_node("camera", namespace=NAMESPACE)
    publisher = node.create_publisher(Image, "image", 1)
    yield lambda: publisher.publish(Image(height=48, width=64, encoding="rgb8", step=192, data=quadrants().tobytes()))
    node.destroy_node()
    rclpy.shutdown()


@contextmanager
def running(*command, **options):
    with subprocess.Popen([*command, "-r", f"__ns:={NAMESPACE}"], text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {file.relative_to(folder) for file in files}


def test_every_file_is_installed():
    assert PACKAGE.is_relative_to(PREFIX)
    for folder in ("config", "examples", "launch"):
        assert files_in(SHARE / folder) == files_in(SOURCE / folder)
    assert files_in(PACKAGE / "presets") == files_in(SOURCE / "config")
    assert not files_in(SOURCE / "insightsee_ros") - files_in(PACKAGE)


def test_the_messages_load_none_of_our_libraries():
    code = "import sys, insightsee_ros.action, insightsee_ros.msg, insightsee_ros.srv; print(*sys.modules)"
    assert not {"pydantic", "openai", "cv2"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


def test_the_node_answers_the_example_client(server, camera):
    settings = ["-p", f"base_url:={server.url}"]
    client = [sys.executable, SHARE / "examples" / "client.py", "Is the door open?", "--ros-args"]
    with running(*NODE, *settings) as serving, running(*client, stdout=subprocess.PIPE) as asking:
        give_up = time.monotonic() + SECONDS
        while asking.poll() is None:
            assert serving.poll() is None, "the node has ended: see its output"
            assert time.monotonic() < give_up, f"no reply in {SECONDS} s"
            camera()
            time.sleep(0.1)
        assert asking.stdout.read() == "yes\n"
    assert serving.returncode == 0
    assert_quadrants(server.calls[0].pixels)


def test_the_command_answers_with_a_preset(server, tmp_path):
    Picture.fromarray(quadrants()).save(tmp_path / "hall.png")
    ask = [PREFIX / "bin" / "insightsee", "ask", tmp_path / "hall.png", "Is the door open?", "--expect", "yes"]
    subprocess.run([*ask, "--config", "vllm", "--base-url", server.url], check=True, timeout=SECONDS)
    assert_quadrants(server.calls[0].pixels)


@pytest.fixture
def node_name(server, camera):
    """A node with a camera that keeps publishing."""
    stopped = threading.Event()

    def publish():
        while not stopped.wait(0.1):
            camera()

    (thread := threading.Thread(target=publish)).start()
    with running(*NODE, "-p", f"base_url:={server.url}", "-p", "strategy:=direct"):
        yield f"{NAMESPACE}/insightsee"
    stopped.set()
    thread.join()


def test_the_mcp_server_asks_the_node(node_name):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    command, pipes = [PREFIX / "bin" / "insightsee", "mcp", "--node", node_name], ("stdin", "stdout", "stderr")
    with subprocess.Popen(command, **dict.fromkeys(pipes, subprocess.PIPE), text=True) as server:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method} | fields), file=server.stdin, flush=True)
            return "id" in fields and server.stdout.readline()

        if not send("initialize", id=0, params=hello):
            assert "needs the extra mcp" in server.stderr.read()
            pytest.skip("the extra mcp is not installed")
        send("notifications/initialized")
        ask = {"name": "ask", "arguments": {"question": "Is the door open?"}}
        replies = (json.loads(send("tools/call", id=number, params=ask)) for number in range(1, 10))
        assert any(reply["result"]["structuredContent"]["answer"] == "yes" for reply in replies)  # the node is starting


def test_the_live_page_gets_the_cameras_picture(node_name):
    command = [PREFIX / "bin" / "insightsee", "live", "--node", node_name, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as live:
        try:
            address, get = live.stdout.readline().strip(), build_opener(ProxyHandler({})).open
            assert b"page/main.js" in get(address).read()
            pictures, give_up = [], time.monotonic() + SECONDS
            while not pictures and time.monotonic() < give_up:
                with suppress(HTTPError):  # the node is starting
                    pictures = json.load(get(address.replace("/?", "/api/pictures?")))["pictures"]
            assert [picture["view"]["width"] for picture in pictures] == [64]
        finally:
            live.terminate()
