import pytest

from insightsee_ros.msg import Decision
from support.lifecycle import transition
from support.processes import until
from support.ros import result
from support.server import HANG


def test_without_autostart_it_says_inactive_until_it_is_managed_up(start, robot, server):
    node = start(autostart=False)
    robot.stream()
    until(lambda: robot.ask(request_id="early") and robot.decisions)  # the node may find the listener after the client
    for _ in range(2):
        for step in ("configure", "activate"):
            decision = robot.ask()
            assert decision.status == Decision.STATUS_INACTIVE
            assert f"ros2 lifecycle set {robot.namespace}/insightsee {step}" in decision.message
            assert transition(robot, step)
        assert robot.ask().answer == "yes"
        assert transition(robot, "deactivate")
        assert transition(robot, "cleanup")
    assert transition(robot, "unconfigured_shutdown")
    assert result(robot.send_goal().get_result_async()).result.decision.status == Decision.STATUS_INACTIVE
    until(lambda: sum(decision.request_id != "early" for decision in robot.decisions) == 7)
    assert (len(server.calls), "Traceback" in node.log) == (2, False)


def test_a_wrong_transition_fails_alone_and_deactivating_ends_open_requests(start, robot, server):
    start()
    robot.stream()
    assert not transition(robot, "configure")
    server.script = HANG
    call, goal = robot.call(), robot.send_goal().get_result_async()
    until(lambda: len(server.calls) == 2)
    assert transition(robot, "deactivate")
    assert result(call).decision.status == result(goal).result.decision.status == Decision.STATUS_INACTIVE
    assert all(call.hung_up.wait(10) for call in server.calls)
    server.script = "no"
    assert transition(robot, "activate")
    assert robot.ask().answer == "no"


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"api_key_env": "NO_SUCH_KEY"}, "NO_SUCH_KEY"),
        ({"camera_names": ["a"], "cameras.a.topic": "/a b"}, "not a valid topic name"),
    ],
)
def test_settings_that_cannot_be_used_fail_the_configuring(start, robot, parameters, cause):
    node = start(autostart=False, **parameters)
    assert not transition(robot, "configure")
    assert cause in node.log
    assert robot.ask().status == Decision.STATUS_INACTIVE
