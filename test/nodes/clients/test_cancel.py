"""`~/cancel`, with which a client ends a request that ROS itself cannot cancel."""

from action_msgs.msg import GoalStatus

from insightsee_ros.msg import Decision
from insightsee_ros.srv import Cancel
from support.processes import until
from support.ros import result
from support.server import HANG


def test_it_ends_calls_and_goals_even_if_it_overtakes_them(start, robot, server):
    server.script, client = HANG, robot.node.create_client(Cancel, "insightsee/cancel")
    start(timeout=600.0)
    robot.stream()
    until(client.service_is_ready)

    def cancel(request_id):
        return result(client.call_async(Cancel.Request(request_id=request_id))).found

    unnamed, call, goal = robot.call(), robot.call(request_id="one"), robot.send_goal(request_id="one")
    until(lambda: len(server.calls) == 3)
    assert (cancel(""), cancel("one")) == (False, True)
    ended = result(goal.get_result_async())
    assert (ended.status, ended.result.decision.status) == (GoalStatus.STATUS_ABORTED, Decision.STATUS_CANCELED)
    assert result(call).decision.status == Decision.STATUS_CANCELED

    assert not cancel("late")
    assert robot.ask(request_id="late").status == Decision.STATUS_CANCELED
    assert not unnamed.done()
