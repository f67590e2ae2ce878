import json

import numpy as np
import pytest

from insightsee_ros import Engine, Frame, Question, Roi, Settings, Status
from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from insightsee_ros.data.records.recorder import Recorder
from insightsee_ros.settings.validation import nest
from insightsee_ros.settings.watch import Watch
from insightsee_ros.watches.watcher import Watcher
from support.cameras import Cameras
from support.classifiers import (
    QUESTION,
    SIDEWAYS,
    clear_bay,
    covered_bay,
    occupied_bay,
    published,
    taught_settings,
    write_classifier,
)
from support.processes import until
from support.server import HANG

pytestmark = pytest.mark.downloads

BAY = {"question": "How is the bay?", "kind": "choice", "answers": ("clear", "taken")}


@pytest.fixture
def file(tmp_path):
    return write_classifier(tmp_path / "bay.classifier")


@pytest.fixture
def taught(make_engine, file):
    return lambda **settings: make_engine(**{"classifiers": [str(file)], "strategy": "taught"} | settings)


def about(pixels, text=QUESTION, *choices, **options):
    return Question(text, choices, image=Frame(pixels), **options)


def test_the_public_engine_answers_without_a_language_model(file, server):
    with Engine(Settings(base_url=server.url).changed(taught_settings(file, expect="yes"))) as engine:
        assert engine.load().result() == {}
        turns = []
        clear = engine.ask(about(clear_bay(), "bay"), on_turn=turns.append)
        occupied = engine.ask(about(occupied_bay(), "is the bay  clear"))
    assert [(each.answer, each.as_expected) for each in (clear, occupied)] == [("yes", True), ("no", False)]
    assert (clear.question, clear.strategy, clear.model, clear.usage.calls) == (QUESTION, "taught", "dinov2-small", 0)
    assert clear.confidence == max(clear.probabilities) > 0.5
    assert [(turn.agent, turn.step, turn.answer) for turn in turns] == [("classifier", "classify", "yes")]
    assert (clear.turns, server.calls) == (tuple(turns), [])


def test_a_doubt_is_unsure_and_says_why(taught):
    decision = taught().ask(about(covered_bay()))
    assert (decision.status, decision.answer, decision.as_expected) == (Status.UNSURE, "", False)
    assert (decision.strategy, decision.turns[0].answer) == ("taught", "")
    assert decision.message.startswith(decision.turns[0].text)
    assert "teach again" in decision.message


def test_a_doubt_goes_to_on_doubt_under_the_same_config_id(taught, server):
    engine = taught(on_doubt="direct")
    sure, passed = engine.ask(about(occupied_bay())), engine.ask(about(covered_bay()))
    assert [(each.answer, each.strategy) for each in (sure, passed)] == [("no", "taught"), ("yes", "direct")]
    assert [(turn.index, turn.agent) for turn in passed.turns] == [(0, "classifier"), (1, "decider")]
    assert (passed.model, len(server.calls)) == ("scripted", 1)
    assert sure.config_id == passed.config_id


def test_the_config_id_follows_both_halves_but_not_the_file_s_name(taught, tmp_path):
    def config_id(**settings):
        return taught(**settings).ask(about(clear_bay())).config_id

    copy, other = write_classifier(tmp_path / "copy"), write_classifier(tmp_path / "other", pictures=31)
    assert config_id() == config_id(classifiers=[str(copy)]) == config_id(model="unused")
    unrelated = write_classifier(tmp_path / "door", question="Is the door open?")
    assert config_id() == config_id(classifiers=[str(copy), str(unrelated)])
    variants = [{}, {"classifiers": [str(other)]}, {"on_doubt": "vote"}, {"on_doubt": "vote", "votes": 5}]
    assert len({config_id(**settings) for settings in variants}) == len(variants)


def test_on_doubt_is_an_option_and_a_live_setting(taught):
    engine = taught()
    assert engine.ask(about(covered_bay(), on_doubt="Direct")).strategy == "direct"
    engine.update(on_doubt="vote")
    assert engine.ask(about(covered_bay())).strategy == "vote"
    assert engine.ask(about(covered_bay(), on_doubt="unsure")).status is Status.UNSURE


