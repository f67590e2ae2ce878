import json
import subprocess
import sys
from dataclasses import replace

import pytest
from click.testing import CliRunner

from insightsee_ros.cli.calibrate import calibrate as command
from insightsee_ros.confidence.file import Calibration
from insightsee_ros.core import InputError, Question
from insightsee_ros.evaluation.calibrating import usable_answers
from insightsee_ros.evaluation.results.row import Row
from insightsee_ros.evaluation.results.run_folder import RunFolder
from support.datasets import in_own_groups, write_rows
from support.processes import ROOT, insightsee
from support.server import Say
from support.stations import clutter, pump, saved, seen

USUAL = Row(
    **{"id": "", "strategy": "direct", "repeat": 0, "status": "answered", "kind": "yes_no", "reference": "yes"},
    **{"confidence": 0.9, "score": 1.0, "model": "m", "config_id": "c"},
)
GOOD = [{}] * 40 + [{"confidence": 0.6, "score": 0.0}] * 20


@pytest.fixture
def stored(tmp_path):
    def store(changes, missing=0, **conditions):
        with RunFolder.for_writing(tmp_path / "run") as run:
            run.save_manifest(conditions={"reflect": False, "temperature": 0} | conditions, rows=len(changes) + missing)
            for n, change in enumerate(changes):
                run.append(replace(USUAL, id=str(n), group=str(n), **change))
        return RunFolder(run.folder)

    return store


@pytest.fixture
def calibrate(tmp_path):
    return lambda *flags, out="c.json": CliRunner().invoke(
        command, [str(tmp_path / "run"), "--out", str(tmp_path / out), *flags]
    )


def test_which_rows_count(stored):
    unsure = {"status": "unsure", "score": 0.0}
    counted = [{}, {"score": 0.9}, *(unsure | {"confidence": 0.5, "best_guess": guess} for guess in ("yes", "no"))]
    unanswered = [unsure | {"best_guess": "yes"}, unsure | {"confidence": None}, {"confidence": None}]
    others = [{"status": "timed_out"}, {"reference": None}, {"probe": "typo"}, {"fallback": True}, {"cut_short": True}]
    run = stored(counted + unanswered + others, min_confidence=0.8)
    own = usable_answers(run, list(run.rows.values()))
    assert [answer[:2] for answer in own.answers] == [(0.9, True), (0.9, False), (0.5, True), (0.5, False)]
    assert (own.asked, own.left_out.total()) == (7, 8)


@pytest.mark.parametrize(("kind", "min_confidence"), [("text", 0.8), ("yes_no", 0)])
def test_unjudged_guesses_and_tied_votes_are_no_answers(stored, kind, min_confidence):
    unsure = {"status": "unsure", "score": 0.0, "confidence": 0.5, "best_guess": "yes"}
    run = stored([{}, unsure, unsure | {"kind": kind}], min_confidence=min_confidence)
    assert len(usable_answers(run, list(run.rows.values())).answers) == 1


@pytest.mark.parametrize(
    ("rows", "about", "code", "words"),
    [
        (GOOD, {"missing": 5}, 3, "lacks 5 rows"),
        ([*GOOD, {"score": None}], {}, 3, "unscored"),
        ([{}] * 19, {}, 1, "at least 20 groups"),
        ([{"confidence": None}] * 30, {}, 1, "logprobs"),
        ([{"score": 0.0}] * 30, {}, 1, "too weak"),
    ],
)
def test_no_file_pretends(stored, calibrate, tmp_path, rows, about, code, words):
    stored(rows, **about)
    done = calibrate("--max-error", "0.15")
    assert (done.exit_code, words in done.output, (tmp_path / "c.json").exists()) == (code, True, False)


@pytest.mark.parametrize(
    ("change", "about", "flags", "words"),
    [
        ({}, {"reflect": True}, [], "without --reflect"),
        ({"calibrated": True}, {}, [], "already calibrated"),
        ({}, {"calibration": [{}]}, [], "made with a calibration"),
        ({}, {}, ["--max-false", "clear=0.1"], "no question here can be answered 'clear'"),
        ({"config_id": "other"}, {}, [], "several configurations"),
        ({}, {}, ["--strategy", "vote"], "Use direct"),
    ],
)
def test_a_run_that_is_unlike_a_node_is_refused(stored, calibrate, change, about, flags, words):
    stored([*GOOD, change], **about)
    error = calibrate(*flags).exception
    assert isinstance(error, InputError)
    assert words in str(error)


