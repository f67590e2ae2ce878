"""`insightsee live`."""

from contextlib import suppress

import click

from insightsee_ros.cli.common.node import needing_ros, node_flag
from insightsee_ros.cli.common.page import announce_and_run, page_flags


@click.command()
@node_flag
@page_flags
def live(node: str, host: str, port: int, no_browser: bool) -> None:
    """Watch a running node in a browser: its camera, the debate as it happens, its watches and its health.

    From the page you can also ask, locate and recall, and save a station in the folder `stations`.
    """
    from insightsee_ros.web.server import listening

    with needing_ros("The live page"):
        from insightsee_ros.nodes.live.app import live_app

    with live_app(node) as app, listening(app, host=host, port=port) as server, suppress(KeyboardInterrupt):
        announce_and_run(server, "Press Ctrl-C when you are done.", no_browser=no_browser)
