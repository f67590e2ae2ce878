import json
import signal
import subprocess

import pytest

from support.processes import INSIGHTSEE, insightsee, until
from support.server import HANG, Http, by_speaker


@pytest.fixture
def run(server, picture_file):
    def ask(*flags, question="Is the door open?", image=picture_file, **options):
        return insightsee("ask", image, question, "--base-url", server.url, *flags, **options)

    return ask


def test_the_debate_and_the_answer_are_shown_as_plain_text(run, server):
    said = "Reason: See [bold]this[/oops] :smile:\nAnswer: B"
    server.script = by_speaker(reasoner_a=said, reasoner_b=said, decider=said)
    done = run("--choice", "open", "--choice", "shut")
    assert done.returncode == 0
    assert all(words in done.stdout for words in ("describer", "reasoner_b", "See [bold]this[/oops] :smile:"))
    assert "answer      shut" in done.stdout


def test_json_is_all_that_goes_to_standard_output(run):
    done = run("--json", "--strategy", "vote", "--set", "votes=5")
    decision = json.loads(done.stdout)
    assert (decision["answer"], decision["usage"]["calls"]) == ("yes", 5)
    assert "reasoner_a" in done.stderr


@pytest.mark.parametrize(
    ("script", "flags", "options", "code", "cause"),
    [
        ("no", ["--expect", "yes"], {}, 1, "'yes' was expected"),
        (Http(401), [], {}, 1, "401"),
        (HANG, ["--timeout", "0.5"], {}, 1, "within 0.5 s"),
        ("yes", [], {"question": " "}, 2, "empty"),
        ("yes", [], {"image": "missing.jpg"}, 2, "missing.jpg"),
        ("yes", ["--set", "max_rounds=99"], {}, 2, "from 0 to 10"),
        ("yes", ["--set", "max_rounds"], {}, 2, "KEY=VALUE"),
    ],
)
def test_exit_codes(run, server, script, flags, options, code, cause):
    server.script = script
    done = run(*flags, **options)
    assert done.returncode == code
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_a_presets_key_is_not_sent_to_another_base_url(run, server):
    assert run("--config", "openai", env={"OPENAI_API_KEY": "secret"}).returncode == 0
    assert "authorization" not in server.calls[0].headers


def test_turns_are_printed_as_they_happen_and_ctrl_c_is_clean(server, picture_file):
    server.script = by_speaker(reasoner_a=HANG, reasoner_b=HANG)
    command = [*INSIGHTSEE, "ask", picture_file, "Is it open?", "--base-url", server.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as asking:
        assert "A hall" in asking.stdout.readline()
        until(lambda: len(server.calls) == 3)
        asking.send_signal(signal.SIGINT)
        assert "Traceback" not in asking.stderr.read()
    assert asking.returncode == 1


def test_a_question_from_a_terminal_that_is_not_utf_8_is_refused(server, picture_file):
    done = insightsee("ask", picture_file, "Is the T\udcfcr open?", "--base-url", server.url, "--json")
    assert (done.returncode, json.loads(done.stdout)["status"], server.calls) == (2, "bad_request", [])


def test_pull_has_nothing_to_do_for_a_server_without_tools():
    assert "nothing to download" in insightsee("pull", "--config", "openai", "--set", "debate_tools=").stdout


def test_an_agents_key_does_not_follow_base_url_either(run, server, tmp_path):
    (tmp_path / "a.yaml").write_text(f"base_url: {server.address}/other\nagents.decider.api_key_env: KEY\n")
    assert run("--config", tmp_path / "a.yaml", env={"KEY": "secret"}).returncode == 0
    assert not [call for call in server.calls if "authorization" in call.headers]
