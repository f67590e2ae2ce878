"""What `insightsee live` costs the node, with no page open and with one: python benchmarks/live_cost.py.

Two nodes get the same 720p frames at 30 Hz, and only one has the page. Their CPU time is taken over the same seconds.
"""

import time
from contextlib import ExitStack

import psutil
import rclpy
from common import photograph, report
from playwright.sync_api import expect
from sensor_msgs.msg import Image

from insightsee_ros.nodes.common import loopback
from support.clients import Live
from support.processes import until
from support.review import ReviewPage, chromium
from support.ros import NodeProcess, Robot, image_message
from support.server import ScriptedServer

SECONDS = 20


def compare(title, nodes):
    processes = [psutil.Process(node.process.pid) for node in nodes]
    before = [sum(process.cpu_times()[:2]) for process in processes]
    time.sleep(SECONDS)
    bare, ours = ((sum(own.cpu_times()[:2]) - early) / SECONDS for own, early in zip(processes, before, strict=True))
    report(f"The node's CPU {title} / without live", f"{ours / bare:.2f} ({ours:.1%} and {bare:.1%} of a core)")


def main():
    loopback.isolate()
    rclpy.init()
    with ExitStack() as stack:
        server, robot = stack.enter_context(ScriptedServer()), stack.enter_context(Robot())
        settings = {"base_url": server.url, "strategy": "direct", "max_frame_age": 3600.0}
        namespaces = [f"{robot.namespace}/{name}" for name in ("bare", "shown")]
        nodes = [stack.enter_context(NodeProcess.with_parameters(own, **settings)) for own in namespaces]
        until(lambda: all("Ready" in node.log for node in nodes), 120)
        image = image_message(photograph("coffee.png", (1280, 720)))
        cameras = [robot.publisher(Image, f"{namespace}/image") for namespace in namespaces]
        robot.node.create_timer(1 / 30, lambda: [camera.publish(image) for camera in cameras])
        live = stack.enter_context(Live(f"{namespaces[1]}/insightsee"))
        until(lambda: live.call("pictures")["pictures"])
        compare("with no page open", nodes)
        page = ReviewPage(stack.enter_context(chromium()), live.address)
        expect(page.tab.locator("#freshness")).to_have_text("live")
        compare("with a page open", nodes)
    rclpy.shutdown()


if __name__ == "__main__":
    main()
