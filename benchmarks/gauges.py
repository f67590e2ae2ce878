"""How often taught gauges answer, how close they come, and whether they refuse to read a spoiled gauge.

python benchmarks/gauges.py [--dials FOLDER] [--styles 20] [--labels 20]

Each style is a drawn gauge on a cluttered wall, which a robot visits in ever other poses. It is taught at a station,
from random readings. FOLDER holds dial.teach.jsonl and dial.test.jsonl, of dials that go round from 0 to 10.
"""

import argparse
import io
import json
import logging
import tempfile
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import cv2
import numpy as np
from common import report
from threadpoolctl import threadpool_limits

from insightsee_ros import Settings
from insightsee_ros.evaluation.evaluate import evaluate
from insightsee_ros.evaluation.plan import Plan
from insightsee_ros.teaching.learners import teach
from support.gauges import FAULTS, QUESTION, Gauge, write_readings
from support.labels import read_labels
from support.stations import SIZE, clutter, pose, saved, seen, with_thing

TESTED, TOLERANCE, DIAL_TOLERANCE = 40, 0.03, 0.3


def taught_and_tested(labels, test, settings, folder):
    """The summary of `teach`, and the rows of `eval`."""
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        summary, content = teach(read_labels([labels], settings))
        if not content:
            return summary, []
        (file := folder / "gauge.classifier").write_bytes(content)
        taught = settings.changed({"classifiers": [str(file)], "strategy": "taught"})
        evaluate(Plan(dataset=str(test), out=str(folder / "run")), taught)
    return summary, [json.loads(line) for line in (folder / "run" / "results.jsonl").read_text().splitlines()]


def errors_of(rows):
    return np.array([abs(float(row["answer"]) - float(row["reference"])) for row in rows if row["answer"]])


def dials(data, folder):
    summary, rows = taught_and_tested(data / "dial.teach.jsonl", data / "dial.test.jsonl", Settings(), folder)
    errors = errors_of(rows).round(6)
    round_the_dial = np.minimum(errors, 10 - errors).round(6)
    report(
        "dials",
        f"{len(errors)} of {len(rows)} answered, {np.sum(errors <= DIAL_TOLERANCE)} within {DIAL_TOLERANCE} "
        f"({np.sum(round_the_dial <= DIAL_TOLERANCE)} if 9.9 is beside 0), at worst {round_the_dial.max()} off; "
        f"{np.sum(round_the_dial <= summary.error)} within the ±{summary.error} that teach printed",
    )


def drawn(style, labels, folder):
    gauge, random = Gauge.random(style), np.random.default_rng(style)
    width, height = (np.array(gauge.size) * min(1, 400 / gauge.size[0], 240 / gauge.size[1])).astype(int).tolist()
    x, y = (SIZE[0] - width) // 2, (SIZE[1] - height) // 2

    def wall(reading, fault=""):
        pixels = gauge.picture(reading, random.integers(10**9), fault=fault)
        return with_thing(clutter(), cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA), x, y)

    def visit(reading, fault=""):
        where = pose(*random.uniform(-1, 1, 3) * (35, 20, 4), zoom=random.uniform(0.94, 1.06))
        return seen(wall(reading, fault), where)

    station = saved(folder / "station.png", seen(wall(gauge.low)))
    named = {"question": QUESTION, "kind": "number", "station": station, "rois": [x, y, width, height]}
    taught, tested = gauge.readings(labels, style), gauge.readings(TESTED, style)
    spoiled = taught[: len(FAULTS)]
    pictures = [*map(visit, tested), *map(visit, spoiled, FAULTS)]
    summary, rows = taught_and_tested(
        write_readings(folder / "teach.jsonl", [f"{own:.4g}" for own in taught], map(visit, taught)),
        write_readings(folder / "test.jsonl", [f"{own:.6g}" for own in (*tested, *spoiled)], pictures),
        Settings(question_names=["gauge"], questions={"gauge": named}),
        folder,
    )
    errors, span = errors_of(row for row in rows if int(row["id"]) < TESTED), gauge.high - gauge.low
    if abs(gauge.sweep) == 360:
        errors = np.minimum(errors, np.abs(span - errors))
    read = [FAULTS[int(row["id"]) - TESTED] for row in rows if int(row["id"]) >= TESTED and row["answer"]]
    close = np.sum(errors <= TOLERANCE * span)
    figures = f"{len(errors)} of {TESTED} answered, at worst {errors.max(initial=0) / span:.1%} off"
    report(f"style {style}", summary.refusal or figures + "".join(f"; read in spite of: {fault}" for fault in read))
    return {
        "pictures": TESTED,
        "answered": len(errors),
        "within 3% of the scale": close,
        "within the error that teach printed": np.sum(errors <= (summary.error or 0)),
        "spoiled pictures": len(FAULTS),
        "spoiled but answered": len(read),
        "styles with 85% answered and 95% of those close": len(errors) >= 0.85 * TESTED and close >= 0.95 * len(errors),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dials", type=Path, metavar="FOLDER")
    parser.add_argument("--styles", type=int, default=20)
    parser.add_argument("--first-style", type=int, default=100)
    parser.add_argument("--labels", type=int, default=20)
    flags, totals = parser.parse_args(), Counter()
    logging.disable(logging.WARNING)
    if flags.dials:
        with tempfile.TemporaryDirectory() as folder:
            dials(flags.dials, Path(folder))
    for style in range(flags.first_style, flags.first_style + flags.styles):
        with tempfile.TemporaryDirectory() as folder:
            totals.update(drawn(style, flags.labels, Path(folder)))
    for name, count in totals.items():
        report(name, int(count))


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main()
