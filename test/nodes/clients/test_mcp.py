"""`insightsee mcp` in front of the real node, with the SDK's own client."""

import asyncio
import base64
import json
import os
import signal
import subprocess

import pytest
from geometry_msgs.msg import PoseStamped

from insightsee_ros import Encoded, Status
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.msg import Decision
from support.classifiers import QUESTION, clear_bay, write_classifier
from support.clients import planner
from support.memory import place, red_share
from support.pictures import assert_quadrants
from support.processes import INSIGHTSEE, insightsee, until
from support.ros import image_message
from support.server import HANG, Http, by_speaker

DOOR = {"question_names": ["door"], "questions.door.question": "Is the door open?"}


def text_of(result):
    return result.content[0].text


def test_the_tools_explain_themselves_without_a_node(name):
    with planner(name) as client:
        tools, mistyped = client.tools(), client.call("recall", text="a ladder", minutes=5)
    assert mistyped.is_error
    assert "has no argument 'minutes'. Use text, since or max_results." in text_of(mistyped)
    assert list(tools) == ["list_questions", "ask", "locate", "wait_until", "recall"]
    assert tools["ask"].input_schema["required"] == ["question"]
    assert tools["wait_until"].input_schema["required"] == ["question", "until"]
    for tool in list(tools.values())[1:]:
        assert all(status.value in tool.description for status in Status if status is not Status.UNKNOWN)
        assert all(field["description"] for field in tool.input_schema["properties"].values())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_debate_comes_as_progress_and_then_as_a_decision(start, robot, server, name, mode):
    server.script = by_speaker(reasoner_a="It is ajar.\nAnswer: yes", reasoner_b="A gap.\nAnswer: yes", decider="yes")
    start(strategy="debate", debate_tools=[""])
    robot.stream()
    with planner(name, mode=mode) as client:
        result = client.call("ask", question="Is the door open?")
        decision = result.structured_content
        until(lambda: len(client.progress) == len(decision["turns"]))
    assert (result.is_error, decision["status"], decision["answer"]) == (False, "answered", "yes")
    assert text_of(result).startswith('The answer to "Is the door open?" is "yes", with confidence')
    assert [number for number, _ in client.progress] == [1, 2, 3, 4]
    assert "reasoner_a: It is ajar. Answer: yes" in dict(client.progress).values()
    assert [block.type for block in result.content] == ["text"]


def test_a_failure_is_an_error_and_a_doubt_is_not(start, robot, server, name):
    start(frame_wait=0.0, max_retries=0)
    with planner(name) as client:
        results = [client.call("ask", question="Is the door open?")]
        blind = client.call("wait_until", question="Is the door open?", until=True, max_duration=2)
        assert (blind.structured_content["status"], "was not" in text_of(blind)) == ("no_frame", False)
        robot.stream()
        until(lambda: robot.ask().answer)
        for server.script in ("cannot tell", Http(400), "B"):
            results.append(client.call("ask", question="Which is lit?", choices=["red", "green"]))
        results.append(client.call("ask", question="Is it open?\0 Or shut?"))
        results.append(client.call("ask", question="Is it open?", camera="wrist"))
    assert [(result.structured_content["status"], result.is_error) for result in results] == [
        ("no_frame", True),
        ("unsure", False),
        ("model_error", True),
        ("answered", False),
        ("bad_request", True),
        ("bad_request", True),
    ]
    assert [result.structured_content["answer"] for result in results] == ["", "", "", "green", "", ""]
    assert all('does not mean "no"' in text_of(result) for result in results[:3])


