"""What the commands that serve a page share."""

from __future__ import annotations

import os
import sys
import threading
import webbrowser
from typing import TYPE_CHECKING

import click

from insightsee_ros.cli.common.options import combined

if TYPE_CHECKING:
    from insightsee_ros.web.server import Server

page_flags = combined(
    click.option("--port", metavar="N", type=click.IntRange(0, 65535), default=0, help="Default: any free port."),
    click.option(
        "--host", metavar="H", default="127.0.0.1", help="The address to listen on. Default: this computer only."
    ),
    click.option("--no-browser", is_flag=True, help="Only print the page's address."),
)


def announce_and_run(server: Server, *notes: str, no_browser: bool) -> None:
    """The address is the first line of output. This returns at Ctrl-C."""
    click.echo(server.address)
    for note in notes:
        click.echo(note, err=True)
    if not server.is_loopback:
        click.echo("The page is open to the network, and is not encrypted. An SSH tunnel is safer.", err=True)
    # Without a screen, Python would start a text browser in this terminal.
    has_a_screen = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if has_a_screen and not no_browser:
        threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
    server.run()
