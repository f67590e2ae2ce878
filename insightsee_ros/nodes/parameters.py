"""The node's ROS parameters are its Settings."""

import sys
from itertools import pairwise
from operator import attrgetter
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node

from insightsee_ros.core.settings import Settings
from insightsee_ros.core.status import SettingsError
from insightsee_ros.core.validation import allowed_values
from insightsee_ros.engine.settings_file import from_parameters, load_settings


def read_settings(node: Node) -> Settings:
    """From the overrides that the node has declared. The other settings are declared with their values."""
    _refuse_files_that_miss(node)
    settings = from_parameters({name: found.value for name, found in node.get_parameters_by_prefix("").items()})
    for name, field in Settings.fields().items():
        # An agent's unset value is the main model's, and ROS has no null to say so.
        if not node.has_parameter(name) and "." not in name and (value := attrgetter(name)(settings)) is not None:
            about = " ".join((field.description or "").split())
            descriptor = ParameterDescriptor(description=about, additional_constraints=allowed_values(field))
            node.declare_parameter(name, value, descriptor)
    node.add_on_set_parameters_callback(_refuse_changes)
    return settings


def _refuse_files_that_miss(node: Node) -> None:
    """ROS passes over a block that names another node without a word, and we would run on our defaults."""
    for file in (after for flag, after in pairwise(sys.argv) if flag == "--params-file"):
        try:
            meant = load_settings(file).given()
        except SettingsError:
            continue  # it is other nodes' file, or what is wrong with it is about to be said
        if meant and not any(node.has_parameter(name) for name in meant):
            name = node.get_fully_qualified_name()
            raise SettingsError(
                f"{file} has our settings, but under another node's name than {name}. Head them `/**:`."
            )


def _refuse_changes(parameters: list[Any]) -> Any:
    if fixed := [parameter.name for parameter in parameters if parameter.name in Settings.fields()]:
        reason = f"{fixed[0]} is read when the node starts. Restart the node, or use the request's options."
        return SetParametersResult(successful=False, reason=reason)
    return SetParametersResult(successful=True)