@pytest.mark.downloads
def test_the_questions_are_listed_and_a_paraphrase_is_pointed_out(start, robot, name, tmp_path):
    bay = {"questions.bay.question": QUESTION, "questions.bay.strategy": "taught"}
    lamp = {"questions.lamp.question": "Which light is on?", "questions.lamp.choices": ["red", "green"]}
    start(question_names=["bay", "lamp"], classifiers=[str(write_classifier(tmp_path / "bay.file"))], **bay, **lamp)
    robot.stream(image_message(clear_bay()))
    with planner(name) as client:
        listed = client.call("list_questions")
        by_name, in_words = (client.call("ask", question=text) for text in ("bay", "Is the loading bay free?"))
    assert json.loads(text_of(listed)) == listed.structured_content
    assert [
        tuple(own[key] for key in ("name", "question", "answers", "taught"))
        for own in listed.structured_content["questions"]
    ] == [
        ("bay", QUESTION, ["yes", "no"], True),
        ("lamp", "Which light is on?", ["red", "green"], False),
    ]
    assert [by_name.structured_content[key] for key in ("strategy", "probably_meant")] == ["taught", ""]
    assert [in_words.structured_content[key] for key in ("strategy", "probably_meant")] == ["direct", "bay"]
    assert "You probably meant the question bay" in text_of(in_words)
    assert "tested classifier" in text_of(in_words)
    assert {extra.key: extra.value for extra in robot.decisions[-1].extras} == {"probably_meant": "bay"}


def test_wait_until_ends_with_the_answer_or_says_what_it_last_saw(start, robot, server, name):
    server.script = "no"
    start(**DOOR)
    robot.stream(image := image_message(place(1)))
    until(lambda: robot.ask().answer)
    with planner(name) as client:
        late = client.call("wait_until", question="door", until="yes", max_duration=3)
        client.progress.clear()
        waiting = client.start("wait_until", question="door", until="yes", max_duration=600)
        until(lambda: client.progress)
        server.script, image.data = "yes", image_message(place(2)).data
        assert waiting.result(60).structured_content["answer"] == "yes"
        assert client.call("wait_until", question="door", until=" ").is_error
    assert (late.is_error, late.structured_content["status"], late.structured_content["answer"]) == (
        True,
        "timed_out",
        "",
    )
    assert 'The last look gave this: The answer to "Is the door open?" is "no"' in text_of(late)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("ask", {"question": "door"}),
        ("wait_until", {"question": "door", "until": "yes"}),
        ("locate", {"targets": ["mug"]}),
    ],
)
def test_canceling_a_call_stops_the_model(start, robot, server, name, tool, arguments):
    server.script = HANG
    start(**DOOR, model="qwen3-vl", detector="model", timeout=600.0)
    robot.stream()
    with planner(name) as client:
        call = client.start(tool, **arguments)
        until(lambda: server.calls)
        call.cancel()
        assert server.calls[0].hung_up.wait(30)
        assert until(lambda: robot.decisions)[0].status == Decision.STATUS_CANCELED
        assert not client.call("list_questions").is_error


def test_a_node_that_is_absent_or_restarts_is_an_error_and_then_works(start, robot, server, name):
    robot.stream()
    with planner(name) as client:
        listing, absent = client.start("list_questions"), client.call("ask", question="Is it open?")
        for result in (listing.result(60), absent):
            assert result.is_error
            assert f"The node {name} does not answer. Start it" in text_of(result)

        server.script, first = HANG, start(timeout=600.0)
        interrupted = client.start("ask", question="Is it open?")
        until(lambda: server.calls)
        first.process.kill()
        server.script = "yes"
        start()
        assert interrupted.result(60).is_error
        assert "stopped, restarted or went out of reach" in text_of(interrupted.result())
        assert until(lambda: client.call("ask", question="Is it open?").structured_content["answer"], 90) == "yes"


def test_a_wrong_name_is_answered_with_the_right_one(start, name):
    start()
    with planner("/elsewhere") as client:
        assert name in text_of(client.call("list_questions")).partition("set --node to one that is running")[2]
    refused = insightsee("mcp", "--node", "my robot")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "cannot be a node's name" in refused.stderr


