"""The real node in a process of its own, and a robot that talks to it over DDS."""

import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import uuid
import xml.etree.ElementTree as ET
from pathlib import Path

import rclpy
from rclpy.action import ActionClient
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from insightsee_ros.action import Deliberate, Watch
from insightsee_ros.msg import AskOptions, DebateTurn, Decision
from insightsee_ros.srv import Ask
from support.pictures import quadrants
from support.processes import ROOT, until


def launch_commands(name, folder="launch", /, **given):
    """The ROS arguments that a launch file gives each executable. `ros2 launch` itself is in no registry."""
    launch = ET.parse(ROOT / folder / f"{name}.launch.xml").getroot()
    values = {argument.get("name"): argument.get("default") for argument in launch.iter("arg")}
    assert given.keys() <= values.keys()
    values |= {argument: str(value) for argument, value in given.items()}

    def resolved(text):
        text = re.sub(r"\$\(var (\w+)\)", lambda match: values[match[1]], text)
        text = text.replace("$(dirname)", str(ROOT / folder))
        return text.replace("$(find-pkg-share insightsee_ros)", f"{sys.prefix}/share/insightsee_ros")

    commands = {}
    for node in launch.iter("node"):
        if resolved(node.get("if", "true")) != "true" or resolved(node.get("unless", "false")) != "false":
            continue
        arguments = ["-r", f"__node:={node.get('name')}", *map(resolved, node.get("ros_args", "").split(maxsplit=1))]
        if node.get("namespace"):
            arguments += ["-r", f"__ns:={resolved(node.get('namespace'))}"]
        for remap in node.iter("remap"):
            arguments += ["-r", f"{remap.get('from')}:={resolved(remap.get('to'))}"]
        for parameter in node.iter("param"):
            value = resolved(parameter.get("value"))
            arguments += ["-p", f"{parameter.get('name')}:={json.dumps(value) if parameter.get('type') else value}"]
        commands[node.get("exec")] = arguments
    return commands


def use_small_segments(folder):
    """Only a publisher of large frames needs the profile's 64 MB, which a process keeps resident."""
    profile = Path(os.environ["FASTDDS_DEFAULT_PROFILES_FILE"]).read_text()
    (folder / "profile.xml").write_text(re.sub(r"(?<=<segment_size>)\d+", "524288", profile))
    os.environ["FASTDDS_DEFAULT_PROFILES_FILE"] = str(folder / "profile.xml")


def image_message(pixels=None, encoding="rgb8"):
    pixels = quadrants() if pixels is None else pixels
    image = Image(height=pixels.shape[0], width=pixels.shape[1], encoding=encoding, step=pixels[0].nbytes)
    image.data.frombytes(pixels.tobytes())
    image.header.frame_id = "camera"
    return image


def result(future):
    done = threading.Event()
    future.add_done_callback(lambda _: done.set())
    assert future.done() or done.wait(120), "no reply"
    return future.result()


class NodeProcess:
    def __init__(self, *ros_arguments, executable="perception_node"):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115 - closed by __exit__
        command = [Path(sys.prefix, "lib", "insightsee_ros", executable), "--ros-args", *ros_arguments]
        self.process = subprocess.Popen(command, stdout=self._log, stderr=subprocess.STDOUT)

    @classmethod
    def with_parameters(cls, namespace, *, executable="perception_node", **parameters):
        flags = [part for name, value in parameters.items() for part in ("-p", f"{name}:={json.dumps(value)}")]
        return cls("-r", f"__ns:={namespace}", *flags, executable=executable)

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.terminate()
        self.process.wait(10)
        self._log.close()


class Robot:
    """A peer in a namespace of its own, spinning on a thread of its own."""

    def __init__(self, namespace=""):
        self.namespace = namespace or f"/test_{uuid.uuid4().hex[:8]}"
        self.node = node = rclpy.create_node("robot", namespace=self.namespace)
        self.decisions, self.turns = [], []
        self._listeners = [
            node.create_subscription(Decision, "insightsee/decisions", self.decisions.append, 100),
            node.create_subscription(DebateTurn, "insightsee/debate", self.turns.append, 100),
        ]
        self.service = node.create_client(Ask, "insightsee/ask", qos_profile=QoSProfile(depth=1000))
        self.action = ActionClient(node, Deliberate, "insightsee/deliberate")
        self.watch = ActionClient(node, Watch, "insightsee/watch")  # rclpy cannot add one safely while it spins
        self._executor, self._spinning = SingleThreadedExecutor(), True
        self._executor.add_node(node)
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._spinning = False
        self._executor.wake()
        self._thread.join()
        self.action.destroy()
        self.watch.destroy()
        self.node.destroy_node()

    def _spin(self):
        while self._spinning:
            self._executor.spin_once(timeout_sec=0.1)

    def connect(self):
        until(lambda: self.service.service_is_ready() and self.action.server_is_ready())
        until(lambda: all(listener.get_publisher_count() for listener in self._listeners))

    def publisher(self, kind=Image, topic="image", *, reliable=True):
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        return self.node.create_publisher(kind, topic, QoSProfile(depth=1, reliability=policy))

    def stream(self, message=None, topic="image", *, reliable=True, stamp=True):
        """Publishes at 20 Hz, until the function that it returns is called."""
        message = message or image_message()
        publisher, running = self.publisher(type(message), topic, reliable=reliable), [True]

        def publish():
            if not running:
                timer.cancel()
                self.node.destroy_publisher(publisher)
                return
            if stamp:
                message.header.stamp = self.node.get_clock().now().to_msg()
            publisher.publish(message)

        timer = self.node.create_timer(0.05, publish)
        return running.clear

    def call(self, question="Is the door open?", choices=(), **options):
        request = Ask.Request(question=question, choices=list(choices), options=AskOptions(**options))
        return self.service.call_async(request)

    def ask(self, *arguments, **options):
        return result(self.call(*arguments, **options)).decision

    def send_goal(self, question="Is the door open?", on_feedback=None, **options):
        goal = Deliberate.Goal(question=question, options=AskOptions(**options))
        return result(self.action.send_goal_async(goal, on_feedback))
