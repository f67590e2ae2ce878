"""The child process: fetches one model and serves it on loopback until its standard input closes.

The child reads its API key from the first line of standard input, and writes one line of JSON, its report, to standard
output. The pipe closes even if the parent is killed, so the server never outlives the parent. For the model `auto`,
the child serves nothing, and reports how fast this machine is.
"""

import json
import os
import signal
import sys
import threading
import time
from typing import Any

from insightsee_ros.common.extras import how_to_install
from insightsee_ros.models.embedded.catalog import CONTEXT_TOKENS

_CACHED_PREFIXES_MIB = 512
_CLEANUP_SECONDS = 0.5


def main() -> None:
    model, options = sys.argv[1], json.loads(sys.argv[2])
    key = sys.stdin.readline().strip()
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # send the libraries' output to stderr, so that stdout carries only the report
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # SystemExit lets `finally` blocks remove unfinished files
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        _server, report = _measure(**options) if model == "auto" else _serve(model, key=key, **options)
        print(json.dumps(report), file=output, flush=True)
        threading.Event().wait()
    except ImportError as error:
        cure = f"{how_to_install('local')} Or set base_url"
        print(json.dumps({"error": f"its libraries are not installed ({error}). {cure}"}), file=output, flush=True)
    except Exception as error:
        print(json.dumps({"error": str(error)}), file=output, flush=True)
    finally:
        os._exit(0)  # llama.cpp's own shutdown would wait for the picture that it is encoding


def _end_with_parent() -> None:
    while os.read(0, 1024):
        pass
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_CLEANUP_SECONDS)
    os._exit(0)


def _measure(*, threads: int, use_gpu: bool) -> tuple[None, dict[str, Any]]:
    from insightsee_ros.models.embedded.auto.measuring import measured_once

    try:
        return None, measured_once(threads=threads, use_gpu=use_gpu).model_dump(mode="json")
    except Exception as error:
        raise RuntimeError(
            f"this machine's speed could not be measured ({str(error)[:200]}). "
            "Check that the folder for temporary files has 150 MB free, or set model to a model's name"
        ) from error


def _serve(model: str, *, key: str, threads: int, use_gpu: bool, onnx: str) -> tuple[Any, dict[str, Any]]:
    """`onnx` is the form of the ONNX encoder, int8 or float. It is empty when llama.cpp encodes the pictures."""
    import xllamacpp

    from insightsee_ros.models.embedded.llama_cpp import device, server_params
    from insightsee_ros.models.embedded.smolvlm import CHAT_TEMPLATE_FOR_EMBEDDINGS
    from insightsee_ros.models.embedded.store import fetch, onnx_encoder_files

    try:
        files = fetch(model)
        network, projector = onnx_encoder_files(model, files, quantized=onnx == "int8") if onnx else ("", files[1])
    except ImportError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise RuntimeError(
            f"it cannot be fetched ({cause}). Check its name, the network and the disk; "
            f"for a robot that works offline, run `insightsee pull {model}` first"
        ) from error

    params = server_params(files.weights, key=key, threads=threads, use_gpu=use_gpu)
    params.mmproj.path = str(projector)
    params.n_ctx, params.cache_ram_mib = CONTEXT_TOKENS, _CACHED_PREFIXES_MIB
    if onnx:
        params.chat_template = CHAT_TEMPLATE_FOR_EMBEDDINGS
        # By default, a prompt is compared with the earlier ones only when it shares little with the latest one. A
        # debate's prompts all share the picture, and would have their description computed again and again.
        params.slot_prompt_similarity = 0.0
    where = device(use_gpu=use_gpu)
    try:
        server = xllamacpp.Server(params)
    except Exception as error:
        folders = " and ".join(dict.fromkeys(str(file.parent) for file in (files.weights, projector)))
        cure = "Check the free memory" if where == "CPU" else f"Check the free memory of {where}, set use_gpu to false"
        raise RuntimeError(f"llama.cpp cannot load it ({error}). {cure}, or replace the files in {folders}") from error
    url = f"{server.listening_address}/v1"
    return server, {"url": url, "device": where, "network": str(network), "weights": files.identity}
