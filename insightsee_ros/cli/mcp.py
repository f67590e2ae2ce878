"""`insightsee mcp`."""

from importlib.util import find_spec

import click

from insightsee_ros.cli.common.node import needing_ros, node_flag
from insightsee_ros.core import SettingsError


@click.command()
@node_flag
@click.option("--share-pictures", is_flag=True, help="Also return the judged pictures, which the planner then has.")
def mcp(node: str, share_pictures: bool) -> None:
    """Let a language-model planner ask a running node. This is an MCP server on standard input and output."""
    if not find_spec("mcp"):
        raise SettingsError(
            "The MCP server needs the extra mcp. On a robot, run `scripts/install_deps --mcp`. "
            "Elsewhere, run `make install` or `pip install '.[mcp]'` in the clone."
        )
    with needing_ros("The MCP server"):
        from insightsee_ros.nodes.mcp.server import serve

    serve(node, share_pictures=share_pictures)