@pytest.mark.parametrize(("name", "cause"), [("taught", "on_doubt"), ("os:getcwd", "it was not imported")])
def test_a_request_cannot_pass_a_doubt_to_anything_else(taught, name, cause):
    decision = taught().ask(about(clear_bay(), on_doubt=name))
    assert (decision.status, cause in decision.message) == (Status.BAD_REQUEST, True)


def test_min_confidence_adds_to_the_classifier_s_own_thresholds(taught):
    decision = taught().ask(about(clear_bay(), min_confidence=1.0))
    assert (decision.status, decision.best_guess) == (Status.UNSURE, "yes")
    assert "min_confidence is 1" in decision.message


def test_a_question_without_a_classifier_needs_on_doubt(taught, question):
    refused, passed = taught().ask(question()), taught(on_doubt="direct").ask(question())
    assert refused.status is Status.BAD_REQUEST
    assert f"no classifier answers 'Is the door open?'. They answer {QUESTION!r}" in refused.message
    assert (passed.answer, passed.strategy, len(passed.turns)) == ("yes", "direct", 1)


def test_it_is_answered_while_a_debate_holds_the_model_and_the_queue_is_full(taught, server, question):
    server.script = HANG
    engine = taught(on_doubt="direct", max_concurrent=1, max_queue=1)
    debates = [engine.submit(question(strategy="debate")) for _ in range(2)]
    until(lambda: server.calls and engine.pipeline.queue.open == 2)
    assert engine.ask(about(clear_bay())).answer == "yes"
    doubted = engine.ask(about(covered_bay()))
    assert (doubted.status, doubted.turns[0].agent) == (Status.BUSY, "classifier")
    assert not any(debate.decision.done() for debate in debates)


def test_a_doubted_guess_is_not_the_answer_at_the_deadline(taught, server):
    server.script = HANG
    decision = taught(on_doubt="debate", cut_short=True).ask(about(covered_bay(), timeout=2.0))
    assert (decision.status, decision.answer) == (Status.TIMED_OUT, "")


def test_a_dead_camera_is_a_failure_and_not_a_doubt(taught, server):
    decision = taught(sources=Cameras().sources, on_doubt="direct", frame_wait=0.0).ask(Question(QUESTION))
    assert (decision.status, server.calls) == (Status.NO_FRAME, [])


def test_the_agents_can_be_asked_about_the_frame_that_the_classifier_saw(taught, server):
    (cameras := Cameras()).send(pixels=clear_bay())
    engine = taught(sources=cameras.sources)
    first = engine.ask(Question(QUESTION, request_id="a"))
    cameras.send(pixels=occupied_bay(), stamp=99.9)
    second = engine.ask(Question("Is it dry?", same_frames_as="a", strategy="direct"))
    assert (first.answer, second.header) == ("yes", first.header)
    assert np.abs(server.calls[0].pixels - clear_bay().astype(int)).mean() < 5


@pytest.mark.parametrize(
    ("choices", "answer", "choice"), [((), "clear", 0), (("Taken", "Clear"), "Clear", 1), (("clear", "full"), "", -1)]
)
def test_choices_are_the_classifier_s_in_any_order_and_case(taught, file, choices, answer, choice):
    write_classifier(file, **BAY)
    decision = taught().ask(about(clear_bay(), BAY["question"], *choices))
    assert (decision.answer, decision.choice) == (answer, choice)
    assert answer or (decision.status is Status.BAD_REQUEST and "answers clear or taken" in decision.message)


def test_a_watch_knows_the_classifier_s_choices(taught, file):
    write_classifier(file, **BAY)
    (cameras := Cameras()).send(pixels=occupied_bay())
    engine, decisions = taught(sources=cameras.sources), []
    for awaited in ("taken", "tkaen"):
        engine.start(watcher := Watcher(engine, Watch(Question(BAY["question"]), until=awaited)))
        decisions.append(watcher.decision.result(60))
    assert [(each.status, each.answer) for each in decisions] == [(Status.ANSWERED, "taken"), (Status.BAD_REQUEST, "")]


