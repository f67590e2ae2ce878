"""Importing this makes the tests' scripted server and ROS helpers importable."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))


def report(name, figure, target):
    print(f"{name}: {figure} (target: {target})", flush=True)
