"""Uses every command and node once, with the real models, in the current folder. It fails if one of them does."""

import json
import os
import re
import subprocess
import urllib.request
from pathlib import Path

import rclpy

from insightsee_ros.cli.demo import sample_picture
from insightsee_ros.cli.main import main as commands
from insightsee_ros.msg import Decision
from insightsee_ros.nodes.common import loopback
from insightsee_ros.srv import Locate
from support.classifiers import QUESTION, bay_rows, write_labels
from support.clients import Live, planner
from support.cluster import ON_LOOPBACK, LocalCluster
from support.datasets import write_bag
from support.processes import INSIGHTSEE, insightsee, until
from support.ros import NodeProcess, Robot, image_message, result, use_small_segments

SETTINGS = {"model": "smolvlm-256m", "strategy": "direct", "embedded_threads": 1, "timeout": 600.0}
CONFIG, TAUGHT = ("--config", "robot.yaml"), ("--classifier", "bay.insightsee")
used = set()


def run(command, *arguments, env=None):
    done = insightsee(command, *arguments, env=env)
    assert done.returncode in (0, 1), done.stderr  # 1 is also an answer that is unsure, or a camera that is missing
    assert not re.search("Error|did not start", done.stdout + done.stderr), done.stdout + done.stderr
    used.add(command)


def use_the_commands():
    run("pull", *CONFIG)
    run("ask", sample_picture(), "What does the text on the cup say?", *CONFIG, "--strategy", "adaptive")
    run("locate", sample_picture(), "cup")
    run("demo", *CONFIG)
    run("doctor", *CONFIG, "--wait", "0.1")
    run("sample", write_bag(Path("bag")), "--topic", "/cam", "--every", "5", "--question", QUESTION, "--out", "sample")
    run("search", "cup", sample_picture())
    run("teach", write_labels(Path("bay.jsonl"), bay_rows()), "--out", "bay.insightsee")
    with LocalCluster(cpus=1) as cluster:
        other_days = write_labels(Path("test.jsonl"), bay_rows(60)[30:])
        run("eval", other_days, *TAUGHT, "--out", "run", "--ray", cluster.address, env=ON_LOOPBACK)
    run("report", "run")
    insightsee("calibrate", "run", "--out", "calibration.json")
    with subprocess.Popen([*INSIGHTSEE, "review", "sample", "--no-browser"], stdout=subprocess.PIPE, text=True) as page:
        try:
            address = next(found[0] for line in page.stdout if (found := re.search(r"http://\S+", line)))
            urllib.request.build_opener(urllib.request.HTTPCookieProcessor()).open(address).close()
        finally:
            page.terminate()
    assert used | {"calibrate", "review", "live", "mcp"} == set(commands.commands)


def use_the_nodes():
    rclpy.init(args=[])
    with Robot() as robot, NodeProcess.with_parameters(robot.namespace, **SETTINGS):
        locate = robot.node.create_client(Locate, "insightsee/locate")
        robot.connect()
        until(locate.service_is_ready)
        stop = robot.stream(image_message(bay_rows(1)[0]["pixels"]))
        assert result(locate.call_async(Locate.Request(targets=["box"]))).decision.status == Decision.STATUS_ANSWERED
        with planner(name := f"{robot.namespace}/insightsee") as client, Live(name) as page:
            assert not client.call("locate", targets=["box"]).is_error
            assert page.call("pictures")["pictures"]
        stop()
        paths = {
            "dataset": str(write_labels(Path("one.jsonl").resolve(), bay_rows(1))),
            "out": str(Path.cwd() / "node"),
        }
        with NodeProcess.with_parameters(robot.namespace, executable="evaluation_node", **paths) as evaluation:
            assert evaluation.process.wait(600) == 0, evaluation.log
    rclpy.shutdown()


if __name__ == "__main__":
    Path("robot.yaml").write_text(json.dumps({"/**": {"ros__parameters": SETTINGS}}))
    loopback.isolate()
    use_small_segments(Path.cwd())
    os.environ.pop("ORT_DISABLE_TELEMETRY")  # each program must switch the telemetry off by itself
    os.environ.pop("HF_HUB_DISABLE_TELEMETRY")
    use_the_commands()
    use_the_nodes()
