"""What `ros2 lifecycle set` does."""

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState

from support.processes import until
from support.ros import result


def transition(robot, name):
    """Whether it succeeded. By id, as lifecycle managers ask."""
    client = robot.node.create_client(ChangeState, "insightsee/change_state")
    until(client.service_is_ready)
    asked = Transition(id=getattr(Transition, f"TRANSITION_{name.upper()}"))
    return result(client.call_async(ChangeState.Request(transition=asked))).success