@pytest.mark.parametrize("value", ["15", "0", "nan"])
def test_max_error_is_a_share(calibrate, value):
    assert "15% is 0.15" in calibrate("--max-error", value).output


def test_a_strategy_that_cannot_be_fitted_can_be_left_out(stored, calibrate, tmp_path):
    stored([{"confidence": None}] * 30 + [row | {"strategy": "vote"} for row in GOOD], temperature=0.7)
    assert "add --strategy vote" in calibrate().output
    assert "temperature 0.7" in calibrate("--strategy", "vote").output
    [fit] = Calibration.from_json((tmp_path / "c.json").read_text()).fits
    assert (fit.strategy, fit.threshold) == ("vote", None)


def said(answer, label, confidence, count, **more):
    return [
        {"answer": answer, "reference": label, "confidence": confidence, "score": float(answer == label)} | more
    ] * count


def written_fit(folder):
    return Calibration.from_json((folder / "c.json").read_text()).fits[0]


def test_a_model_that_always_says_no_is_warned_of_and_fails_max_false(stored, calibrate):
    stored(said("no", "no", 0.9, 475) + said("no", "yes", 0.9, 25))
    done = calibrate("--max-error", "0.15")
    assert done.exit_code == 0
    assert all(words in done.output for words in ("'yes' is never given: none of the 25", "95.0% of the labels"))
    refused = calibrate("--max-error", "0.15", "--max-false", "no=0.2")
    assert (refused.exit_code, "said it to 25 of 25 such rows" in refused.output) == (1, True)


@pytest.mark.parametrize(
    ("yes", "no", "more"), [("yes", "no", {}), ("True", "False", {"kind": "choice", "choices": ("True", "False")})]
)
@pytest.mark.parametrize(
    ("flags", "threshold"),
    [
        (["--max-error", "0.2"], 0.6),
        (["--max-false", "true=10%"], 0.8),
        (["--max-false", "yes=0.1", "--max-error", "0.2"], 0.8),
        (["--max-false", "yes=0.5", "--max-false", "no=0.05"], 0.9),
    ],
)
def test_the_threshold_is_the_lowest_that_keeps_every_limit(
    stored, calibrate, tmp_path, flags, threshold, yes, no, more
):
    sure = said(yes, yes, 0.9, 90, **more) + said(no, no, 0.9, 85, **more)
    stored(sure + said(no, yes, 0.8, 10, **more) + said(yes, no, 0.6, 15, **more))
    done = calibrate(*flags)
    assert (written_fit(tmp_path).guarantee.raw_threshold, "Warning" in done.output) == (threshold, False)


def test_coverage_and_errors_are_printed_for_each_answer(stored, calibrate):
    unsure = [{"status": "unsure", "confidence": None, "reference": "no", "score": 0.0}] * 10
    stored(
        said("yes", "yes", 0.9, 98)
        + said("yes", "no", 0.9, 2)
        + said("no", "no", 0.9, 1)
        + said("no", "yes", 0.6, 40)
        + unsure
    )
    output = calibrate("--max-error", "0.1").output
    lines = [" ".join(line.split()) for line in output.splitlines()]
    assert {"yes 138 98 (71.0%) 100 2 (2.0%)", "no 13 3 (23.1%) 1 0 (0.0%)"} <= set(lines)
    assert "'no' is hardly ever given: 1 of the 13" in output


@pytest.mark.parametrize(("share", "code", "words"), [("0.01", 1, "takes 230 groups"), ("0", 2, "guaranteed share")])
def test_a_false_share_that_the_labels_cannot_show_is_refused(stored, calibrate, share, code, words):
    stored(said("yes", "yes", 0.9, 300) + said("no", "no", 0.9, 30))
    done = calibrate("--max-false", f"yes={share}")
    assert (done.exit_code, words in done.output) == (code, True)


def test_near_identical_frames_give_no_calibration(run, server, calibrate, tmp_path):
    server.script = Say("yes", tokens=[("yes", {"yes": 0.9, "no": 0.1})])
    run(write_rows(tmp_path, [{"answer": "yes"}] * 25))
    done = calibrate("--max-error", "0.15")
    assert (done.exit_code, "25 pictures form 1 group" in done.output) == (1, True)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda n: {"question": ("Is it red?", "is it  RED")[n % 2]}, [("is it red", ())]),
        (lambda n: {"question": f"Is it {n % 2}?"}, [("is it 0", ()), ("is it 1", ())]),
        (lambda n: {"question": "Which?", "kind": "choice", "choices": ("B", "a")}, [("which", ("a", "b"))]),
        (lambda n: {"question": "Which?", "kind": "choice", "choices": (str(n), "a")}, [("which", None)]),
        (lambda n: {"question": f"Is it {n}?"}, []),
    ],
)
def test_a_fit_names_its_questions_when_they_are_few_and_fixed(stored, calibrate, tmp_path, change, expected):
    stored([*map(change, range(30)), {"kind": "count", "question": "How many?", "reference": None}])
    calibrate()
    scope = written_fit(tmp_path).scope
    assert [(question.text, question.choices) for question in scope.questions] == expected
    assert scope.kinds == (change(0).get("kind", "yes_no"),)


