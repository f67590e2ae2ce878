"""On a gauge whose scale is a full circle, a reading is compared with its label the short way round."""

import numpy as np
import pytest
from click.testing import CliRunner

from insightsee_ros.cli.teach import teach
from insightsee_ros.evaluation.results.matching import match_to_run
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.scoring.relabelling import relabelled
from support.gauges import Gauge, write_readings


@pytest.mark.parametrize(
    ("answer", "label", "period", "is_right"),
    [
        ("9.9", "0", 10, True),
        ("0", "9.9", 10, True),
        ("0.1", "10", 10, True),
        ("-179.95", "180", 360, True),
        ("9.89", "0", 10, False),
        ("5", "0", 10, False),
        ("", "0", 10, False),
        ("9.9", "0", 0, False),
    ],
)
def test_only_a_whole_turn_makes_no_difference(answer, label, period, is_right):
    asked = {"id": "1", "strategy": "taught", "repeat": 0, "status": "answered", "kind": "number"}
    assert Row(**asked, reference=label, tolerance=0.1, period=period).is_right(answer) == is_right


def test_a_baseline_keeps_its_period_when_the_later_run_does_not_know_it():
    asked = {"id": "1", "repeat": 0, "status": "answered", "kind": "number", "reference": "0", "tolerance": 0.3}
    before, later = Row(**asked, strategy="taught", answer="9.9", period=10), Row(**asked, strategy="direct")
    [match] = match_to_run([before], [later])
    assert match.labels
    assert relabelled(match).score == 1


def test_the_taught_gauge_gives_its_period_to_every_strategy_of_the_run(run, server, tmp_path):
    dial, readings, file = Gauge(start=0, sweep=360), np.linspace(0, 9.8, 15).round(1), tmp_path / "dial.classifier"
    labels = write_readings(tmp_path / "labels.jsonl", readings.tolist(), map(dial.picture, readings, range(15)))
    assert CliRunner().invoke(teach, [str(labels), "--out", str(file)]).exit_code == 0
    server.script = "9.9"
    later = write_readings(tmp_path / "later.jsonl", [0], [dial.picture(9.88, 50)], tolerance=0.3)
    done = run(later, {"classifiers": [str(file)]}, strategies=["taught", "direct"])
    assert [(float(row["answer"]) > 9.7, row["period"], row["score"]) for row in done.lines] == [(True, 10, 1)] * 2
