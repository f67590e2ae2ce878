"""The node's ROS parameters are its Settings."""

from operator import attrgetter
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from insightsee_ros.core.settings import Settings
from insightsee_ros.core.validation import allowed_values
from insightsee_ros.engine.settings_file import from_parameters


def read_settings(node: Node) -> Settings:
    """From the overrides that the node has declared. The other settings are declared with their values."""
    settings = from_parameters({name: found.value for name, found in node.get_parameters_by_prefix("").items()})
    for name, field in Settings.fields().items():
        # An agent's unset value is the main model's, and ROS has no null to say so.
        if not node.has_parameter(name) and "." not in name and (value := attrgetter(name)(settings)) is not None:
            about = " ".join((field.description or "").split())
            descriptor = ParameterDescriptor(description=about, additional_constraints=allowed_values(field))
            node.declare_parameter(name, value, descriptor)
    node.add_on_set_parameters_callback(_refuse_changes)
    return settings


def _refuse_changes(parameters: list[Any]) -> Any:
    if fixed := [parameter.name for parameter in parameters if parameter.name in Settings.fields()]:
        reason = f"{fixed[0]} is read when the node starts. Restart the node, or use the request's options."
        return SetParametersResult(successful=False, reason=reason)
    return SetParametersResult(successful=True)
