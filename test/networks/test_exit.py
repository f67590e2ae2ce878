"""Ctrl-C while a network loads. A process aborts if it ends while ONNX Runtime is still opening one."""

import subprocess
import sys

import pytest

from support.processes import ROOT

_PROGRAM = """
import os, signal, sys, threading, time
import numpy as np, onnxruntime
from insightsee_ros import Engine, Frame
from insightsee_ros.networks import ocr, runtime
from insightsee_ros.networks.catalog import OWLVIT

def slow_opening(*arguments, **options):
    os.kill(os.getpid(), signal.SIGINT)
    threading.main_thread().join()
    time.sleep(0.3)
    print("opened")
    raise RuntimeError

def endless_download():
    os.kill(os.getpid(), signal.SIGINT)
    threading.Event().wait()

onnxruntime.InferenceSession = ocr._reader = slow_opening
OWLVIT._load = {"network": lambda: runtime.open_network(""), "ocr": ocr.load, "download": endless_download}[sys.argv[1]]
try:
    with Engine() as engine:
        engine.locate("cup", Frame(np.eye(90, dtype=np.uint8)[..., None].repeat(3, axis=2) * 255))
except KeyboardInterrupt:
    print("interrupted")
"""


@pytest.mark.parametrize(("stage", "last"), [("network", "opened"), ("ocr", "opened"), ("download", "interrupted")])
def test_ctrl_c_raises_and_the_exit_waits_for_an_opening_but_for_no_download(stage, last):
    done = subprocess.run(
        [sys.executable, "-c", _PROGRAM, stage], capture_output=True, text=True, cwd=ROOT, timeout=120
    )
    words = done.stdout.split()
    assert (done.returncode, words[:1], words[-1:]) == (0, ["interrupted"], [last]), done.stderr
