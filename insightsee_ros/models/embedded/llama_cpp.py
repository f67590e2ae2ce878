"""How llama.cpp is set up, and the device that it computes on. Only the child process imports this."""

from pathlib import Path
from typing import Any

import xllamacpp


def server_params(weights: Path, *, key: str, threads: int, use_gpu: bool) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = str(weights)
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
    params.ui = params.endpoint_slots = params.warmup = False
    # Slots cannot share a prefix. Each would read the picture and the description again, which costs more than
    # batching saves. The prompt cache in RAM keeps calls from displacing each other.
    params.n_parallel = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.verbosity = 1  # errors only
    params.n_gpu_layers = -1 if use_gpu else 0  # -1 means as many as fit the GPU's memory
    params.mmproj_use_gpu, params.no_op_offload, params.no_kv_offload = use_gpu, not use_gpu, not use_gpu
    return params


def device(*, use_gpu: bool) -> str:
    """CPU, or the GPUs that the installed build of llama.cpp finds, such as `CUDA0 (Orin)`."""
    gpus = [found for found in xllamacpp.get_device_info() if use_gpu and found["type"].name.endswith("GPU")]
    return ", ".join(f"{gpu['name']} ({gpu['description']})" for gpu in gpus) or "CPU"
