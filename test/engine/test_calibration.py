"""An Engine with a calibration."""

from pathlib import Path

import pytest

from insightsee_ros import Question, SettingsError, Status
from insightsee_ros.confidence.file import Calibration, FittedQuestion, Guarantee, Scope
from insightsee_ros.networks import ocr
from support.calibrations import fit_of, identity_of, write_calibration
from support.cameras import Cameras
from support.server import HANG, RESET, Http, Say, ScriptedServer, by_speaker


def yes(p):
    return Say("yes", [("yes", {"yes": p, "no": 1 - p})])


@pytest.fixture
def calibration(make_engine, tmp_path):
    def make(threshold=None, strategy="direct", scope=None):
        figures = {"max_error": 0.1, "level": 0.9, "share_answered": 0.5, "observed_error": 0.05}
        guarantee = Guarantee(raw_threshold=threshold, **figures) if threshold else None
        fit = fit_of(identity_of(make_engine(strategy=strategy)), guarantee=guarantee, scope=scope)
        return {"calibration": write_calibration(tmp_path / "fit.json", fit), "strategy": strategy}

    return make


def test_confidence_and_probabilities_are_calibrated(ask, calibration):
    decision = ask(yes(0.9), settings=calibration())
    assert (decision.answer, decision.calibrated, decision.confidence) == ("yes", True, pytest.approx(0.75))
    assert decision.probabilities == pytest.approx((0.75, 0.25))


@pytest.mark.parametrize(
    ("reply", "least", "status"),
    [
        (yes(0.9), 0.0, Status.ANSWERED),
        (yes(0.8), 0.0, Status.UNSURE),
        (yes(0.8), 0.1, Status.UNSURE),
        (yes(0.9), 0.8, Status.UNSURE),
        ("yes", 0.0, Status.UNSURE),
    ],
)
def test_the_higher_of_the_two_thresholds_holds(ask, calibration, reply, least, status):
    decision = ask(reply, settings=calibration(0.85), min_confidence=least)
    assert (decision.status, decision.best_guess) == (status, "yes")


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"model": "another"}, "model was 'scripted' and is now 'another'"),
        ({"strategy": "vote"}, "for the strategy direct, not vote"),
        ({"max_image_side": 300}, "picture size was 1024 and is now 300"),
        ({"calibration": __file__}, "no calibration"),
        ({"calibration": "missing.json"}, "missing.json"),
    ],
)
def test_a_calibration_for_something_else_stops_the_start(make_engine, calibration, other, cause):
    with pytest.raises(SettingsError, match=cause):
        make_engine(**calibration() | other)


@pytest.mark.parametrize(("then", "cause"), [(True, "OCR was 'used'"), (False, "OCR was 'not used'")])
def test_a_calibration_from_a_machine_that_differs_in_ocr_says_so(make_engine, calibration, monkeypatch, then, cause):
    monkeypatch.setattr(ocr, "is_installed", lambda: then)
    settings = calibration(strategy="adaptive")
    monkeypatch.setattr(ocr, "is_installed", lambda: not then)
    with pytest.raises(SettingsError, match=cause):
        make_engine(**settings)


def test_it_is_refused_for_other_prompts_a_swapped_model_a_requests_options_and_a_change(
    make_engine, calibration, question, server, tmp_path
):
    settings = calibration()
    (tmp_path / "answer.j2").write_text("{{ question }}")
    with pytest.raises(SettingsError, match=r"prompt answer\.j2 has changed"):
        make_engine(**settings, prompts=str(tmp_path))
    engine = make_engine(**settings)
    with pytest.raises(SettingsError, match="not vote"):
        engine.update(strategy="vote")
    server.models = ["swapped"]
    refused = engine.ask(question(strategy="vote")), make_engine(**settings, model="auto").ask(question())
    assert [decision.status for decision in refused] == [Status.BAD_REQUEST] * 2
    assert "is now 'swapped'" in refused[1].message


@pytest.mark.parametrize(("threshold", "status"), [(None, Status.ANSWERED), (0.6, Status.UNSURE)])
def test_it_does_not_vouch_for_a_fallback_or_an_answer_cut_short(ask, calibration, cleanup, threshold, status):
    fallback = {"fallback": {"base_url": cleanup(ScriptedServer(yes(0.99))).url}, "max_retries": 0}
    by_fallback = ask(RESET, settings=calibration(threshold) | fallback)
    script = by_speaker(reasoner_a=yes(0.99), reasoner_b=yes(0.99), decider=HANG)
    cut_short = ask(script, strategy="debate", timeout=1.5, settings=calibration(threshold, "debate"))
    assert (by_fallback.fallback, cut_short.cut_short) == (True, True)
    assert [(d.status, d.best_guess, d.calibrated) for d in (by_fallback, cut_short)] == [(status, "yes", False)] * 2


BAY = FittedQuestion.of("Is the bay clear?", "yes_no", ())
LIGHT = FittedQuestion.of("Which light is on?", "choice", ("red", "green"))
FIXED, ANY_YES_NO = Scope(kinds=("choice", "yes_no"), questions=(BAY, LIGHT)), Scope(kinds=("yes_no",))


