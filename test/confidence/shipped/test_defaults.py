"""What an Engine does about confidence when the user has set nothing, and how the user's own settings win."""

import pytest

from insightsee_ros import Frame, Settings, SettingsError, Status
from insightsee_ros.agents.tools import writing
from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from support.calibrations import fit_of, identity_of, said, ship, write_calibration
from support.pictures import quadrants
from support.server import HANG, RESET, ScriptedServer
from support.tools import believes

COUNT, TEXT = "How many pallets are there?", "What is on the floor?"


@pytest.fixture
def shipping(monkeypatch, tmp_path, make_engine):
    """The scripted model gets a shipped fit. It turns 0.9 into 0.75 and 0.8 into two thirds."""

    def for_strategy(strategy="direct"):
        ship(monkeypatch, tmp_path, identity_of(make_engine(strategy=strategy)), yes_no=0.7, count=0.6)

    return for_strategy


@pytest.mark.parametrize(
    ("text", "word", "probability", "status"),
    [
        (COUNT, "4", 0.35, Status.UNSURE),
        (COUNT, "4", 0.6, Status.ANSWERED),
        (TEXT, "oil", 0.02, Status.UNSURE),
        (TEXT, "oil", 0.35, Status.ANSWERED),
        ("Is the door open?", "yes", 0.4, Status.UNSURE),
    ],
)
def test_a_guess_of_an_uncalibrated_model_is_unsure(ask, text, word, probability, status):
    decision = ask(said(word, probability), text)
    assert (decision.status, decision.best_guess, decision.calibrated) == (status, word, False)
    assert decision.guess_withheld == ("min_confidence" in decision.message) == (status is Status.UNSURE)


def test_a_server_without_logprobs_answers_even_on_a_small_share_of_the_votes(ask, shipping):
    shipping("vote")
    assert ask("4", COUNT).answer == "4"
    assert not ask("4", COUNT, strategy="vote").calibrated
    ballots = iter("44567")
    decision = ask(lambda call: next(ballots), COUNT, strategy="vote", settings={"votes": 5})
    assert (decision.answer, decision.confidence) == ("4", pytest.approx(0.4))


def test_each_kind_has_its_own_limit_on_the_calibrated_confidence(ask, shipping):
    shipping()
    count, door = ask(said("4", 0.8), COUNT), ask(said("yes", 0.8))
    as_choices = ask(said("yes", 0.8), "Is the door open?", ("Yes", "No"))
    assert [own.status for own in (count, door, as_choices)] == [Status.ANSWERED, Status.UNSURE, Status.UNSURE]
    for decision in (count, door, as_choices):
        assert (decision.confidence, decision.raw_confidence) == pytest.approx((2 / 3, 0.8))
        assert decision.calibrated


def named(**options):
    return {"question_names": ["door"], "questions": {"door": {"question": "Is the door open?"} | options}}


@pytest.mark.parametrize(
    ("settings", "options", "status"),
    [
        (named(), {}, Status.UNSURE),
        ({"min_confidence": 0}, {}, Status.ANSWERED),
        ({}, {"min_confidence": 0}, Status.ANSWERED),
        (named(min_confidence=0), {}, Status.ANSWERED),
        ({"min_confidence": 0.6}, {}, Status.ANSWERED),
        ({"min_confidence": 0}, {"min_confidence": 0.75}, Status.UNSURE),
    ],
)
def test_the_users_min_confidence_replaces_the_limit_but_not_the_curve(ask, shipping, settings, options, status):
    shipping()
    decision = ask(said("yes", 0.8), settings=settings, **options)
    assert (decision.status, decision.confidence) == (status, pytest.approx(2 / 3))


def test_the_users_calibration_or_none_at_all_replaces_both(ask, shipping, make_engine, tmp_path):
    shipping()
    file = write_calibration(tmp_path / "own.calibration", fit_of(identity_of(make_engine(strategy="direct"))))
    own = {"calibration": file, "strategy": "direct"}
    assert ask(said("yes", 0.2), settings=own).answer == "yes"
    for settings in ({"calibration": ""}, named(calibration="")):
        decision = ask(said("yes", 0.2), settings=settings)
        assert (decision.answer, decision.calibrated) == ("yes", False)
    assert ask(said("yes", 0.8), settings=own | named(calibration="auto")).guess_withheld


@pytest.mark.parametrize(
    ("text", "settings", "options"),
    [
        (TEXT, {}, {}),
        (COUNT, {"max_image_side": 300}, {}),
        (COUNT, {"model": "another"}, {}),
        (COUNT, {}, {"temperature": 0.5}),
        (COUNT, {}, {"strategy": "vote"}),
        (COUNT, {}, {"image": None, "images": [Frame(quadrants())] * 2}),
        (COUNT, {}, {"image": Frame(quadrants(), rendering=RENDERINGS["depth"])}),
    ],
)
def test_where_the_fit_does_not_hold_it_is_left_out_in_silence(ask, shipping, caplog, text, settings, options):
    shipping()
    decision = ask(said("4", 0.55), text, settings=settings, **options)
    assert (decision.answer, decision.calibrated, decision.raw_confidence) == ("4", False, None)
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_it_holds_for_a_fallback_that_it_was_fitted_on(ask, shipping, cleanup):
    shipping()
    fallback = {"base_url": cleanup(ScriptedServer(said("yes", 0.9))).url, "model": "scripted"}
    decision = ask(RESET, settings={"model": "another", "fallback": fallback, "max_retries": 0})
    assert (decision.fallback, decision.answer, decision.confidence) == (True, "yes", pytest.approx(0.75))


@pytest.mark.parametrize(("probability", "status"), [(0.6, Status.ANSWERED), (0.3, Status.UNSURE)])
def test_an_answer_that_was_cut_short_has_only_the_limit_of_an_uncalibrated_model(ask, shipping, probability, status):
    shipping("vote")
    calls = iter([said("4", probability)])
    decision = ask(lambda call: next(calls, HANG), COUNT, strategy="vote", timeout=2)
    assert (decision.cut_short, decision.calibrated, decision.status) == (True, False, status)


def test_a_small_models_debate_that_is_cut_short_before_any_proposal_gives_no_guess(ask):
    leaning = believes("a1", 0.36)
    asked = (lambda call: HANG if call.template == "propose" else leaning(call)), "Which bay is it?", ("a1", "a2", "a3")
    decision = ask(*asked, strategy="debate", timeout=5, settings={"reply_style": "separate"})
    assert (decision.cut_short, decision.status) == (True, Status.UNSURE)


def test_it_does_not_hold_once_a_tool_has_failed(ask, shipping, monkeypatch):
    shipping("debate")
    asked = said("yes", 0.9), "Does the sign say STOP?"
    monkeypatch.setattr(writing, "read_writing", lambda scene: [])
    assert ask(*asked, strategy="debate").calibrated
    monkeypatch.setattr(writing, "read_writing", lambda scene: 1 / 0)
    decision = ask(*asked, strategy="debate")
    assert (decision.answer, decision.calibrated) == ("yes", False)


def test_a_damaged_file_is_reported_once_and_stops_nothing(ask, shipping, tmp_path, caplog):
    shipping()
    (tmp_path / "model.json").write_text("{")
    assert [ask(said("yes", 0.8)).answer for _ in range(2)] == ["yes", "yes"]
    assert caplog.text.count("is damaged") == 1


def test_the_only_negative_min_confidence_is_the_default():
    assert Settings(min_confidence=-1).min_confidence == Settings().min_confidence
    with pytest.raises(SettingsError, match="from 0 to 1, or -1"):
        Settings(min_confidence=-0.5)
