"""Request to Decision in the real node at 720p: one station against forty, each with two taught questions.

It also gives the nodes' memory, and the time of `direct`. The requests go to each node in turn.
"""

import argparse
import io
import json
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
import psutil
import rclpy
from common import report
from taught_speed import megabytes

from insightsee_ros import Settings
from insightsee_ros.answerers.taught.file import read_archive, to_bytes
from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.msg import Decision
from insightsee_ros.nodes.common import loopback
from support.classifiers import write_labels
from support.processes import insightsee
from support.ros import NodeProcess, Robot, image_message, use_small_segments
from support.stations import LAMP, clutter, pose, pump, saved, seen

QUESTIONS = {
    "lamp": {"question": "Which light is on?", "choices": ["red", "green"], "rois": [2 * number for number in LAMP]},
    "floor": {"question": "Is anything out of place?"},
}


def in_720p(pixels):
    return cv2.resize(pixels, (1280, 720))


def visit(number):
    """The frame, and the colour of its lamp."""
    rng, colour = np.random.default_rng(number), ("red", "green")[number % 2]
    matrix = pose(*rng.uniform(-20, 20, 2), roll=rng.uniform(-3, 3), zoom=rng.uniform(0.95, 1.05))
    return in_720p(seen(pump(colour), matrix, light=rng.uniform(0.8, 1.1), seed=number)), colour


def round_of(folder, count):
    questions = {}
    for index in range(count):
        station = saved(folder / f"{index}.png", in_720p(seen(clutter(index) if index else pump())))
        questions |= {
            f"{name}_{index}": own | {"station": station, "strategy": "taught"} for name, own in QUESTIONS.items()
        }
    return {"question_names": list(questions), "questions": questions}


def taught_at_the_first_station(folder, count):
    (config := folder / "teach.yaml").write_text(json.dumps(round_of(folder, 1)))
    visits, files = [visit(number) for number in range(count)], {}
    for name, flags in (("lamp", []), ("floor", ["--normal", "no"])):
        rows = [
            {"pixels": pixels, "question": f"{name}_0", "answer": "no" if flags else colour, "group": str(number % 5)}
            for number, (pixels, colour) in enumerate(visits)
        ]
        labels, out = write_labels(folder / f"{name}.jsonl", rows), folder / f"{name}.classifier"
        taught = insightsee("teach", labels, *flags, "--config", config, "--out", out)
        assert taught.returncode == 0, taught.stderr
        files[name] = read_archive(io.BytesIO(out.read_bytes()), out)
    return files


def config_for(folder, count, files):
    """Each station gets copies of the first one's files, which take the memory that its own would."""
    settings = round_of(folder, count)
    stations, taught = Stations(Settings(**settings)), folder / f"taught-{count}"
    taught.mkdir()
    for name in settings["question_names"]:
        description, arrays = files[name.partition("_")[0]]
        setup = description.setup.model_copy(update={"station": stations.of(name).digest})
        (taught / f"{name}.classifier").write_bytes(
            to_bytes(description.model_copy(update={"name": name, "setup": setup}), arrays)
        )
    return settings | {"classifiers": [str(taught)], "strategy": "taught"}


def started(stack, robot, file, parameters):
    file.write_text(json.dumps({"/**": {"ros__parameters": parameters}}))
    node = stack.enter_context(NodeProcess("-r", f"__ns:={robot.namespace}", "--params-file", str(file)))
    while "Ready" not in node.log:
        assert node.process.poll() is None and "[ERROR]" not in node.log, node.log  # noqa: PT018
        time.sleep(0.2)
    robot.connect()
    return robot, robot.publisher(), psutil.Process(node.process.pid)


def timed(robot, camera, question, number, outcomes):
    """Every request gets a frame that the node has not seen, so each includes one alignment."""
    image = image_message(visit(1000 + number)[0])
    image.header.stamp = robot.node.get_clock().now().to_msg()
    camera.publish(image)
    time.sleep(0.1)
    began, decision = time.monotonic(), robot.ask(question, not_before=image.header.stamp)
    assert decision.status in (Decision.STATUS_ANSWERED, Decision.STATUS_UNSURE), decision.message
    assert "not at the station" not in decision.message
    outcomes[decision.answer or "unsure"] += 1
    return time.monotonic() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stations", type=int, default=40)
    parser.add_argument("--visits", type=int, default=20, help="the number of taught pictures")
    parser.add_argument("--requests", type=int, default=8, help="for each question and node")
    parser.add_argument("--model", default="smolvlm-500m", help='that of direct; "" leaves direct out')
    flags = parser.parse_args()
    loopback.isolate()
    rclpy.init(args=[])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        files = taught_at_the_first_station(folder, flags.visits)
        configs = {f"{count} stations": config_for(folder, count, files) for count in (1, flags.stations)}
        if flags.model:
            configs["direct"] = {"model": flags.model, "strategy": "direct", "timeout": 600.0}
        robots = {name: stack.enter_context(Robot()) for name in configs}  # these publish, and need large segments
        use_small_segments(folder)
        nodes = {name: started(stack, robots[name], folder / f"{name}.yaml", own) for name, own in configs.items()}
        seconds, outcomes = defaultdict(list), defaultdict(Counter)
        for number in range(flags.requests + 1):
            for name, (robot, camera, _) in nodes.items():
                for index, question in enumerate(
                    ["Is the red light on?"] if name == "direct" else ["lamp_0", "floor_0"]
                ):
                    key = name, question
                    seconds[key].append(timed(robot, camera, question, 3 * number + index, outcomes[key]))
        medians = {key: statistics.median(own[1:]) for key, own in seconds.items()}  # the first request warms up
        direct = medians.get(("direct", "Is the red light on?"))
        for key, median in medians.items():
            share = f", {median / direct:.2f} of direct" if direct else ""
            report(", ".join(key), f"median {1000 * median:.0f} ms{share}, {dict(outcomes[key])}")
        report("Resident MB", {name: megabytes(process) for name, (_, _, process) in nodes.items()})
    rclpy.shutdown()


if __name__ == "__main__":
    main()
