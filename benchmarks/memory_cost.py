"""What the memory costs the node: idle CPU with a still camera, and the time of questions with a moving one.

python benchmarks/memory_cost.py still|moving. Two nodes run side by side, and only one has a memory. For `moving`,
they take turns, and the camera of the node that is not being asked is silent.
"""

import argparse
import itertools
import statistics
import tempfile
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import cv2
import numpy as np
import psutil
import rclpy
from common import photograph, report
from sensor_msgs.msg import CompressedImage

from insightsee_ros.memory.source import MemoryFolder
from insightsee_ros.nodes.common import loopback
from support.memory import with_noise
from support.processes import until
from support.ros import NodeProcess, Robot, image_message


def messages(flags):
    """Noisy frames of one view or, for a moving camera, of a pan to and fro."""
    width, height = map(int, flags.size.split("x"))
    scene = photograph("coffee.png", (2 * width, height))
    for number in range(97 if flags.mode == "moving" else 23):
        left = abs(number - 48) * width // 48 if flags.mode == "moving" else 0
        pixels = with_noise(scene[:, left : left + width], number)
        if flags.transport == "raw":
            yield image_message(np.ascontiguousarray(pixels))
        else:
            yield CompressedImage(
                format="jpeg", data=cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
            )


def publish(frames, rate, publishers, clock, stopped):
    for message in itertools.cycle(frames):
        if stopped.wait(-time.monotonic() % (1 / rate)):
            return
        message.header.stamp = clock.now().to_msg()
        for publisher in list(publishers):
            publisher.publish(message)


def still(nodes, memory, seconds):
    until(lambda: memory.ranking.rank(None), 600)
    until(lambda: not memory.count_without_vector(), 600)
    time.sleep(3)
    processes = [psutil.Process(node.process.pid) for node in nodes]
    before = [sum(process.cpu_times()[:2]) for process in processes]
    time.sleep(seconds)
    without, ours = ((sum(own.cpu_times()[:2]) - early) / seconds for own, early in zip(processes, before, strict=True))
    report("Idle CPU with a memory / without", f"{ours / without:.2f} ({ours:.1%} and {without:.1%} of a core)")
    report("Frames kept, with the first", len(list(memory.pictures.iterdir())))


def moving(robots, cameras, publishers, memory, rounds):
    times = [[], []]
    for _, (robot, camera, own) in itertools.product(range(rounds + 1), zip(robots, cameras, times, strict=True)):
        publishers[:] = []
        until(lambda: not memory.count_without_vector(), 600)
        publishers[:] = [camera]
        time.sleep(2)
        began = time.perf_counter()
        assert (decision := robot.ask("Is there a cup?")).best_guess, decision.message
        own.append(time.perf_counter() - began)
    without, ours = (statistics.median(own[1:]) for own in times)
    report("A question with a memory / without", f"{ours / without:.2f} ({ours:.2f} s and {without:.2f} s)")
    report("Frames kept", len(list(memory.pictures.iterdir())))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["still", "moving"])
    parser.add_argument("--size", default="640x480")
    parser.add_argument("--rate", type=float, default=30)
    parser.add_argument("--transport", choices=["raw", "compressed"], default="raw")
    parser.add_argument("--seconds", type=float, default=70)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--base-url", default="", help="For `moving`: a server in place of the embedded model.")
    flags = parser.parse_args()
    loopback.isolate()
    rclpy.init()
    with ExitStack() as stack:
        memory = MemoryFolder(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        settings = {"transport": flags.transport, "timeout": 600.0}
        if flags.mode == "still":  # no language model is loaded
            settings |= {"detector": "owlvit-base"}
        else:
            settings |= {"strategy": "direct", "model": "smolvlm-500m", "base_url": flags.base_url}
        robots, frames = [stack.enter_context(Robot()) for _ in range(2)], list(messages(flags))
        nodes = [
            stack.enter_context(NodeProcess.with_parameters(robot.namespace, **settings, memory=folder))
            for robot, folder in zip(robots, ("", str(memory.path)), strict=True)
        ]
        until(lambda: all("Ready" in node.log for node in nodes), 600)
        topic = "image" if flags.transport == "raw" else "image/compressed"
        cameras, stopped = [robot.publisher(type(frames[0]), topic) for robot in robots], threading.Event()
        arguments = frames, flags.rate, (publishers := list(cameras)), robots[0].node.get_clock(), stopped
        (thread := threading.Thread(target=publish, args=arguments)).start()
        stack.callback(thread.join)
        stack.callback(stopped.set)
        if flags.mode == "still":
            still(nodes, memory, flags.seconds)
        else:
            moving(robots, cameras, publishers, memory, flags.rounds)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
