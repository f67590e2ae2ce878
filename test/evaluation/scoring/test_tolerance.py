"""A reading is right when it is within its row's tolerance of the label."""

import json

import pytest

from insightsee_ros.core import InputError
from support.datasets import in_own_groups, write_rows
from support.server import in_order

GAUGE = {"question": "What is the pressure in bar?", "kind": "number"}


def gauges(folder, *rows):
    return write_rows(folder, in_own_groups([GAUGE | row for row in rows]))


@pytest.mark.parametrize("cell", [0.25, "0,25", "±0.25", "+/- 0.25 bar"])
def test_a_tolerance_is_read_as_people_write_it(items, tmp_path, cell):
    [item] = items(gauges(tmp_path, {"answer": "6,5 bar", "tolerance": cell}))
    assert (item.reference, item.tolerance) == ("6.5", 0.25)


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ({"tolerance": -1}, "number from 0 up"),
        ({"tolerance": "a little"}, "number from 0 up"),
        ({"tolerance": "5%"}, "in the unit of the answer"),
        ({"tolerance": "2 psi"}, "in the unit of the answer"),
        ({"answer": "94 psi"}, "another unit"),
    ],
)
def test_a_tolerance_or_label_that_could_be_misread_is_refused(items, tmp_path, row, complaint):
    with pytest.raises(InputError, match=complaint):
        items(gauges(tmp_path, {"answer": 6.5} | row))


def test_a_tolerance_of_another_kind_is_warned_of_once(items, tmp_path, caplog):
    counted = {"kind": "count", "answer": 3, "tolerance": 1}
    assert [item.tolerance for item in items(gauges(tmp_path, counted, counted))] == [0, 0]
    assert caplog.text.count("tolerance is ignored") == 1


def test_the_ends_of_the_tolerance_are_right_and_readings_are_not_counted_one_by_one(run, server, tmp_path):
    server.script = in_order("0.4", "0.2", "0.41", "0.31")
    near = {"answer": 0.3, "tolerance": 0.1}
    done = run(gauges(tmp_path, near, near, near, {"answer": 0.3}), concurrency=1)
    assert [row["score"] for row in done.rows.values()] == [1, 1, 0, 0]
    assert not done.figures["confusion"]
    assert "0.3 ± 0.1" in done.page


def test_a_new_tolerance_scores_the_stored_answers_of_the_run_and_its_baseline_again(run, server, tmp_path):
    server.script = "6.4"
    dataset = gauges(tmp_path, *[{"answer": 6.5}] * 4)
    assert run(dataset, out="before").figures["accuracy"] == run(dataset).figures["accuracy"] == 0
    calls = len(server.calls)
    rows = [json.loads(line) | {"tolerance": 0.2} for line in dataset.read_text().splitlines()]
    dataset.write_text("\n".join(map(json.dumps, rows)))
    done = run(dataset, baseline=str(tmp_path / "before"))
    assert (done.code, done.figures["accuracy"], len(server.calls)) == (0, 1, calls)
    assert "+0.0%" in done.summary["verdict"]["gates"][0]["text"]


@pytest.mark.parametrize(("reading", "code"), [("8.5", 0), ("7.9", 1)])
def test_max_false_limits_the_readings_in_a_range(run, server, tmp_path, reading, code):
    server.script = in_order("3", reading)
    assert run(gauges(tmp_path, {"answer": 2}, {"answer": 9}), concurrency=1, max_false=["<8=0"]).code == code


def test_the_flag_is_the_tolerance_of_rows_that_have_none(run, server, tmp_path):
    server.script = "6.4"
    dataset = gauges(tmp_path, {"answer": 6.5}, {"answer": 6.5, "tolerance": 0.05}, {"answer": 7})
    assert run(dataset).figures["accuracy"] == 0
    assert [row["score"] for _, row in sorted(run(dataset, tolerance=0.2).rows.items())] == [1, 0, 0]
