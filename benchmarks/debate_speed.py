"""Mean time of the default debate against that of an earlier commit, on questions that each have a new picture.

Each version runs in a process of its own. They take turns, and which of them goes first alternates.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import report
from grounded_speed import random_questions

ROOT = Path(__file__).parents[1]
WORKER = """
import json, sys
from insightsee_ros import Engine, Question, Settings
with Engine(Settings(model=sys.argv[1], timeout=600)) as engine:
    engine.load().result()
    for text, choices, images in map(json.loads, sys.stdin):
        print(engine.ask(Question(text, choices, images=images)).to_json(), flush=True)
"""


def worker(source, model):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": source}
    return subprocess.Popen(
        [sys.executable, "-c", WORKER, model], env=os.environ | {"PYTHONPATH": str(source)}, **options
    )


def usage_of(process, question):
    print(json.dumps(question), file=process.stdin, flush=True)
    decision = json.loads(process.stdout.readline())
    assert decision["status"] in ("answered", "unsure") or decision["unreadable"], decision["message"]
    return decision["usage"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--against", default="7df3b19", help="the earlier commit")
    parser.add_argument("--model", default="smolvlm-500m", help="an embedded one")
    parser.add_argument("--timed", type=int, default=16, help="how many of the questions")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", given.against], cwd=ROOT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        questions = random_questions(given.dataset, given.timed + 1, Path(folder))
        with worker(folder, given.model) as earlier, worker(ROOT, given.model) as current:
            used = {earlier: [], current: []}
            for number, question in enumerate(questions):
                for process in (earlier, current) if number % 2 else (current, earlier):
                    used[process].append(usage_of(process, question))
    seconds = []
    for name, (_, *usages) in zip((given.against, "now"), used.values(), strict=True):  # the first one warms up
        mean = {field: statistics.mean(usage[field] or 0 for usage in usages) for field in usages[0]}
        tokens = (
            f"{mean['prompt_tokens'] - mean['cached_tokens']:.0f} tokens read, {mean['completion_tokens']:.0f} written"
        )
        report(name, f"{mean['seconds']:.1f} s, {mean['calls']:.1f} calls, {tokens}")
        seconds.append(mean["seconds"])
    report(f"Faster than {given.against}", f"{seconds[0] / seconds[1]:.2f}x")


if __name__ == "__main__":
    main()
