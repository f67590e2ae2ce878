import json

import pytest
from click.testing import CliRunner

from insightsee_ros.cli.ask import ask
from insightsee_ros.cli.doctor import doctor
from insightsee_ros.cli.pull import pull
from support.classifiers import (
    QUESTION,
    SIDEWAYS,
    clear_bay,
    covered_bay,
    published,
    save,
    taught_settings,
    write_classifier,
)
from support.doctor import findings
from support.processes import insightsee

pytestmark = pytest.mark.downloads


@pytest.fixture
def file(tmp_path):
    return write_classifier(tmp_path / "bay.classifier", setup={"rotation": 90})


@pytest.fixture
def config(file, tmp_path):
    """Its language model does not exist, so a command fails if it loads one."""
    settings = taught_settings(file) | SIDEWAYS | {"model": "nobody/nothing"}
    (tmp_path / "robot.yaml").write_text(json.dumps({"/**": {"ros__parameters": settings}}))
    return tmp_path / "robot.yaml"


def invoke(command, *arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), env={"COLUMNS": "1000"}, catch_exceptions=False)


def test_ask_prepares_a_frame_as_the_named_question_s_camera_would(config, tmp_path):
    save(published(clear_bay()), tmp_path / "frame.png")
    done = insightsee("ask", tmp_path / "frame.png", "bay", "--config", config)
    assert done.returncode == 0, done.stderr
    assert all(words in done.stdout for words in ("classifier", "answer      yes", "taught, dinov2-small"))


@pytest.mark.parametrize(("flags", "code", "strategy"), [([], 1, "taught"), (["--on-doubt", "direct"], 0, "direct")])
def test_a_classifier_flag_selects_the_strategy(file, server, tmp_path, flags, code, strategy):
    save(covered_bay(), picture := tmp_path / "covered.png")
    done = invoke(ask, picture, QUESTION, "--classifier", file, "--base-url", server.url, "--json", *flags)
    assert (done.exit_code, json.loads(done.stdout)["strategy"]) == (code, strategy)


def test_a_damaged_classifier_is_bad_input(file, picture_file):
    file.write_bytes(file.read_bytes()[:1000])
    done = insightsee("ask", picture_file, QUESTION, "--classifier", file)
    assert (done.returncode, "is damaged" in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_pull_fetches_the_encoder_and_no_language_model(config):
    assert invoke(pull, "dinov2-small").stdout == "dinov2-small is ready for use offline.\n"
    first, second = invoke(pull, "--config", config).stdout.splitlines()
    assert (first, "no language model" in second) == ("dinov2-small is ready for use offline.", True)


def test_doctor_checks_each_classifier_against_its_camera(config, file):
    done = invoke(doctor, "--only", "models", "--config", config)
    found = findings(done.output)
    assert (done.exit_code, found["model"].split()[0]) == (0, "skipped")
    assert found[f"classifier {file}"].startswith(f"ok It answers {QUESTION!r} with yes or no")

    done = invoke(doctor, "--only", "models", "--config", config, "--set", "cameras.front.rotation=180")
    assert done.exit_code == 1
    assert "rotation 90, but the camera front has rotation 180" in findings(done.output)["taught"]
