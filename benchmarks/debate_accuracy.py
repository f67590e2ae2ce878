"""Each strategy's best guesses against those of `direct`, with the questions that a script made apart from the others.

Make the run with `insightsee eval DATASET --strategy direct,debate --set min_confidence=0 --out RUN`.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

from ablation import gain, print_table

from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.evaluation.results.statistics import accuracy


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="JSON Lines, in which `source` says where each question is from")
    parser.add_argument("runs", type=Path, nargs="+")
    given = parser.parse_args()
    sources = {row["id"]: row.get("source", "") for row in map(json.loads, given.dataset.read_text().splitlines())}
    by_script = {name for name, source in sources.items() if "by script" in source}
    rows = [row for run in given.runs for row in RunFolder.finished(run).rows.values()]
    rows = [replace(row, score=float(row.is_right(row.best_guess))) if row.status == "unsure" else row for row in rows]
    parts = {"all": set(sources)} | ({"by script": by_script, "others": set(sources) - by_script} if by_script else {})
    lines = []
    for part, names in parts.items():
        own = {one.strategy: [] for one in rows}
        for row in (row for row in rows if row.id in names):
            own[row.strategy].append(row)
        for strategy, scored in own.items():
            against = "" if strategy == "direct" else gain(scored, own["direct"])
            lines.append([part, len(scored), f"`{strategy}`", f"{accuracy(scored)['accuracy']:.1%}", against])
    print_table(["Questions", "Number", "Strategy", "Right", "Against `direct`"], lines)


if __name__ == "__main__":
    main()
