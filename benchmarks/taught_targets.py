"""Teaches and evaluates questions on real pictures, through `insightsee teach` and `eval`, with no further flags.

python benchmarks/taught_targets.py FOLDER [--tasks lot lamp bay light] [--swap] [--pictures N]

FOLDER holds rounds/station.jpg, and TASK.teach.jsonl and TASK.test.jsonl under rounds/ or taught/. `--swap` teaches on
the test days and tests on the others. `--pictures` teaches on that many rows, spread over the file.
"""

import argparse
import json
import tempfile
from pathlib import Path

import yaml
from click.testing import CliRunner
from common import report

from insightsee_ros.cli.main import main as insightsee

FOLDERS = {"lot": "rounds", "lamp": "rounds", "bay": "taught", "light": "taught"}
LAMP = [400, 120, 28, 56]


def read_rows(path):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return [row | {"image": str(path.parent / row["image"])} for row in rows]


def run(*arguments):
    result = CliRunner().invoke(insightsee, list(map(str, arguments)), catch_exceptions=False)
    if result.exit_code:
        raise SystemExit(result.output)


def results_of(task, source, taught, tested, work):
    question = {"question": taught[0]["question"], "strategy": "taught"}
    if FOLDERS[task] == "rounds":
        question |= {"station": str(source / "station.jpg")} | ({"rois": LAMP} if task == "lamp" else {})
    settings = {"classifiers": [str(work / "file")], "question_names": [task], "questions": {task: question}}
    (config := work / "robot.yaml").write_text(yaml.safe_dump({"/**": {"ros__parameters": settings}}))
    for name, rows in (("teach", taught), ("test", tested)):
        (work / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
    normal = ["--normal", "no"] if task == "lot" else []
    run("teach", work / "teach.jsonl", "--config", config, "--out", work / "file", *normal)
    run("eval", work / "test.jsonl", "--config", config, "--out", work / "run")
    report(f"{task}, the file", f"{(work / 'file').stat().st_size / 1e6:.1f} MB")
    return [json.loads(line) for line in (work / "run" / "results.jsonl").read_text().splitlines()]


def overlap(first, second):
    """Intersection over union."""
    width, height = (min(first[i] + first[i + 2], second[i] + second[i + 2]) - max(first[i], second[i]) for i in (0, 1))
    shared = max(0, width) * max(0, height)
    return shared / (first[2] * first[3] + second[2] * second[3] - shared)


def report_changes(results, tested):
    for title, label in (("changes", "yes"), ("normal", "no")):
        answers = [row["answer"] for row in results if row["reference"] == label]
        counts = f"{answers.count('yes')} flagged, {answers.count('')} unsure, {answers.count('no')} passed"
        report(f"lot, {len(answers)} {title}", counts)
    changed = {row["id"]: row.get("changed", []) for row in tested}
    flagged = [row for row in results if row["answer"] == row["reference"] == "yes"]
    best = sorted(max(overlap(a, b) for a in row["regions"] for b in changed[row["id"]]) for row in flagged)
    if best:
        on_it = f"{sum(own >= 0.1 for own in best)} of {len(best)}; the median overlap is {best[len(best) // 2]:.2f}"
        report("lot, flagged with a box that overlaps a change by a tenth or more", on_it)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", nargs="+", choices=FOLDERS, default=list(FOLDERS))
    parser.add_argument("--swap", action="store_true")
    parser.add_argument("--pictures", type=int)
    flags = parser.parse_args()
    for task in flags.tasks:
        source = flags.folder.resolve() / FOLDERS[task]
        taught, tested = (read_rows(source / f"{task}.{part}.jsonl") for part in ("teach", "test"))
        if flags.swap:
            changes = [row for row in tested if row.get("changed")]
            taught, tested = [row for row in tested if row not in changes], taught + changes
        taught = taught[:: max(1, len(taught) // (flags.pictures or len(taught)))][: flags.pictures]
        with tempfile.TemporaryDirectory() as work:
            results = results_of(task, source, taught, tested, Path(work))
        if task == "lot":
            report_changes(results, tested)
        else:
            answered = [row for row in results if row["answer"]]
            wrong = sum(row["answer"] != row["reference"] for row in answered)
            report(task, f"{len(answered)} of {len(results)} answered, {wrong} of them wrongly")


if __name__ == "__main__":
    main()
