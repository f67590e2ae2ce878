"""What the commands that talk to a node share."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from insightsee_ros.core import SettingsError

node_flag = click.option("--node", metavar="NAME", default="/insightsee", help="The node's name. Default: /insightsee.")


@contextmanager
def needing_ros(what: str) -> Iterator[None]:
    """Put this round the imports from `nodes`."""
    try:
        yield
    except ImportError as error:
        raise SettingsError(
            f"{what} needs ROS 2 and our messages ({error}). Build with colcon and source the workspace or, on x86_64 "
            "Linux, run `make install`. `insightsee ask IMAGE QUESTION` needs no ROS."
        ) from error
