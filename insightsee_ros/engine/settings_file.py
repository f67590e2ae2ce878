"""Settings from the node's YAML file, or from a preset."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from insightsee_ros.core.settings import Settings
from insightsee_ros.core.status import SettingsError
from insightsee_ros.core.validation import flatten
from insightsee_ros.text_file import read_text

PRESETS = Path(__file__).parents[1] / "presets"
_BLOCK = "ros__parameters"
_OWN_NAMES = ("insightsee", "**", "*")


def load_settings(config: str | PathLike[str]) -> Settings:
    """`config` is a preset's name or a ROS parameter file; a file of bare settings works too."""
    presets = {file.stem: file for file in sorted(PRESETS.glob("*.yaml"))}
    path = presets.get(str(config).lower()) or Path(config).expanduser()
    if not path.exists():
        raise SettingsError(f"{config} is neither a file nor a preset. The presets are {', '.join(presets)}.")
    text = read_text(path)
    try:
        return from_parameters(_parameters(yaml.safe_load(text)))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)  # the error's own text would quote the line, key and all
        where = f", line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or "it has a control character"
        raise SettingsError(
            f"{path}{where} is not YAML: {problem}. Indent with spaces, and check the quotes."
        ) from None
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from None


def from_parameters(parameters: Mapping[str, Any]) -> Settings:
    """Leaves out the parameters that every ROS node has."""
    of_ros = ("use_sim_time", "start_type_description_service", "qos_overrides")
    return Settings().changed({k: v for k, v in parameters.items() if k.split(".")[0] not in of_ros})


def _parameters(document: Any) -> dict[str, Any]:
    """The blocks that apply to our node, merged in order; or the only block, whatever its node is named."""
    if document is not None and not isinstance(document, dict):
        raise SettingsError("it must hold `name: value` lines, like the presets.")
    blocks: dict[str, dict[str, Any]] = {}
    bare = {}
    for key, value in flatten(document).items():
        node, marker, name = key.partition(_BLOCK)
        if not marker:
            bare[key] = value
        elif name:
            blocks.setdefault(node.rstrip("."), {})[name[1:]] = value
    if blocks and bare:
        raise SettingsError(f"{next(iter(bare))} is outside {_BLOCK}. Indent it further.")
    ours = [block for node, block in blocks.items() if node.replace(".", "/").split("/")[-1] in _OWN_NAMES]
    if not ours and len(blocks) > 1:
        raise SettingsError(f"it has blocks for {', '.join(blocks)}. Name ours `insightsee` or `/**`.")
    return {name: value for block in ours or [bare, *blocks.values()] for name, value in block.items()}
