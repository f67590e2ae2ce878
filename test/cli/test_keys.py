"""No key reaches the output of a command, or a run's folder."""

import logging

import pytest
from click.testing import CliRunner

from insightsee_ros.cli.main import main
from support.datasets import write_rows
from support.keys import KEY, PASTED, SECRET, in_a_reply, in_an_error, written


@pytest.fixture
def command(server, tmp_path, picture_file, caplog, monkeypatch):
    """Runs one, and gives its exit code and all that it printed, logged and wrote."""
    monkeypatch.setenv("ROBOT_KEY", KEY)
    monkeypatch.setattr(main, "callback", None)  # it would keep this process's signals and log
    caplog.set_level(logging.DEBUG)
    dataset = write_rows(tmp_path, [{"answer": "yes"}, {"question": "What is it?", "answer": "a mug"}])
    arguments = {
        "ask": [picture_file, "Is it open?"],
        "doctor": ["--only", "models"],
        "eval": [dataset, "--out", tmp_path / "run", "--reflect"],
    }

    def run(name, *flags):
        done = CliRunner().invoke(main, list(map(str, [name, *arguments[name], *flags])), env={"COLUMNS": "1000"})
        assert isinstance(done.exception, SystemExit | None)
        return done.exit_code, done.output + caplog.text + written(tmp_path / "run")

    return run


@pytest.mark.parametrize("script", [in_an_error, in_a_reply])
@pytest.mark.parametrize("name", ["ask", "doctor", "eval"])
def test_a_key_that_the_server_repeats_is_shown_nowhere(command, server, tmp_path, name, script):
    server.script = script
    _, shown = command(name, "--base-url", server.url, "--set", "api_key_env=ROBOT_KEY")
    assert "<key>" in shown
    assert SECRET not in shown
    assert (tmp_path / "run/report.html").exists() == (name == "eval")


@pytest.mark.parametrize("place", PASTED)
@pytest.mark.parametrize("name", ["ask", "doctor", "eval"])
def test_a_pasted_key_is_refused_and_shown_nowhere(command, server, tmp_path, name, place):
    setting, value = PASTED[place]
    (tmp_path / "robot.yaml").write_text(f"base_url: {server.url}\njudge:\n  {setting}: {value}\n")
    for flags in (
        ["--set", f"base_url={server.url}", "--set", f"{setting}={value}"],
        ["--config", tmp_path / "robot.yaml"],
    ):
        code, shown = command(name, *flags)
        assert (code, f"{setting} must" in shown, server.calls) == (2, True, [])
        assert SECRET not in shown