@pytest.mark.parametrize("flags", [(), ("--share-pictures",)])
def test_things_are_located_and_recalled_with_pictures_only_on_request(
    start_with_networks, robot, name, tmp_path, flags
):
    start_with_networks(memory=str(tmp_path), pose_topic="pose")
    pose = PoseStamped()
    pose.header.frame_id, pose.pose.position.x = "map", 4.0
    pose.pose.orientation.z = pose.pose.orientation.w = 0.5**0.5
    robot.stream(pose, "pose")
    robot.stream(image_message(place(1, 40)))
    with planner(name, *flags) as client:
        located, nothing = (client.call("locate", targets=[target]) for target in ("block", "cat"))
        assert (nothing.is_error, text_of(nothing)) == (
            False,
            "Things found: 0. A thing can be missed, above all a small one.",
        )
        recalled = until(lambda: "yaw" in text_of(result := client.call("recall", text="block")) and result)
    assert located.structured_content["objects"][0]["roi"] == {
        "x_offset": 16,
        "y_offset": 12,
        "width": 48,
        "height": 36,
    }
    assert '"block" (score 0.60) in the box x 16, y 12, width 48, height 36' in text_of(located)
    assert 'x 4.00, y 0.00, z 0.00 m in the frame "map", with a yaw of 90 degrees' in text_of(recalled)
    assert "image" not in recalled.structured_content["sightings"][0]
    for result in (located, recalled):
        pictures = [as_frame(Encoded(base64.b64decode(block.data))) for block in result.content[1:]]
        assert [red_share(picture.pixels) > 0.05 for picture in pictures] == [True] * len(flags)


def test_a_shared_picture_is_the_one_that_was_judged(start, robot, server, name):
    start()
    robot.stream(image := image_message())

    def move_on(call):
        image.data = bytes(len(image.data))
        return "yes"

    server.script = move_on
    with planner(name, "--share-pictures") as client:
        [_, picture] = client.call("ask", question="Is it open?").content
    assert_quadrants(as_frame(Encoded(base64.b64decode(picture.data))).pixels)


def test_a_recall_can_be_canceled(start_with_networks, robot, name, tmp_path):
    _, detector = start_with_networks(memory=str(tmp_path), timeout=600.0)
    began = []
    detector.detect = lambda *arguments, **options: began.append(True) or asyncio.sleep(600)
    robot.stream(image_message(place(1, 40)))
    until(lambda: list(tmp_path.glob("*/*.jpg")))
    with planner(name) as client:
        call = client.start("recall", text="block")
        until(lambda: began)
        call.cancel()
        assert until(lambda: robot.decisions)[0].status == Decision.STATUS_CANCELED


@pytest.mark.parametrize("ending", ["end of input", signal.SIGTERM, signal.SIGHUP])
def test_only_the_protocol_is_printed_and_no_goal_outlives_the_server(start, robot, server, name, ending):
    server.script = HANG
    start(timeout=600.0)
    robot.stream()
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "ask", "arguments": {"question": "Ist die Tür offen?"}}},
    ]
    outdated = {"FASTRTPS_DEFAULT_PROFILES_FILE": os.environ["FASTDDS_DEFAULT_PROFILES_FILE"]}  # ROS warns of this name
    noisy = os.environ | outdated | {"RCUTILS_LOGGING_USE_STDOUT": "1", "RCUTILS_LOGGING_BUFFERED_STREAM": "0"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*INSIGHTSEE, "mcp", "--node", name], **pipes, env=noisy, text=True) as process:
        print(*(json.dumps({"jsonrpc": "2.0"} | own) for own in messages), sep="\n", file=process.stdin, flush=True)
        until(lambda: server.calls, 60)
        process.stdin.close() if isinstance(ending, str) else process.send_signal(ending)
        assert process.wait(30) == 0
        assert {json.loads(line)["jsonrpc"] for line in process.stdout} == {"2.0"}
        assert "FASTRTPS_DEFAULT_PROFILES_FILE" in process.stderr.read()
    assert server.calls[0].hung_up.wait(30)
