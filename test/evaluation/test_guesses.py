"""Runs under the default limits for guesses, and the calibrations that are fitted on them."""

import re
import runpy
import sys

import pytest
from click.testing import CliRunner

from insightsee_ros.cli.calibrate import calibrate
from insightsee_ros.confidence.file import Calibration
from insightsee_ros.confidence.shipped.fits import ShippedCalibration
from insightsee_ros.core import InputError
from support.calibrations import identity_of, said, ship
from support.datasets import in_own_groups, write_rows
from support.processes import ROOT


@pytest.mark.parametrize(
    ("plan", "settings", "status"),
    [
        ({}, {}, "unsure"),
        ({"repeats": 3}, {}, "answered"),
        ({"reflect": True}, {}, "answered"),
        ({"probes": True}, {}, "answered"),
        ({"repeats": 3}, {"min_confidence": 0.9}, "unsure"),
    ],
)
def test_a_run_withholds_guesses_unless_it_follows_a_papers_protocol(run, server, dataset, plan, settings, status):
    server.script = said("yes", 0.4)
    assert {line["status"] for line in run(dataset, settings, **plan).lines} == {status}


def test_a_run_is_not_resumed_under_other_defaults(run, dataset):
    run(dataset)
    with pytest.raises(InputError, match="defaults was 'the shipped calibration and the limits for guesses'"):
        run(dataset, {"min_confidence": 0})


@pytest.fixture
def sure_and_unsure(server, tmp_path, run, monkeypatch, make_engine):
    """A model that says yes with 0.99 where that is right, and with 0.6 where it is wrong two times in three."""
    labels = ["yes"] * 30 + ["no"] * 20 + ["yes"] * 10
    rows = [{"question": f"Is thing {n} there?", "answer": label} for n, label in enumerate(labels)]
    server.script = lambda call: said("yes", 0.99 if int(re.search(r"thing (\d+)", call.text)[1]) < 30 else 0.6)
    ship(monkeypatch, tmp_path, identity_of(make_engine(strategy="direct")), yes_no=0.7)
    return write_rows(tmp_path, in_own_groups(rows))


def test_calibrate_fits_the_same_curve_whether_or_not_the_run_used_the_shipped_one(run, sure_and_unsure, tmp_path):
    shipped, raw = run(sure_and_unsure, out="shipped"), run(sure_and_unsure, {"calibration": ""}, out="raw")
    assert [own.figures["outcomes"]["unsure"] for own in (shipped, raw)] == [30, 0]
    assert [own.figures["confidence"]["calibrated"] for own in (shipped, raw)] == [True, False]
    fits = []
    for name in ("shipped", "raw"):
        done = CliRunner().invoke(calibrate, [str(tmp_path / name), "--out", str(file := tmp_path / f"{name}.fit")])
        assert done.exit_code == 0, done.output
        fits += Calibration.from_json(file.read_text()).fits
    assert fits[0].rows == fits[1].rows == 60
    assert fits[0].curve.model_dump() == pytest.approx(fits[1].curve.model_dump(), abs=1e-3)


def test_the_script_renews_a_shipped_calibration(run, sure_and_unsure, tmp_path, monkeypatch, capsys, ask):
    run(sure_and_unsure)
    (tmp_path / "model.json").unlink()
    monkeypatch.setattr(sys, "argv", ["renew_calibration", str(tmp_path / "run"), "--write"])
    runpy.run_path(str(ROOT / "scripts" / "renew_calibration"), run_name="__main__")
    assert "| `direct`, yes_no | 60 | 66.7% | 50.0% | 100.0% |" in capsys.readouterr().out
    [fit] = ShippedCalibration.from_json((tmp_path / "scripted.json").read_text()).fits
    assert fit.confidence(0.6) < fit.limit == 0.5 < 0.9 < fit.confidence(0.99)
    assert fit.config_id == ask("yes").config_id
