"""How many of the pictures that have a thing `search --top 10` returns, and how many of those labelled without it.

python benchmarks/search_accuracy.py DATASET.jsonl, whose rows have `image`, `target` and `boxes`. The pictures are
searched as one folder. Each network's pass over a picture is computed once, because it does not depend on the words.
"""

import json
import os
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

from cachetools import cached
from common import report

from insightsee_ros import Engine, Settings
from insightsee_ros.networks.catalog import OWLVIT, SIGLIP
from insightsee_ros.networks.detector.owlvit import OwlVit
from insightsee_ros.networks.siglip.siglip import Siglip

if __name__ == "__main__":
    dataset = Path(sys.argv[1])
    rows = list(map(json.loads, dataset.read_text().splitlines()))
    OwlVit.patches = cached({}, key=lambda self, frame, options: hash(frame.pixels.tobytes()))(OwlVit.patches)
    Siglip.picture_vector = cached({}, key=lambda self, pixels: hash(pixels.tobytes()))(Siglip.picture_vector)
    OWLVIT.get(), SIGLIP.get()  # before the cache is moved
    with tempfile.TemporaryDirectory() as folder, Engine(Settings(timeout=1800)) as engine:
        os.environ["XDG_CACHE_HOME"] = folder
        for row in rows:
            shutil.copy(dataset.parent / row["image"], folder)
        decisions = {target: engine.search(target, folder, top=10) for target in {row["target"] for row in rows}}
    returned = {target: {Path(match.image).name for match in own.matches} for target, own in decisions.items()}
    for name, has_it in (("that have the thing", True), ("labelled without it", False)):
        hits = [Path(row["image"]).name in returned[row["target"]] for row in rows if bool(row["boxes"]) == has_it]
        report(f"Returned, of the pictures {name}", f"{sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.0%})")
    unlabelled = decisions.keys() - {row["target"] for row in rows if row["boxes"]}
    answers = Counter(decisions[target].answer or str(decisions[target].status) for target in unlabelled)
    report("Answers for the words that no picture is labelled with", dict(answers.most_common()))
