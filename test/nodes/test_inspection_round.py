"""Runs the commands of the guide "An inspection round" as they are printed."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from support.processes import ROOT, insightsee

GUIDE = ROOT / "docs" / "guides" / "inspection-round.md"


@pytest.mark.downloads
def test_the_guide_leads_from_bags_to_the_node(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    folder, output = tmp_path, {}
    for line in "".join(re.findall(r"```bash\n(.*?)```", GUIDE.read_text(), re.DOTALL)).splitlines():
        program, *words = shlex.split(line, comments=True)
        if program == "cd":
            folder /= words[0]
        elif program == "python":
            subprocess.run([sys.executable, *words], cwd=folder, check=True)
        else:
            done = insightsee(*words, cwd=folder)
            assert done.returncode == 0, done.stdout + done.stderr
            output[words[0]] = done.stdout

    assert output["sample"].count("Found 10 visits") == 3
    assert "Taught 3 of 3 questions." in output["teach"]
    assert re.search(r"answer +yes\s+unusual +at x", output["demo"])
    rows = [json.loads(line) for line in (folder / "runs" / "friday" / "results.jsonl").read_text().splitlines()]
    changes = [row for row in rows if row["reference"] == "yes"]
    assert [(row["answer"], bool(row["regions"])) for row in changes] == [("yes", True)] * 3

    def ask(picture, question):
        return json.loads(insightsee("ask", picture, question, "--config", "robot.yaml", "--json", cwd=folder).stdout)

    assert float(ask("new/boiler.jpg", "boiler_pressure")["answer"]) == pytest.approx(6.4, abs=0.3)
    elsewhere = ask("new/boiler.jpg", "pump_lamp")
    assert (elsewhere["status"], "not at the station" in elsewhere["message"]) == ("unsure", True)
