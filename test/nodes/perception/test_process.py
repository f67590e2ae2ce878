import re
import signal

import psutil
import pytest
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter

from insightsee_ros.msg import Decision
from insightsee_ros.settings.file import PRESETS
from support.lifecycle import transition
from support.processes import has_ended, insightsee, until
from support.ros import NodeProcess, launch_commands, result
from support.server import HANG


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_request_ends_the_request_and_the_node_cleanly(start, robot, server, ending):
    node = start()
    robot.stream()
    server.script = HANG
    call, goal = robot.call(), robot.send_goal().get_result_async()
    until(lambda: len(server.calls) == 2)
    node.process.send_signal(ending)
    node.process.send_signal(ending)
    assert node.process.wait(10) == 0
    assert result(call).decision.status == result(goal).result.decision.status == Decision.STATUS_INACTIVE
    assert "Traceback" not in node.log


@pytest.mark.downloads
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_embedded_server_ends_with_the_node(start, robot, ending):
    node = start(base_url="", model="smolvlm-256m", embedded_threads=1)
    robot.stream()
    until(lambda: "Ready" in node.log, 280)
    [child] = psutil.Process(node.process.pid).children()
    idle = child.cpu_times().user
    robot.call()
    until(lambda: child.cpu_times().user > idle + 0.2)
    node.process.send_signal(ending)
    node.process.wait(10)
    until(lambda: has_ended(child), 10)
    assert "Traceback" not in node.log


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", "max_rounds:=-1"], "max_rounds is -1, but must be a whole number from 0 to 10"),
        (["-p", "agents.decider.modle:=x"], "Did you mean agents.decider.model"),
        (["--params-file", "missing.yaml"], "missing.yaml"),
        (["--params-file", str(PRESETS / "gemini.yaml")], "GEMINI_API_KEY, which is not set"),
    ],
)
def test_a_bad_parameter_stops_the_start(ros, monkeypatch, arguments, cause):
    monkeypatch.delenv("GEMINI_API_KEY", raising=False)
    with NodeProcess(*arguments) as node:
        assert node.process.wait(60) == 2
        assert cause in node.log
        assert "Traceback" not in node.log


def test_safe_parameters_change_while_it_runs_and_the_rest_are_refused(start, robot, server):
    start(timeout=7.5)
    robot.stream()
    getter = robot.node.create_client(GetParameters, "insightsee/get_parameters")
    setter = robot.node.create_client(SetParameters, "insightsee/set_parameters")
    until(lambda: getter.service_is_ready() and setter.service_is_ready())

    def refusal(name, value):
        change = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        [outcome] = result(setter.call_async(change)).results
        assert outcome.successful != bool(outcome.reason)
        return outcome.reason

    assert [refusal(*change) for change in [("strategy", "vote"), ("timeout", 30), ("seed", 5)]] == [""] * 3
    assert "from 0 to 10" in refusal("max_rounds", 99)
    assert "Did you mean max_rounds" in refusal("max_round", 1)
    assert "read-only" in refusal("base_url", "http://localhost:1/v1")
    assert "Restart" in refusal("agents.decider.base_url", "http://localhost:1/v1")
    assert result(getter.call_async(GetParameters.Request(names=["max_rounds"]))).values[0].integer_value == 2
    assert robot.ask().strategy == "vote"
    assert all("seed" in call.body for call in server.calls)


@pytest.mark.downloads
def test_a_crashed_embedded_server_is_restarted_and_cleanup_frees_it(start, robot):
    node = start(base_url="", model="smolvlm-256m", embedded_threads=1)
    until(lambda: "Ready" in node.log, 280)
    [crashed] = psutil.Process(node.process.pid).children()
    crashed.kill()
    [restarted] = until(lambda: [child for child in psutil.Process(node.process.pid).children() if child != crashed])
    assert transition(robot, "deactivate")
    assert transition(robot, "cleanup")
    assert has_ended(restarted)


def test_the_launch_file_stands_for_a_working_command_line(robot, server, cleanup):
    given = {"image": "front/image_raw", "namespace": robot.namespace, "use_sim_time": "false"}
    arguments = launch_commands("insightsee", **given)["perception_node"]
    cleanup(NodeProcess(*arguments, "-p", f"base_url:={server.url}"))
    robot.connect()
    robot.stream(topic="front/image_raw")
    assert robot.ask().answer == "yes"


def test_the_demo_takes_a_users_picture_question_and_server(server, picture_file, tmp_path):
    server.script = "Reason: It is $(so).\nAnswer: red"
    asked = ["--image", picture_file, "--question", "Which colour is 'top left'?", "--set", "debate_tools=[]"]
    done = insightsee("demo", *asked, "--base-url", server.url, env={"HF_HOME": str(tmp_path / "hf")})
    assert done.returncode == 0, done.stderr
    speakers = re.findall(r"^\w+", done.stdout, re.MULTILINE)
    assert sorted(speakers[2:6]) == ["decider", "describer", "reasoner_a", "reasoner_b"]
    assert "answer      red" in done.stdout
    assert "Which colour is 'top left'?" in server.calls[0].text
    assert not (tmp_path / "hf").exists()


def test_a_parameter_file_for_another_node_name_is_not_passed_over(ros, tmp_path):
    (tmp_path / "robot.yaml").write_text("insightsee:\n  ros__parameters:\n    max_rounds: 1\n")
    with NodeProcess("-r", "__ns:=/robot1", "--params-file", tmp_path / "robot.yaml", "-p", "timeout:=0") as node:
        assert node.process.wait(60) == 2
        assert "another node's name than /robot1/insightsee" in node.log


@pytest.mark.parametrize("file", [("insightsee",), ("two_cameras", "examples"), ("nav2_lifecycle", "examples")])
def test_a_launch_file_does_not_undo_a_configs_sim_time(file):
    plain, simulated = (launch_commands(*file, use_sim_time=given)["perception_node"] for given in ("false", "true"))
    assert "use_sim_time" not in " ".join(plain)
    assert simulated == [*plain, "-p", "use_sim_time:=true"]
