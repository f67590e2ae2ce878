"""The time of a second search of a bag, against that of the first, which makes the index.

Both searches are for things that are absent, so each runs every check that it may. With 1,000 frames this takes about
ten minutes of one core.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from common import PHOTOGRAPHS, photograph, report

from insightsee_ros.memory.store import STORE_FILE, Store
from support.memory import write_drive
from support.processes import insightsee


def views(count):
    """Each is another part of a photograph, so every frame is kept."""
    photographs, random = [photograph(name, (1280, 960)) for name in PHOTOGRAPHS], np.random.default_rng(0)
    for number in range(count):
        left, top = random.integers(0, 320), random.integers(0, 240)
        yield cv2.resize(photographs[number % len(photographs)][top : top + 720, left : left + 960], (640, 480))


def timed(text, bag, cache):
    """The seconds on the clock, and those of CPU."""
    cpu, began = sum(os.times()[2:4]), time.perf_counter()
    done = insightsee("search", text, bag, env={"XDG_CACHE_HOME": str(cache), "HF_HOME": HF_HOME})
    assert done.returncode in (0, 1, 3), done.stderr
    return np.array([time.perf_counter() - began, sum(os.times()[2:4]) - cpu])


if __name__ == "__main__":
    from huggingface_hub.constants import HF_HOME

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1000)
    with tempfile.TemporaryDirectory() as folder:
        bag = write_drive(Path(folder, "bag"), views(parser.parse_args().frames))
        first, second = (timed(text, bag, folder) for text in ("giraffe", "pallet"))
        with Store(next(Path(folder).rglob(STORE_FILE)).parent).transaction() as tables:
            report("Frames in the index", tables.last_id())
    for name, before, after in zip(("on the clock", "in CPU time"), first, second, strict=True):
        report(f"Second search / first, {name}", f"{after / before:.3f} ({after:.1f} s and {before:.1f} s)")