@pytest.mark.parametrize("threshold", [None, 0.6])
@pytest.mark.parametrize(
    ("scope", "text", "choices", "word", "covered"),
    [
        (FIXED, " is the  BAY clear ", (), "yes", True),
        (FIXED, "Is the door open?", (), "yes", False),
        (FIXED, "Which light is on", ("Green", "red"), "A", True),
        (FIXED, "Which light is on?", ("red", "green", "amber"), "A", False),
        (ANY_YES_NO, "Is the door open?", (), "yes", True),
        (ANY_YES_NO, "How many pallets are there?", (), "7", False),
        (None, "How many pallets are there?", (), "7", True),
    ],
)
def test_it_applies_to_what_it_was_fitted_on(
    make_engine, calibration, server, picture_file, caplog, threshold, scope, text, choices, word, covered
):
    engine = make_engine(**calibration(threshold, scope=scope))
    server.script = Say(word, [(word, {word: 0.9})])
    decision, _ = (engine.ask(Question(text, choices, image=picture_file)) for _ in range(2))
    withheld = bool(threshold) and not covered
    assert (decision.calibrated, decision.status) == (covered, Status.UNSURE if withheld else Status.ANSWERED)
    assert ("it was fitted on" in decision.message, caplog.text.count("does not apply to")) == (withheld, not covered)


def test_another_model_behind_the_embedded_auto_voids_it(make_engine, calibration, question, embedded):
    decision = make_engine(**calibration() | {"base_url": "", "model": "auto"}).ask(question())
    assert decision.status is Status.BAD_REQUEST
    assert "model was 'scripted' and is now 'smolvlm-500m'" in decision.message


def test_agreement_without_logprobs_does_not_pass_for_certainty(ask, calibration):
    decision = ask("yes", strategy="vote", settings=calibration(0.85, "vote"))
    assert (decision.status, decision.calibrated) == (Status.UNSURE, False)
    assert "without logprobs" in decision.message


def test_being_cut_short_gets_no_answer_past_a_calibrated_min_confidence(ask, calibration):
    script = by_speaker(reasoner_a=yes(0.9), reasoner_b=HANG)
    decision = ask(script, strategy="debate", timeout=1, min_confidence=0.8, settings=calibration(None, "debate"))
    assert (decision.status, decision.cut_short) == (Status.UNSURE, True)


def test_it_is_void_once_another_model_answers_behind_auto(make_engine, calibration, question, server):
    server.script, engine = yes(0.99), make_engine(**calibration(), model="auto")
    assert engine.ask(question()).calibrated
    server.models = ["swapped"]
    server.script = Http(200, {"model": "swapped", "choices": [{"message": {"content": "Yes"}}]})
    decision = engine.ask(question())
    assert (decision.status, decision.model, decision.calibrated) == (Status.BAD_REQUEST, "swapped", False)


def test_it_must_fit_the_strategy_of_each_declared_watch(make_engine, calibration):
    def watch(strategy):
        door = {"question": "Is it open?", "strategy": strategy}
        return {"sources": Cameras().sources, "watch_names": ["door"], "watches": {"door": door}}

    settings = calibration()
    with pytest.raises(SettingsError, match=r"watches\.door: .* for the strategy direct, not vote"):
        make_engine(**settings, **watch("vote"))

    file = Path(settings["calibration"])
    fits = Calibration.from_json(file.read_text()).fits
    calibration(strategy="vote")
    file.write_text(Calibration(fits=fits + Calibration.from_json(file.read_text()).fits).to_json())
    make_engine(**settings).update(votes=5)
    engine = make_engine(**settings, **watch("vote"))
    with pytest.raises(SettingsError, match=r"watches\.door.* votes was 3 and is now 5"):
        engine.update(votes=5)
    assert engine.settings.votes == 3


def test_a_declared_watch_that_could_only_be_unsure_stops_a_node_but_not_a_program(make_engine, calibration):
    watch = {"watch_names": ["door"], "watches": {"door": {"question": "Is the door open?"}}}
    with pytest.raises(SettingsError, match=r"watches\.door: .* every answer to 'Is the door open\?' would be unsure"):
        make_engine(sources=Cameras().sources, **calibration(0.6, scope=FIXED), **watch)
    assert make_engine(**calibration(0.6, scope=FIXED), **watch).settings.watch_names == ("door",)
    assert make_engine(sources=Cameras().sources, **calibration(scope=FIXED), **watch).load().result()


def test_it_does_not_apply_to_another_question_of_the_same_wording(make_engine, calibration, question, server):
    scope = Scope(kinds=("yes_no",), questions=(FittedQuestion.of("Is the bay clear?", "yes_no", (), "left"),))
    questions = {name: {"question": "Is the bay clear?"} for name in ("left", "right")}
    engine = make_engine(**calibration(scope=scope), question_names=list(questions), questions=questions)
    server.script = yes(0.9)
    assert [engine.ask(question(name)).calibrated for name in questions] == [True, False]
