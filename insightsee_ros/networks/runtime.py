"""Finds a converted network on disk, or makes it, and opens it with ONNX Runtime."""

import asyncio
import atexit
import os
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from insightsee_ros.common.extras import how_to_install, missing_libraries
from insightsee_ros.core import SettingsError

Result = TypeVar("Result")

LIBRARIES = ("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
_MAX_THREADS = 4
_PROBE = '<ir_version: 8, opset_import: ["" : 17]> probe (float[2, 2] x) => (float[2, 2] y) { y = MatMul(x, x) }'
_gpu_forbidden = threading.Event()
_devices: dict[str, str] = {}

OPENING = threading.Lock()
"""Held while a network is opened. The exit waits for that, because a daemon thread in C++ code would abort it."""
atexit.register(OPENING.acquire)


def network_folder(name: str, conversion: str, write: Callable[[Path], None]) -> Path:
    """The folder that `write` fills when it is missing or damaged. Give a new `conversion` when its output changes."""
    if missing := missing_libraries(*LIBRARIES):
        raise SettingsError(f"{name} needs {missing[0]}, which is not installed. {how_to_install('vision')}")
    from insightsee_ros.networks.hub import converted

    try:
        return converted(name, conversion, write)
    except Exception as error:  # the hub's client raises the errors of whichever HTTP library it has
        raise SettingsError(
            f"{name} could not be downloaded and converted: {error} If this machine is offline, run "
            f"`insightsee pull {name}` on one that is online, and copy its Hugging Face cache."
        ) from error


def follow_use_gpu(use_gpu: bool) -> None:
    """All Engines of a process share their networks. So once any settings forbid the GPU, none is opened on it."""
    if not use_gpu:
        _gpu_forbidden.set()


def gpu_providers() -> list[str]:
    """The GPU providers of the installed ONNX Runtime that work on this machine, unless the GPU is forbidden."""
    import onnxruntime

    installed = () if _gpu_forbidden.is_set() else onnxruntime.get_available_providers()
    return [provider for provider in _GPU_PROVIDERS if provider in installed and _works(provider)]


@cache
def _works(provider: str) -> bool:
    """ONNX Runtime lists each provider that it was built with, even if the GPU, its driver or a library is missing."""
    import onnx.parser
    import onnxruntime

    try:
        session = onnxruntime.InferenceSession(
            onnx.parser.parse_model(_PROBE).SerializeToString(), providers=[provider]
        )
        session.run(None, {"x": np.eye(2, dtype=np.float32)})
    except Exception:  # ONNX Runtime's errors have no common base class
        return False
    return bool(session.get_providers()[0] == provider)  # after most failures, it changes to the CPU by itself


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def device_of(session: Any) -> str:
    """Such as CPU or CUDA. A provider that finds no GPU leaves the network on the CPU, and this says so."""
    return str(session.get_providers()[0]).removesuffix("ExecutionProvider")


def network_devices() -> dict[str, str]:
    """The device of each network that this process has opened, by the name of the network's folder."""
    return dict(_devices)


def open_network(path: Path, *, threads: int = 0) -> Any:
    """An InferenceSession, on a GPU if ONNX Runtime can use one. Several threads may use it at once."""
    with OPENING:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(usable_cores(), _MAX_THREADS)
        # By default, idle threads busy-wait, which takes the CPU from the embedded model and the rest of the robot.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            session = onnxruntime.InferenceSession(path, options, providers=[*gpu_providers(), "CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no common base class
            raise SettingsError(f"{path} cannot be loaded: {error} Check the free memory.") from error
    _devices[path.parent.name] = device_of(session)
    return session


def run_options() -> Any:
    """A RunOptions. Another thread stops the run that has it by setting its `terminate`."""
    import onnxruntime

    options = onnxruntime.RunOptions()
    options.log_severity_level = 4  # being stopped is no error to log
    return options


async def run_on_a_thread(work: Callable[..., Result], *arguments: Any) -> Result:
    """`work` gets a RunOptions as its last argument, so that cancelling the task stops the network."""
    options = run_options()
    try:
        return await asyncio.to_thread(work, *arguments, options)
    finally:
        options.terminate = True
