"""What `teach --normal` learns, and what it tells the user."""

import tempfile

import numpy as np
import pytest

from insightsee_ros import Frame, Question
from insightsee_ros.answerers.taught.taught_file import TaughtFile
from insightsee_ros.answerers.taught.unusual.bank import DIMENSIONS
from insightsee_ros.answerers.taught.unusual.difference import Difference, Usual
from insightsee_ros.answerers.taught.unusual.patches import FEATURES, Light, Patches, grid_for
from insightsee_ros.data.records.recorder import Recorder
from insightsee_ros.teaching.motion import moving_view
from insightsee_ros.teaching.unusual import teach as teaching
from insightsee_ros.teaching.unusual.fitting import fit_bank
from insightsee_ros.teaching.unusual.limits import choose_limits
from support.rooms import QUESTION, normal_rows, room, taught_room, teach_normal

LIGHT = Light(100, 0.5, 0.05)
BIN = ((70, 96, 16, 22), (30, 60, 200))


def judge(file, pixels):
    with tempfile.NamedTemporaryFile(buffering=0) as stored:
        stored.write(file)
        return TaughtFile(stored.name).judge(Frame(pixels))[:2]


def test_too_few_pictures_are_refused_with_the_cure():
    summary, file = teach_normal(normal_rows(4))
    assert (file, "too few normal pictures: 4" in summary.refusal, "Add more" in summary.refusal) == (b"", True, True)


@pytest.mark.downloads
def test_the_summary_says_what_the_limits_rest_on():
    summary, _ = taught_room()
    assert (summary.normal_pictures.passed, summary.drawn_objects.passed, summary.suspect_labels) == (8, 0, [])
    assert "These limits rest on the 8 normal pictures, held out in 5 groups" in "\n".join(summary.lines())
    assert "near-identical" in summary.warnings[0]


@pytest.mark.downloads
def test_a_passer_by_is_named_and_does_not_blind_it():
    summary, file = teach_normal([*normal_rows(), {"pixels": room(50, person=((90, 70, 10, 40), (60, 60, 70)))}])
    assert [own.row for own in summary.suspect_labels] == ["row8"]
    assert judge(file, room(person=((160, 90, 10, 40), (60, 60, 70)))) == ("yes", "")


@pytest.mark.downloads
def test_a_recorded_false_alarm_does_not_come_back_though_the_file_cannot_keep_every_picture(
    make_engine, tmp_path, monkeypatch
):
    (first := tmp_path / "first.classifier").write_bytes(taught_room().file)
    engine, recorder = make_engine(classifiers=[str(first)], strategy="taught"), Recorder(str(tmp_path / "r"), max_mb=9)
    engine.observe(recorder.observe)
    assert engine.ask(Question(QUESTION, image=Frame(room(bin=BIN)))).answer == "yes"
    engine.close()
    recorder.close()
    [record] = (path for path in recorder.folder.iterdir() if path.is_dir())
    (recorder.folder / "labels.csv").write_text(f"id,answer\n{record.name},no\n")

    monkeypatch.setattr(teaching, "_MAX_BYTES", 6 * 192 * DIMENSIONS)  # six examples for each place
    summary, file = teach_normal(normal_rows(), recorder.folder)
    assert (summary.records, summary.suspect_labels) == (1, [])
    assert [judge(file, own) for own in (room(bin=BIN), room(7, bin=BIN, light=0.9), room())] == [("no", "")] * 3
    assert judge(file, room(bin=BIN, extinguisher=None)) == ("yes", "")


@pytest.mark.downloads
def test_labelled_changes_are_tested_and_not_learned():
    changes = [{"pixels": pixels, "answer": "yes"} for pixels in (room(20, bin=BIN), room(21))]
    summary, file = teach_normal(normal_rows() + changes)
    assert (summary.labelled_changes.flagged, summary.labelled_changes.passed) == (1, 1)
    assert [own.row for own in summary.suspect_labels] == ["row9"]
    assert judge(file, room(bin=BIN)) == ("yes", "")


@pytest.mark.downloads
@pytest.mark.parametrize("area", [np.s_[24:62, 18:42], np.s_[30:48]], ids=["small", "wide"])
def test_a_narrow_region_notices_that_its_subject_is_gone(area):
    _, file = teach_normal([{"pixels": room(seed)[area]} for seed in range(5)])
    assert [judge(file, own[area]) for own in (room(light=0.9), room(extinguisher=None))] == [("no", ""), ("yes", "")]


def test_only_subtle_labelled_changes_move_the_limits():
    usual = Usual(spot=1, area=1, level=1, median_level=1, light=LIGHT)

    def limits(drawn, *labelled):
        first, *others = (Difference(1, np.full((1, 1), own, np.float32), LIGHT) for own in (drawn, *labelled))
        chosen = choose_limits(usual, is_steady=False, drawn=[first], labelled=others)
        return chosen.max_normal, chosen.min_flagged

    assert limits(9) == limits(9, 20) == limits(9, 0.5)
    assert limits(9)[1] > limits(2)[1] > limits(9, 1.6)[1] > limits(9, 1.6)[0] >= 1


@pytest.mark.parametrize(("reach", "moves"), [(1, False), (12, True)])
def test_a_view_that_moves_is_pointed_to_a_station(labels_of, reach, moves):
    shifts = np.random.default_rng(0).uniform(-reach, reach, (8, 2))
    labels = labels_of([{"pixels": room(shift=shift), "answer": "no"} for shift in shifts])
    assert ("`station`" in moving_view(labels)) == moves


@pytest.mark.parametrize("size", [(1280, 720), (720, 1280), (1900, 40), (12, 9), (1, 1), (28, 56)])
def test_any_shape_gets_a_grid_of_bounded_size(size):
    rows, columns = grid_for(*size, 576)
    assert (48 <= rows * columns <= 576, min(rows, columns) >= 4, columns >= rows) == (True, True, size[0] >= size[1])


def test_what_no_picture_showed_is_neither_learned_nor_judged():
    random, everywhere = np.random.default_rng(0), np.ones((6, 8), bool)
    scene, left = random.normal(0, 0.1, (6, 8, FEATURES)), np.indices((6, 8))[1] < 5

    def picture(features, visible):
        return Patches((features + random.normal(0, 0.01, scene.shape)).astype(np.float16), visible, LIGHT)

    other = np.where(left[..., None], scene, -scene)
    partial = [picture(other, left) for _ in range(6)]
    distances = fit_bank(partial, max_bytes=10**6).distances(picture(scene, everywhere))
    assert (np.isnan(distances) == ~left).all()
    bank = fit_bank([*partial, picture(scene, everywhere)], max_bytes=10**6)
    distances = bank.distances(picture(other, everywhere))
    assert distances[~left].min() > 10 * distances[left].max()
