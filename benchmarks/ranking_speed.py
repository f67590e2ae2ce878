"""The time and the RAM that ranking 10,000 and 100,000 stored frames takes, against one `direct` answer.

The vectors are random. A node ranks from RAM, and reads the store once, at its first `~/recall`.
"""

import argparse
import statistics
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
from common import PHOTOGRAPHS, photograph, report

from insightsee_ros import Engine, Frame, Question, Settings
from insightsee_ros.core import SECOND
from insightsee_ros.memory.ranking import Ranking
from insightsee_ros.memory.store import Store
from insightsee_ros.networks.siglip.checkpoint import WIDTH
from insightsee_ros.networks.siglip.siglip import TextVector

random = np.random.default_rng(0)


def filled(folder, count):
    (store := Store(folder)).create()
    with store.transaction(writing=True) as tables:
        for number in range(count):
            tables.set_vector(tables.add("default", number * SECOND, {}), random.uniform(-0.06, 0.06, WIDTH))
    return store


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def rank(ranking):
    ranking.rank(TextVector(random.normal(size=WIDTH).astype(np.float32), 0))["default"].logits.argmax()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, len(PHOTOGRAPHS)))
    parser.add_argument("--model", default="smolvlm-500m")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Engine(Settings(model=flags.model, timeout=600)) as engine:
        rankings = {}
        for count in (flags.frames // 10, flags.frames):
            store = filled(Path(folder, str(count)), count)
            first = seconds(rank, Ranking(store))
            tracemalloc.start()
            rank(rankings.setdefault(count, Ranking(store)))
            report(
                f"{count} frames", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB; {first:.2f} s the first time"
            )
            tracemalloc.stop()
        times = {name: [] for name in ("direct", *rankings)}
        for name in PHOTOGRAPHS[: flags.rounds + 1]:
            question = Question("Is there a person?", image=Frame(photograph(name)), strategy="direct")
            times["direct"].append(seconds(engine.ask, question))
            for count, ranking in rankings.items():
                times[count].append(seconds(rank, ranking))
    direct, few, many = (statistics.median(each[1:]) for each in times.values())
    report(
        f"Ranking {flags.frames} frames / one direct answer", f"{many / direct:.3f} ({many:.3f} s and {direct:.2f} s)"
    )
    report("Ten times the frames take", f"{many / few:.1f} times as long")