@pytest.mark.parametrize(
    ("setup", "options", "cause"),
    [
        ({"rotation": 0}, {"cameras": ["side"]}, "rotation 0, but the camera side has rotation 90"),
        ({"rendering": RENDERINGS["thermal"]}, {}, "thermal pictures, but the camera default gives ordinary pictures"),
        ({"roi": Roi(1, 2, 50, 50)}, {}, "Set the question's rois to [1, 2, 50, 50]"),
        ({}, {"cameras": ["default", "side"]}, "judges one picture, but the question has 2"),
    ],
)
def test_a_frame_that_was_prepared_otherwise_is_refused(taught, file, server, setup, options, cause):
    write_classifier(file, setup=setup)
    front, side = Cameras(), Cameras("side", rotation=90)
    front.send(pixels=clear_bay()), side.send("side", clear_bay())
    engine = taught(sources=front.sources | side.sources, camera_names=["side"], on_doubt="direct")
    decision = engine.ask(Question(QUESTION, **options))
    assert (decision.status, cause in decision.message, server.calls) == (Status.BAD_REQUEST, True, [])


def test_a_picture_stands_for_its_camera_s_frame_unless_it_is_marked_as_prepared(make_engine, file):
    engine = make_engine(**nest(taught_settings(file) | SIDEWAYS))
    asked = [about(published(clear_bay()), "bay"), about(clear_bay(), "bay", rois=[Roi()])]
    frame, prepared = map(engine.ask, asked)
    assert (frame.answer, frame.probabilities) == ("yes", prepared.probabilities)


def test_a_doubt_about_an_unprepared_frame_names_what_is_missing(taught, file):
    write_classifier(file, setup={"rotation": 90, "roi": Roi(20, 30, 240, 320)})
    engine = taught()
    assert "the region [20, 30, 240, 320] and rotation 90" in engine.ask(about(published(clear_bay()))).message
    assert engine.ask(about(clear_bay())).answer == "yes"


@pytest.mark.parametrize(
    ("settings", "is_loaded"),
    [
        ({}, False),
        ({"questions.bay.on_doubt": "debate"}, True),
        ({"on_doubt": "debate"}, True),
        ({"strategy": "debate"}, True),
        ({"question_names": ["bay", "door"], "questions.door.question": "Is it open?"}, True),
        ({"watch_names": ["door"], "watches.door.question": "Is it open?"}, True),
        ({"watch_names": ["bay"], "watches.bay.question": "bay"}, False),
    ],
)
def test_the_model_is_loaded_at_the_start_only_if_the_settings_reach_it(
    make_engine, file, question, settings, is_loaded
):
    engine = make_engine(sources=Cameras().sources, **nest(taught_settings(file) | settings))
    assert bool(engine.load().result()) == is_loaded
    assert engine.ask(question(strategy="direct")).answer == "yes"


@pytest.mark.parametrize("on_doubt", ["unsure", "direct"])
def test_the_record_of_a_doubt_outlasts_those_of_later_answers(taught, tmp_path, on_doubt):
    engine, recorder = taught(on_doubt=on_doubt), Recorder(str(tmp_path / "records"), max_mb=0.2)
    engine.observe(recorder.observe)
    engine.ask(about(covered_bay(), request_id="doubt"))
    for number in range(12):
        engine.ask(about(clear_bay(), request_id=str(number)))
    recorder.close()
    doubt, *answers = sorted((tmp_path / "records").iterdir())
    record = json.loads((doubt / "record.json").read_text())
    assert (record["decision"]["request_id"], record["images"]) == ("doubt", ["1.jpg"])
    assert record["decision"]["turns"][0]["agent"] == "classifier"
    assert 0 < len(answers) < 12
