"""Reads a node's Settings from its ROS parameters."""

from contextlib import suppress
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from insightsee_ros.core import SettingsError
from insightsee_ros.nodes.common.arguments import parameter_files, restore_typed_text
from insightsee_ros.settings.file import from_parameters, load_config
from insightsee_ros.settings.settings import LIVE, ROS_PARAMETERS, Settings
from insightsee_ros.settings.validation import allowed_values


def overrides(node: Node) -> dict[str, Any]:
    """The parameters that the node was started with. rclpy has no public way to read them without declaring them."""
    return {name: given.value for name, given in node._parameter_overrides.items()}


def declare_overrides(node: Node) -> None:
    """Validate the overrides before calling this: it publishes each on /parameter_events, even a pasted API key."""
    given = {name: value for name, value in overrides(node).items() if name not in ROS_PARAMETERS}
    # ROS reads [] as None, and cannot declare that. [""] means the same to us.
    new = [(name, [""] if value is None else value, ParameterDescriptor()) for name, value in given.items()]
    node.declare_parameters("", new, ignore_override=True)


def read_settings(node: Node) -> Settings:
    """Build the Settings from the node's overrides, and declare every setting as a ROS parameter."""
    _check_node_name_in_files(node)
    restore_typed_text(node)
    settings = from_parameters(overrides(node))
    declare_overrides(node)
    fields, given = Settings.fields(), settings.given()
    for name in dict.fromkeys([*(name for name in fields if "." not in name), *given]):
        # With dynamic typing, ROS accepts the integer in `timeout 60`, and our own validation converts it to 60.0.
        descriptor = ParameterDescriptor(name=name, dynamic_typing=True, read_only=name not in LIVE)
        if field := fields.get(name):
            descriptor.description = " ".join((field.description or "").split())
            descriptor.additional_constraints = allowed_values(field)
        if node.has_parameter(name):
            node.set_descriptor(name, descriptor)
        elif name in fields and (value := getattr(settings, name)) not in (None, ()):  # ROS has no null or empty list
            node.declare_parameter(name, value, descriptor)
    return settings


def settings_by_file(namespace: str) -> dict[str, dict[str, Any]]:
    """For each --params-file, the settings that it gives to a perception node in `namespace`."""
    found = {}
    for file in parameter_files():
        with suppress(SettingsError):  # the file is for other nodes, or its error is reported later
            found[file] = load_config(file, namespace=namespace).settings.given()
    return found


def _check_node_name_in_files(node: Node) -> None:
    """ROS silently ignores settings under another node's name. Raise, so that the node does not run with defaults."""
    for file, in_file in settings_by_file("**").items():
        if in_file and not in_file.keys() & overrides(node).keys():
            name = node.get_fully_qualified_name()
            raise SettingsError(
                f"{file} has our settings, but under another node's name than {name}. Put them under `/**:`."
            )
