"""A tool that is installed, but whose network cannot be fetched."""

import time

import pytest
from click.testing import CliRunner

from insightsee_ros import SettingsError
from insightsee_ros.cli.pull import pull
from insightsee_ros.networks.tools import TOOLS
from support.calibrations import fit_of, identity_of, write_calibration
from support.networks import replace_network


def test_pull_fails(monkeypatch, server):
    replace_network(monkeypatch, TOOLS["detector"], lambda: None)
    done = CliRunner().invoke(pull, ["--base-url", server.url])
    assert "owlvit-base is not ready" in str(done.exception)
    assert "nothing to download" not in done.output


def test_a_calibration_that_needs_it_fails_the_loading(monkeypatch, make_engine, tmp_path):
    file = write_calibration(tmp_path / "own.json", fit_of(identity_of(make_engine())))
    engine = make_engine(calibration=file)
    replace_network(monkeypatch, TOOLS["detector"], lambda: time.sleep(0.5))
    with pytest.raises(SettingsError, match="is now 'not used'"):
        engine.load().result()
