"""The settings of `~/locate`. Each camera's depth is set in `cameras.py`."""

from typing import Literal

from insightsee_ros.settings.validation import Section

MODEL_DETECTOR = "model"


class LocateSettings(Section):
    detector: Literal["owlvit-base", "model"] = "owlvit-base"
    """What finds things for `~/locate`: the built-in detector, or the describer's language model. The built-in one
    is loaded at the start if this or a `depth_topic` is set or the agents use it, and otherwise when it is needed."""
    box_format: Literal["auto", "xy_1000", "yx_1000", "xy_pixels"] = "auto"
    """How the language model writes boxes, for `detector: model`. auto goes by the model's name, and refuses a model
    of an unknown family."""
