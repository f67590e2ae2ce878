"""Each folder here has the names that one release documented, and files that it stored."""

import json
import shutil
from ast import literal_eval

import pytest

from insightsee_ros import Engine, Frame, Pose, Question, Settings, Status, __version__
from insightsee_ros.data.datasets.dataset import open_dataset
from insightsee_ros.evaluation.report.summary import summarise
from insightsee_ros.evaluation.results.run_folder import RunFolder
from support import release
from support.datasets import picture, shows_red
from support.processes import insightsee


def releases_with(name):
    return sorted(file.parent.name for file in release.RELEASES.glob(f"*/{name}"))


@pytest.fixture(params=releases_with("promises.txt"))
def stored(request, tmp_path, server):
    server.script = release.script
    return shutil.copytree(release.RELEASES / request.param, tmp_path / "stored")


def read(path):
    return json.loads(path.read_text())


def as_far_as(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict):
        return {key: as_far_as(value, new[key]) for key, value in old.items()}
    if isinstance(old, list):
        return [as_far_as(*pair) for pair in zip(old, new, strict=True)]
    return old if isinstance(old, float) and new == pytest.approx(old) else new


def test_this_version_is_pinned():
    assert (release.RELEASES / __version__ / "promises.txt").exists()


def test_every_message_parameter_flag_and_public_name_is_kept(stored):
    now = set(release.promises())
    needed = dict(line.split(" needs ") for line in now if " needs " in line)

    def needs_less(line):
        name, _, then = line.partition(" needs ")
        return then and name in needed and set(literal_eval(needed[name])) < set(literal_eval(then))

    assert not [
        line for line in (stored / "promises.txt").read_text().splitlines() if not (line in now or needs_less(line))
    ]


def rows_of(run):
    lines = map(json.loads, (run / "results.jsonl").read_text().splitlines())
    return {(row["id"], row["strategy"], row["repeat"]): row for row in lines}


def test_a_run_opens_whole_and_gives_the_same_report(stored):
    for folder in [stored / "run", *stored.glob("run-*"), *stored.glob("round/run")]:
        rows, run = rows_of(folder), RunFolder.finished(folder)
        assert {key: as_far_as(rows[key], json.loads(run.full_row(key).to_json())) for key in run.rows} == rows

        summary = read(folder / "summary.json")
        assert as_far_as(summary, json.loads(json.dumps(summarise([run])))) == summary
        assert insightsee("report", folder).returncode == 0


def test_a_run_is_a_baseline(stored, server):
    done = release.evaluate(stored, server, "--baseline", "run", "--max-broken", 0, out="again")
    assert done.returncode == 0, done.stderr
    assert read(stored / "again" / "run.json")["baseline"] == "run"
    assert len((stored / "again" / "results.baseline.jsonl").read_text().splitlines()) == len(rows_of(stored / "run"))


def test_a_run_is_resumed_or_left_as_it_is(stored, server):
    before = {file: file.read_bytes() for file in (stored / "run").glob("r*.json*")}
    done = release.evaluate(stored, server)
    if read(stored / "run" / "run.json")["format_version"] == 1:
        assert (done.returncode, "--baseline run" in done.stderr) == (2, True)
        assert before == {file: file.read_bytes() for file in before}
    else:
        assert (done.returncode, server.calls) == (0, [])


def test_a_run_is_calibrated_and_the_calibration_holds(stored, make_engine):
    done = insightsee("calibrate", "run", "--out", "again.json", "--max-error", 0.2, cwd=stored)
    assert done.returncode == 0, done.stderr
    engine = make_engine(strategy="direct", calibration=str(stored / "again.json"))
    assert engine.ask(Question("Is it red?", image=Frame(picture(True)))).calibrated


@pytest.mark.downloads
@pytest.mark.parametrize("stored", releases_with("bay.classifier"), indirect=True)
def test_a_classifier_gives_the_same_answers(stored):
    done = release.evaluate_taught(stored, out="again")
    assert done.returncode == 0, done.stderr
    then, now = rows_of(stored / "run-taught"), rows_of(stored / "again")
    assert sorted(row["status"] for row in then.values()) == ["answered", "answered", "unsure"]
    for key, row in then.items():
        assert all(now[key][name] == row[name] for name in ("status", "answer"))
        assert now[key]["confidence"] == pytest.approx(row["confidence"], abs=0.001)


@pytest.mark.downloads
@pytest.mark.parametrize("stored", releases_with("round"), indirect=True)
def test_a_normal_scene_at_a_station_and_a_gauge_give_the_same_answers(stored):
    done = release.evaluate_round(stored / "round", "again")
    assert done.returncode == 0, done.stderr
    then, now = (
        {key: (row["status"], row["answer"]) for key, row in rows_of(stored / "round" / run).items()}
        for run in ("run", "again")
    )
    assert sorted(status for status, _ in then.values()) == ["answered", "answered", "answered", "unsure"]
    assert now == then


@pytest.mark.downloads
@pytest.mark.parametrize("version", releases_with("memory"))
def test_a_memory_gives_the_same_sighting_and_takes_new_frames(version, tmp_path):
    shutil.copytree(release.RELEASES / version / "memory", tmp_path / "memory")
    with Engine(Settings(memory=str(tmp_path / "memory"), timeout=280, allow_blank_frames=True)) as engine:
        assert [sighting.pose for sighting in engine.recall("cup").sightings] == [Pose((1.0, 2.0, 0.0))]
        assert engine.remember(Frame(picture(True)))
    assert len(list(tmp_path.glob("memory/*/*.jpg"))) == 3


def test_a_calibration_still_fits_and_abstains(stored, make_engine):
    engine = make_engine(strategy="direct", calibration=str(stored / "fit.json"))
    red, blue = (engine.ask(Question("Is it red?", image=Frame(picture(red)))) for red in (True, False))
    assert (red.status, red.calibrated, blue.status) == (Status.ANSWERED, True, Status.UNSURE)
    assert blue.confidence < 0.1 < 0.9 < red.confidence


def test_a_record_is_a_dataset_and_a_decision_keeps_its_json(stored, make_engine):
    with open_dataset(stored / "records") as dataset:
        [item] = dataset.items()
        assert (item.question, item.context, shows_red(item)) == ("Is it red?", "It is day.", True)

    [then] = (read(file)["decision"] for file in stored.glob("records/*/record.json"))
    now = make_engine().ask(Question(item.question, image=stored / "red.png", context=item.context, request_id="first"))
    now = json.loads(now.to_json())
    assert then.keys() <= now.keys()
    assert then["turns"][0].keys() <= now["turns"][0].keys()
    assert (now["status"], now["answer"]) == ("answered", "yes")
