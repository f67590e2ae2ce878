"""The `insightsee` command. Subcommands import the heavy libraries only when they run."""

import io
import logging
import os
import signal
import sys
from typing import Any

import click

from insightsee_ros import __version__
from insightsee_ros.cli.ask import ask
from insightsee_ros.cli.calibrate import calibrate
from insightsee_ros.cli.common.exits import exit_code
from insightsee_ros.cli.demo import demo
from insightsee_ros.cli.doctor import doctor
from insightsee_ros.cli.evaluate import evaluate
from insightsee_ros.cli.live import live
from insightsee_ros.cli.locate import locate
from insightsee_ros.cli.mcp import mcp
from insightsee_ros.cli.pull import pull
from insightsee_ros.cli.report import report
from insightsee_ros.cli.review import review
from insightsee_ros.cli.sample import sample
from insightsee_ros.cli.search import search
from insightsee_ros.cli.teach import teach
from insightsee_ros.core import Failure, Incomplete, SettingsError


class _Commands(click.Group):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Under an ASCII locale, Python cannot open "Tür.jpg" or read such an argument. Only a new start changes that.
        if sys.getfilesystemencoding() == "ascii" and not args and "-Xutf8" not in sys.orig_argv:
            os.execve(sys.executable, [sys.executable, "-Xutf8", *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may lack a letter of a question
        return super().__call__(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (SettingsError, Failure, Incomplete, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(exit_code(error.status) if isinstance(error, Failure) else 2)


@click.group(
    cls=_Commands,
    commands=[ask, calibrate, demo, doctor, evaluate, live, locate, mcp, pull, report, review, sample, search, teach],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="insightsee")
def main() -> None:
    """Ask a question about a picture, or about what a robot's camera sees.

    Exit codes: 0 done; 1 no answer, an unexpected answer, or a gate or check failed; 2 bad usage or input;
    3 a run is incomplete.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # SIGTERM then cleans up in the same way as Ctrl-C
    package = logging.getLogger("insightsee_ros")
    package.addHandler(logging.StreamHandler())
    package.setLevel(logging.INFO)


if __name__ == "__main__":
    main(prog_name="insightsee")
