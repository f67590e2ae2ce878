"""Ask a camera frame a question; four vision-language agents debate the answer.

Other nodes run this file when they import our messages, outside our venv. It must therefore load no
third-party library until one of the names in `__all__` is used.
"""

import logging
import os
import sys
from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from insightsee_ros.agents.panel import Panel
    from insightsee_ros.agents.stance import Stance, Verdict
    from insightsee_ros.api import Engine
    from insightsee_ros.core import Failure, SettingsError, Status
    from insightsee_ros.core.decision import Decision, Turn
    from insightsee_ros.core.frame import Encoded, Frame, Header, Roi, Time
    from insightsee_ros.core.locating import LocateDecision, LocatedObject
    from insightsee_ros.core.question import Question
    from insightsee_ros.core.recalling import Match, Pose, RecallDecision, SearchDecision, Sighting
    from insightsee_ros.settings.file import load_settings
    from insightsee_ros.settings.settings import Settings

# These libraries report to their makers unless they find this when they are imported. Child processes inherit it.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
if sys.modules.get("onnxruntime") and not os.environ.get("ORT_DISABLE_TELEMETRY"):
    sys.modules["onnxruntime"].disable_telemetry_events()
    logging.getLogger(__name__).warning(
        "onnxruntime was imported before insightsee_ros, so it may report its start and a device id to Microsoft. "
        "To prevent that, import insightsee_ros first, or export ORT_DISABLE_TELEMETRY=1."
    )
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# Run from a checkout, this also finds the generated msg/, srv/ and action/ of an installed copy.
__path__ = extend_path(__path__, __name__)
__version__ = "0.3.0"
__all__ = [
    "Decision", "Encoded", "Engine", "Failure", "Frame", "Header", "LocateDecision", "LocatedObject", "Match", "Panel",
    "Pose", "Question", "RecallDecision", "Roi", "SearchDecision", "Settings", "SettingsError", "Sighting", "Stance",
    "Status", "Time", "Turn", "Verdict", "load_settings",
]  # fmt: skip

_MODULES = {
    "Engine": "api",
    "LocateDecision": "core.locating",
    "LocatedObject": "core.locating",
    "Panel": "agents.panel",
    "Settings": "settings.settings",
    "Stance": "agents.stance",
    "Verdict": "agents.stance",
    "load_settings": "settings.file",
    **dict.fromkeys(("Match", "Pose", "RecallDecision", "SearchDecision", "Sighting"), "core.recalling"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'core')}"), name)
