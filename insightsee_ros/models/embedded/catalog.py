"""The embedded models that have a short name."""

import re

from insightsee_ros.core.paths import user_path
from insightsee_ros.core.status import SettingsError

BEST = "qwen3-vl-2b"
RUNS_ANYWHERE = "smolvlm-500m"

GGUF_REPOSITORIES = {
    "qwen3-vl-2b": "Qwen/Qwen3-VL-2B-Instruct-GGUF",
    "qwen3-vl-4b": "Qwen/Qwen3-VL-4B-Instruct-GGUF",
}
# The publisher ships these as safetensors, which we convert.
SMOLVLM_REPOSITORIES = {
    "smolvlm-256m": "HuggingFaceTB/SmolVLM-256M-Instruct",
    "smolvlm-500m": "HuggingFaceTB/SmolVLM-500M-Instruct",
}
NAMES = ("auto", *SMOLVLM_REPOSITORIES, *GGUF_REPOSITORIES)


def check_name(model: str) -> None:
    if not (model.lower() in NAMES or user_path(model).is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+", model)):
        raise SettingsError(
            f"model is {model!r}, but an embedded model is one of {', '.join(NAMES)}, a GGUF repository "
            "(owner/name) or an existing folder. For a model on a server, set base_url too."
        )
