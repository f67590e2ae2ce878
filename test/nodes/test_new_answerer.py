"""One folder and one line in the catalogue make a new way of answering work everywhere."""

import json
import shutil

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from PIL import Image

from insightsee_ros.action import Watch
from support.processes import ROOT, insightsee, until
from support.ros import image_message, result

QUESTION, STRATEGY = "Is it bright?", ("--set", "strategy=brightness")


def picture(level):
    """A chequered picture, so that a camera's frame is not blank."""
    squares = (np.indices((48, 64)) // 16).sum(axis=0) % 2
    return np.dstack([level - 40 + 80 * squares] * 3).astype(np.uint8)


@pytest.fixture(autouse=True)
def _package_with_the_toy(tmp_path, monkeypatch):
    package = shutil.copytree(ROOT / "insightsee_ros", tmp_path / "site" / "insightsee_ros")
    shutil.copytree(ROOT / "test" / "support" / "brightness", package / "answerers" / "brightness")
    catalog, line = package / "settings" / "catalog.py", '    "taught": ("taught",),\n'
    catalog.write_text(catalog.read_text().replace(line, line + '    "brightness": ("brightness",),\n'))
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    monkeypatch.chdir(tmp_path)
    for name, level in {"day": 200, "night": 60, "dusk": 128}.items():
        Image.fromarray(picture(level)).save(f"{name}.png")


def test_ask_uses_it_and_passes_its_doubts_on(server):
    server.script = "no"
    flags = ["--strategy", "brightness", "--on-doubt", "direct", "--base-url", server.url, "--json"]
    day, dusk = (json.loads(insightsee("ask", f"{name}.png", QUESTION, *flags).stdout) for name in ("day", "dusk"))
    assert [day[key] for key in ("answer", "strategy", "model")] == ["yes", "brightness", "light-meter"]
    assert (dusk["answer"], dusk["strategy"], len(server.calls)) == ("no", "direct", 1)


def test_eval_scores_it_and_stores_its_identity(tmp_path):
    rows = [f"{name}.png,{QUESTION},{answer}" for name, answer in (("day", "yes"), ("night", "no"), ("dusk", "no"))]
    (tmp_path / "labels.csv").write_text("\n".join(["image,question,answer", *rows]))
    done = insightsee("eval", "labels.csv", "--strategy", "brightness", "--out", "run")
    assert done.returncode == 0, done.stderr
    results = map(json.loads, (tmp_path / "run" / "results.jsonl").read_text().splitlines())
    assert sorted((row["status"], row["score"]) for row in results) == [("answered", 1)] * 2 + [("unsure", 0)]
    [configuration] = json.loads((tmp_path / "run" / "run.json").read_text())["configurations"].values()
    assert configuration["identity"]["the level that counts as bright"] == 128


def test_pull_and_doctor_ask_it_what_it_needs():
    pulled, examined = insightsee("pull", *STRATEGY), insightsee("doctor", "--only", "models", *STRATEGY)
    assert "light-meter is ready for use offline.\nThis configuration needs no language model" in pulled.stdout
    assert (examined.returncode, "Is white bright? It said yes." in examined.stdout) == (0, True)


def test_the_node_and_a_watch_use_it(robot, start, server):
    start(strategy="brightness")
    robot.stream(image := image_message(picture(60)))
    decision = robot.ask(QUESTION)
    assert (decision.answer, decision.strategy) == ("no", "brightness")

    until(robot.watch.server_is_ready)
    goal = result(robot.watch.send_goal_async(Watch.Goal(question=QUESTION, until="yes", period=0.1, refresh=0.5)))
    image.data = image_message(picture(200)).data
    assert (result(goal.get_result_async()).status, server.calls) == (GoalStatus.STATUS_SUCCEEDED, [])
