"""The default limit for guesses in a running node."""

import json

from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter

from insightsee_ros.msg import Decision
from support.calibrations import said
from support.datasets import write_rows
from support.processes import until
from support.ros import NodeProcess, result


def test_a_parameter_and_a_papers_protocol_lift_the_limit(start, robot, server, tmp_path, cleanup):
    server.script = said("yes", 0.4)
    start(strategy="direct")
    flags = ["-r", f"__ns:={robot.namespace}", "-p", f"dataset:={write_rows(tmp_path, [{'answer': 'yes'}])}"]
    node = cleanup(NodeProcess(*flags, "-p", f"out:={tmp_path / 'run'}", executable="evaluation_node"))
    assert node.process.wait(120) == 0, node.log
    assert json.loads((tmp_path / "run" / "results.jsonl").read_text())["score"] == 1

    robot.stream()
    setter = robot.node.create_client(SetParameters, "insightsee/set_parameters")
    until(setter.service_is_ready)
    assert [extra.key for extra in robot.ask().extras] == ["guess_withheld"]
    for value, status in ((0.0, Decision.STATUS_ANSWERED), (-1.0, Decision.STATUS_UNSURE)):
        change = SetParameters.Request(parameters=[Parameter("min_confidence", value=value).to_parameter_msg()])
        assert result(setter.call_async(change)).results[0].successful
        assert robot.ask().status == status