def test_only_a_calibration_is_overwritten(stored, calibrate, tmp_path):
    run, file = stored(GOOD), tmp_path / "c.json"
    for other in ("run/run.json", "run"):
        assert "not a calibration" in str(calibrate(out=other).exception)
    assert RunFolder(run.folder).manifest == run.manifest
    calibrate()
    whole = file.read_text()
    assert "still the earlier file" in calibrate("--max-error", "0.01").output
    file.write_text(whole[:100])
    assert (calibrate().exit_code, file.read_text()) == (0, whole)


def test_from_an_evaluation_to_a_file_and_its_benchmark(run, server, tmp_path):
    def always_yes_but_sure_only_of_red(call):
        sure = 0.99 if call.pixels[0, 0, 0] > 100 else 0.8
        return Say("yes", tokens=[("yes", {"yes": sure, "no": 1 - sure})])

    server.script = always_yes_but_sure_only_of_red
    done = run(write_rows(tmp_path, in_own_groups([{"answer": "yes"}, {"answer": "no"}] * 25)), {"min_confidence": 0.9})
    written = insightsee("calibrate", tmp_path / "run", "--out", tmp_path / "c.json", "--max-error", 0.15)
    assert (written.returncode, "answers 50.0% of the questions, with 0.0%" in written.stdout) == (0, True)
    [fit] = Calibration.from_json((tmp_path / "c.json").read_text()).fits
    sure, doubtful = done.rows["q0"], done.rows["q1"]
    assert (fit.config_id, fit.model, fit.rows, doubtful["status"]) == (sure["config_id"], "scripted", 50, "unsure")
    assert fit.confidence(doubtful["confidence"]) < 0.1 < 0.9 < fit.threshold == fit.confidence(sure["confidence"])

    script = [sys.executable, ROOT / "benchmarks/calibration.py", tmp_path / "run"]
    measured = subprocess.run(script, capture_output=True, text=True, check=True, env={"PYTHONPATH": str(ROOT)})
    assert all(words in measured.stdout for words in ("0.405 before", "0.000, 50.0% answered", "half: 100.0%"))


def test_a_round_of_several_stations_gives_one_fit_that_holds_at_each(run, server, calibrate, make_engine, tmp_path):
    places = {"pump": pump(), "door": clutter(1)}
    questions = {
        name: {"question": f"Is the {name} fine?", "station": saved(tmp_path / f"{name}.png", seen(place))}
        for name, place in places.items()
    }
    questions["light"] = {"question": "Is the light on?"}
    settings = {"question_names": list(questions), "questions": questions, "strategy": "direct"}
    visits = [("pump", "pump"), ("door", "door"), ("light", "pump")] * 7 + [("pump", "door")]
    rows = [{"question": name, "image": f"{at}.png", "answer": "yes"} for name, at in visits]
    (tmp_path / "round.jsonl").write_text("\n".join(map(json.dumps, in_own_groups(rows))))
    server.script = Say("yes", tokens=[("yes", {"yes": 0.9, "no": 0.1})])
    plain = next(row for row in run(tmp_path / "round.jsonl", settings).lines if row["name"] == "light")

    assert calibrate().exit_code == 0
    assert (written_fit(tmp_path).rows, written_fit(tmp_path).config_id) == (21, plain["config_id"])
    engine = make_engine(**settings, calibration=str(tmp_path / "c.json"))
    assert all(engine.ask(Question(name, image=tmp_path / f"{at}.png")).calibrated for name, at in visits[:3])


def test_the_taught_questions_of_a_round_are_left_out_unless_they_are_asked_for(stored, calibrate, tmp_path):
    stored(GOOD + [{"strategy": "taught"}] * 5)
    assert "The rows of taught are left out" in calibrate().output
    assert (written_fit(tmp_path).strategy, written_fit(tmp_path).rows) == ("direct", 60)
    assert "does not apply to the strategy taught" in str(calibrate("--strategy", "taught").exception)
