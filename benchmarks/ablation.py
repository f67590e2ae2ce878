"""Each strategy, and each ingredient of `adaptive`, on a labelled dataset: Markdown tables of accuracy and time.

It makes one `insightsee eval` run for each line, and goes on where it was stopped.
"""

import argparse
import json
import random
import statistics
import subprocess
from pathlib import Path

from common import report

from insightsee_ros import Engine, Question, Settings
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.results.statistics import accuracy, paired
from support.processes import INSIGHTSEE

ALL = "rotation,habit,debate,ocr"
LINES = {
    "direct": ("`direct`", "direct", ALL),
    "vote": ("`vote`", "vote", ALL),
    "debate": ("`debate`", "debate", ALL),
    "first": ("`adaptive`: its first two answers", "adaptive", ""),
    "rotation": ("and `rotation`", "adaptive", "rotation"),
    "habit": ("and `habit`", "adaptive", "rotation,habit"),
    "debated": ("and `debate`", "adaptive", "rotation,habit,debate"),
    "adaptive": ("and `ocr`: the default", "adaptive", ALL),
    "grounded": ("`grounded`", "grounded", ALL),
}
ON_A_NEW_SERVER = ("adaptive", "grounded")


def rows(name, dataset, out, model):
    _, strategy, steps = LINES[name]
    flags = ["--out", out / name, "--model", model, "--strategy", strategy, "--set", f"adaptive_steps={steps}"]
    flags += ["--set", "min_confidence=0"]  # so that every best guess is scored
    subprocess.run([*INSIGHTSEE, "eval", dataset, *flags], check=True, stdout=subprocess.DEVNULL)
    return list(RunFolder.finished(out / name).rows.values())


def seconds(item, model, names):
    """`direct` and ON_A_NEW_SERVER each meet a new server. The others follow `direct`, and are charged its encode."""
    pictures = [picture.load() for picture in item.pictures]

    def ask(engine, name):
        engine.update(strategy=LINES[name][1], adaptive_steps=LINES[name][2])
        decision = engine.ask(Question(item.question, item.choices, images=pictures, kind=item.kind.name))
        assert decision.status in ("answered", "unsure") or decision.unreadable, decision.message
        return decision.usage.seconds

    def with_the_picture_cached(engine, name):
        engine.ask(Question("Any?", kind="yes_no", images=pictures, strategy="direct"))  # displaces the last question
        return ask(engine, name)

    taken = {}
    for name in set(names) & set(ON_A_NEW_SERVER):
        with Engine(Settings(model=model, strategy=name, timeout=600)) as engine:
            engine.load().result()
            taken[name] = ask(engine, name)
    with Engine(Settings(model=model, timeout=600)) as engine:
        engine.load().result()
        taken["direct"] = ask(engine, "direct")
        encode = taken["direct"] - with_the_picture_cached(engine, "direct")
        return taken | {name: encode + with_the_picture_cached(engine, name) for name in names if name not in taken}


def timings(dataset, out, model, count, names):
    file = out / "seconds.json"
    known = json.loads(file.read_text()) if file.exists() else {}
    with Plan(dataset=str(dataset)).open_dataset(seed=0) as opened:
        random.Random(0).shuffle(items := list(opened.items()))
        for item in items[:count]:
            if not known.get(item.id, {}).keys() >= set(names):
                known[item.id] = seconds(item, model, names)
                file.write_text(json.dumps(known))
    return {name: [known[item.id][name] for item in items[:count]] for name in names}


def gain(ours, theirs):
    found = paired(ours, theirs)
    return f"{100 * found['difference']:+.1f} ({100 * found['low']:+.1f} to {100 * found['high']:+.1f})"


def print_table(header, lines):
    for cells in (header, ["---"] * len(header), *lines):
        print("|", " | ".join(map(str, cells)), "|")
    print()


def by_dimension(runs):
    names = [name for name in ("direct", "adaptive", "grounded") if name in runs]
    lines = []
    for dimension in sorted({row.dimension for row in runs["direct"]}):
        own = [[row for row in runs[name] if row.dimension == dimension] for name in names]
        right = [f"{accuracy(rows)['accuracy']:.0%}" for rows in own]
        lines.append([dimension, len(own[0]), *right, *(gain(own[-1], rows) for rows in own[:-1])])
    against = [f"`{names[-1]}` against `{name}`" for name in names[:-1]]
    print_table(["Dimension", "Questions", *(f"`{name}`" for name in names), *against], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default="smolvlm-500m", help="an embedded one")
    parser.add_argument("--timed", type=int, default=20, help="how many of the questions; 0 for none")
    parser.add_argument("--only", nargs="+", choices=LINES, default=LINES, help="the lines to run beside direct")
    parser.add_argument("--steps", default=ALL, help="adaptive_steps for the lines adaptive and grounded")
    given = parser.parse_args()
    if given.steps != ALL:
        LINES.update({name: (f"`{name}` with {given.steps}", name, given.steps) for name in ("adaptive", "grounded")})
    names = [name for name in LINES if name == "direct" or name in given.only]
    runs = {name: rows(name, given.dataset, given.out, given.model) for name in names}
    times = timings(given.dataset, given.out, given.model, given.timed, names)
    middles = {"Median time": statistics.median, "Mean time": statistics.mean} if given.timed else {}

    lines = []
    for name, own in runs.items():
        right, calls = accuracy(own)["accuracy"], statistics.mean(row.calls for row in own)
        against = "" if name == "direct" else gain(own, runs["direct"])
        ratios = [f"{middle(times[name]) / middle(times['direct']):.2f}x" for middle in middles.values()]
        lines.append([LINES[name][0], f"{right:.1%}", against, f"{calls:.1f}", *ratios])
    print_table(["", "Right", "Against `direct`", "Calls", *middles], lines)
    by_dimension(runs)
    if given.timed:
        report("direct", f"{statistics.median(times['direct']):.1f} s (median of {given.timed})")
    for name, rival in (("adaptive", "vote"), ("adaptive", "debate"), ("grounded", "adaptive")):
        if name in runs and rival in runs:
            report(f"{name} against {rival}", gain(runs[name], runs[rival]))


if __name__ == "__main__":
    main()
