import subprocess
import sys

import pytest
import yaml
from lifecycle_msgs.msg import State, Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile

from insightsee_ros.msg import Decision
from support.pictures import assert_quadrants
from support.processes import ROOT, until
from support.ros import NodeProcess, launch_commands, result
from support.server import Http

EXAMPLES = ROOT / "examples"
REFUSED = Http(401, "no")


def run(program, robot, *arguments):
    command = [sys.executable, EXAMPLES / program, *arguments, "--ros-args", "-r", f"__ns:={robot.namespace}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout.strip(), done.stderr


def test_the_programs_print_an_answer_or_say_why_there_is_none(start, robot, server):
    start()
    robot.stream()
    server.script = "B"
    assert run("client.py", robot, "Which door is open?", "left", "right")[:2] == (0, "right")
    server.script = "yes"
    assert run("behaviour_tree.py", robot)[:2] == (0, "Drive through")
    server.script = REFUSED
    code, printed, complaint = run("client.py", robot, "Is the door open?")
    assert (code, printed) == (1, "")
    assert "answered 401" in complaint


def test_a_picture_file_stands_in_for_a_camera(start, robot, server, picture_file):
    start(frame_wait=60.0, timeout=90.0)
    assert run("camera.py", robot, "missing.jpg")[0] == 1
    command = [sys.executable, EXAMPLES / "camera.py", picture_file, "--ros-args", "-r", f"__ns:={robot.namespace}"]
    with subprocess.Popen(command) as camera:
        try:
            assert robot.ask().answer == "yes"
        finally:
            camera.terminate()
    assert_quadrants(server.calls[0].pixels)


@pytest.mark.parametrize("file", [("insightsee",), ("two_cameras", "examples"), ("nav2_lifecycle", "examples")])
def test_by_default_a_launch_file_takes_the_cameras_of_its_own_namespace(file):
    rules = [word.partition(":=") for word in launch_commands(*file, namespace="/robot1")["perception_node"]]
    topics = [topic for name, _, topic in rules if name.endswith("image")]
    assert {topic.startswith("/") for topic in topics} == {False}


def test_the_launch_file_with_two_cameras_and_a_watch(robot, server, cleanup):
    given = {"front": "mast/image_raw", "wrist": "arm/image_raw", "namespace": robot.namespace}
    arguments = launch_commands("two_cameras", "examples", **given)["perception_node"]
    cleanup(NodeProcess(*arguments, "-p", f"base_url:={server.url}"))
    robot.stream(topic=given["front"])
    robot.stream(topic=given["wrist"])
    standing, latched = [], QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    robot.node.create_subscription(Decision, "insightsee/watches/door", standing.append, latched)
    robot.connect()
    door = until(lambda: next((decision for decision in standing if decision.answer), None))
    assert (door.answer, [view.camera for view in door.views]) == ("yes", ["front"])
    both = robot.ask("Is the gripper above the bin?", cameras=["front", "wrist"], strategy="direct")
    assert (both.answer, [view.camera for view in both.views]) == ("yes", ["front", "wrist"])


def test_the_node_follows_the_transitions_of_nav2s_manager(robot, server, cleanup):
    commands = launch_commands("nav2_lifecycle", "examples", image="front/image_raw", namespace=robot.namespace)
    manager = dict(rule.split(":=") for rule in commands["lifecycle_manager"] if ":=" in rule)
    assert (manager["bond_timeout"], manager["autostart"]) == ("0.0", "true")  # Nav2 refuses the integer 0
    [name] = yaml.safe_load(manager["node_names"])
    cleanup(NodeProcess(*commands["perception_node"], "-p", f"base_url:={server.url}"))
    change = robot.node.create_client(ChangeState, f"{manager['__ns']}/{name}/change_state")
    state = robot.node.create_client(GetState, f"{manager['__ns']}/{name}/get_state")
    robot.stream(topic="front/image_raw")
    robot.connect()
    until(lambda: change.service_is_ready() and state.service_is_ready())
    for transition, reached, status in [
        (Transition.TRANSITION_CONFIGURE, State.PRIMARY_STATE_INACTIVE, Decision.STATUS_INACTIVE),
        (Transition.TRANSITION_ACTIVATE, State.PRIMARY_STATE_ACTIVE, Decision.STATUS_ANSWERED),
        (Transition.TRANSITION_DEACTIVATE, State.PRIMARY_STATE_INACTIVE, Decision.STATUS_INACTIVE),
        (Transition.TRANSITION_CLEANUP, State.PRIMARY_STATE_UNCONFIGURED, Decision.STATUS_INACTIVE),
        (Transition.TRANSITION_UNCONFIGURED_SHUTDOWN, State.PRIMARY_STATE_FINALIZED, Decision.STATUS_INACTIVE),
    ]:
        assert result(change.call_async(ChangeState.Request(transition=Transition(id=transition)))).success
        assert result(state.call_async(GetState.Request())).current_state.id == reached
        assert robot.ask(strategy="direct").status == status


def test_the_own_strategy_runs_in_the_node_and_no_message_names_another(start, robot, server, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(EXAMPLES), prepend=":")
    start(strategy="unanimous:unanimous")
    robot.stream()
    decision = robot.ask()
    assert (decision.answer, decision.strategy, len(decision.turns)) == ("yes", "unanimous:unanimous", 3)
    assert robot.ask(strategy="asyncio:sleep").status == Decision.STATUS_BAD_REQUEST

    client = robot.node.create_client(SetParameters, "insightsee/set_parameters")
    assert client.wait_for_service(30)
    change = Parameter("strategy", value="asyncio:sleep").to_parameter_msg()
    [outcome] = result(client.call_async(SetParameters.Request(parameters=[change]))).results
    assert (outcome.successful, "did not name at the start" in outcome.reason) == (False, True)
