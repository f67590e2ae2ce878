import sys

import pytest
import rclpy

from insightsee_ros import SettingsError
from insightsee_ros.nodes.common.parameters import read_settings
from support.processes import until
from support.ros import NodeProcess


@pytest.fixture
def read(ros, tmp_path, monkeypatch, request):
    def run(text, *flags):
        (tmp_path / "c.yaml").write_text(text)
        arguments = ["--ros-args", "--params-file", str(tmp_path / "c.yaml"), *flags]
        monkeypatch.setattr(sys, "argv", ["node", *arguments])
        node = rclpy.create_node("rear", cli_args=arguments, allow_undeclared_parameters=True)
        request.addfinalizer(node.destroy_node)
        return read_settings(node), node

    return run


@pytest.mark.parametrize("text", ["010", "08", "1.10", "1:30", "2026-01-02", "0x1F", "-0", "1e3", "NaN", "-.inf", "N"])
def test_the_node_takes_a_text_as_it_was_typed(read, text):
    blocks = f"rear:\n  ros__parameters:\n    model: {text}\nfront:\n  ros__parameters:\n    model: 77\n"
    settings, node = read(blocks, "-p", f"records:={text}")
    assert (settings.model, settings.records, node.get_parameter("model").value) == (text, text, text)


@pytest.mark.parametrize("empty", ["[]", '[""]'])
def test_an_empty_list_is_taken_from_a_file_and_from_a_flag(read, empty):
    settings, node = read(f"/**:\n  ros__parameters:\n    debate_tools: {empty}\n", "-p", f"adaptive_steps:={empty}")
    assert (settings.debate_tools, settings.adaptive_steps, node.get_parameter("debate_tools").value) == ((), (), [""])


def test_a_flag_still_overrides_the_file(read):
    assert read("/**:\n  ros__parameters:\n    model: 010\n", "-p", "model:=007")[0].model == "007"


def test_two_spellings_of_one_number_are_refused(read):
    with pytest.raises(SettingsError, match=r"model .* Quote it"):
        read("/**:\n  ros__parameters:\n    model: 010\n", "-p", "model:=8")


NAMED = "/**:\n  ros__parameters:\n    question_names: [q]\n"


def test_a_question_that_is_cut_in_the_file_is_refused(read):
    with pytest.raises(SettingsError, match=r"c\.yaml, line 4: questions\.q\.question ends at the #"):
        read(f"{NAMED}    questions.q.question: Is door #2 open?\n")


@pytest.mark.parametrize("text", ["Is door #2 open?", "Is it open?  # 2 is meant"])
def test_a_question_that_is_cut_on_the_command_line_is_refused_and_the_cure_works(read, text):
    with pytest.raises(SettingsError, match=r"command line: .* -p 'questions.q.question:="):
        read(NAMED, "-p", f"questions.q.question:={text}")
    assert read(NAMED, "-p", f'questions.q.question:="{text}"')[0].questions["q"].question == text


def test_a_watch_asks_with_its_typed_choices_and_its_quoted_question(robot, server, tmp_path, cleanup):
    (file := tmp_path / "c.yaml").write_text(
        f"/**:\n  ros__parameters:\n    base_url: {server.url}\n    strategy: direct\n    watch_names: [w]\n"
        "    watches.w:\n      question: 'Which bin is at door #2?'\n      choices: [010, 020]  # the bins\n"
    )
    cleanup(NodeProcess("-r", f"__ns:={robot.namespace}", "--params-file", file))
    robot.stream()
    until(lambda: server.calls)
    assert "010" in server.calls[0].text
    assert "door #2?" in server.calls[0].text
