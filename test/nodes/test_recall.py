"""The memory in the node, over DDS. The node runs in this process, so that its networks can be scripted."""

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.qos import DurabilityPolicy, QoSProfile

from insightsee_ros import Encoded, Settings
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.msg import Decision
from insightsee_ros.nodes.common.pose import check_pose
from insightsee_ros.srv import Recall
from support.clients import node_in_this_process
from support.lifecycle import transition
from support.memory import place, red_share, script_networks
from support.processes import until
from support.ros import image_message, result


@pytest.fixture
def start_node(robot, server, monkeypatch, cleanup, tmp_path):
    def start(**own):
        script_networks(monkeypatch)
        values = {"base_url": server.url, "strategy": "direct", "memory": str(tmp_path), "max_frame_age": 20.0} | own
        cleanup(node_in_this_process(robot.namespace, **values))
        client = robot.node.create_client(Recall, "insightsee/recall")
        until(client.service_is_ready)
        return lambda text="block", **fields: result(client.call_async(Recall.Request(text=text, **fields)))

    return start


def pose_message(kind):
    message = kind()
    message.header.frame_id = "map"
    pose = getattr(message.pose, "pose", message.pose)
    pose.position.x, pose.orientation.z, pose.orientation.w = 4.0, 0.6, 0.8
    return message


def with_a_pose(recall):
    return until(lambda: next((sighting for sighting in recall().sightings if sighting.has_pose), None))


@pytest.mark.parametrize(("kind", "reliable"), [(PoseStamped, True), (Odometry, False)])
def test_a_sighting_has_its_picture_and_the_robots_pose(robot, start_node, kind, reliable):
    recall = start_node(pose_topic="pose")
    robot.stream(image_message(place(1, 40)))
    robot.stream(pose_message(kind), "pose", reliable=reliable, stamp=reliable)
    sighting = with_a_pose(recall)
    pose, times = sighting.pose.pose, {extra.key: float(extra.value) for extra in sighting.extras}
    assert (sighting.pose.header.frame_id, pose.position.x, pose.orientation.z) == ("map", 4, 0.6)
    assert (sighting.camera, sighting.header.frame_id) == ("default", "camera")
    assert sighting.header.stamp.sec <= times["first_seen"] <= times["last_seen"]
    assert red_share(as_frame(Encoded(bytes(sighting.image.data))).pixels) > 0.05


def test_a_latched_pose_holds_while_the_robot_stands_still(robot, start_node):
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    message = pose_message(PoseWithCovarianceStamped)
    message.header.stamp.sec = 1000
    robot.node.create_publisher(PoseWithCovarianceStamped, "amcl_pose", latched).publish(message)
    robot.stream(image_message(place(1, 40)))
    assert with_a_pose(start_node(pose_topic="amcl_pose")).pose.header.stamp.sec == 1000


def test_an_inactive_node_keeps_nothing_and_its_pause_is_a_gap(robot, start_node, tmp_path):
    recall, reports = start_node(pose_topic="nowhere"), []
    robot.node.create_subscription(DiagnosticArray, "/diagnostics", lambda array: reports.extend(array.status), 10)
    robot.stream(image_message(place(1)))
    until(lambda: list(tmp_path.glob("*/*.jpg")))  # it looks by itself
    assert (recall().decision.answer, recall().sightings) == ("0", [])
    until(lambda: any("memory" in report.name and "nowhere has no publisher" in report.message for report in reports))

    assert transition(robot, "deactivate")
    assert recall().decision.status == Decision.STATUS_INACTIVE
    assert transition(robot, "activate")
    decision = until(lambda: (own := recall().decision).status == Decision.STATUS_UNSURE and own)
    assert "does not cover" in decision.message


def test_without_a_memory_both_services_say_what_to_do(robot, start_node):
    recall = start_node(memory="")
    assert "Set memory" in recall().decision.message
    decision = robot.ask("When did you last see the ladder?")
    assert (decision.status, "~/recall" in decision.message) == (Decision.STATUS_BAD_REQUEST, True)


def test_the_doctor_checks_the_pose_topic(robot):
    robot.publisher(Odometry, "odom"), robot.publisher(topic="image")

    def finding(topic):
        return next(check_pose(robot.node, Settings(memory="folder", pose_topic=topic)))

    assert [finding(topic).grade for topic in ("odom", "image", "no name")] == ["ok", "warning", "failed"]
    assert "has the type sensor_msgs/msg/Image" in finding("image").message
