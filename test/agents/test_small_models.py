"""A debate with `reply_style: separate`: the stance comes first, and then its reason."""

import pytest

from insightsee_ros import Status
from support.server import Say, by_speaker
from support.tools import believes, yes

COLOURS = ("Which colour?", ["red", "green", "blue"])
PAPERS_TURNS = [("describer", "describe"), ("reasoner_a", "propose"), ("reasoner_b", "propose"), ("decider", "decide")]


@pytest.fixture
def debate(ask):
    def run(script, *asked, **settings):
        return ask(script, *asked, strategy="debate", settings={"model": "smolvlm", "min_confidence": 0} | settings)

    return run


def said_by(decision, step):
    return {turn.agent: turn for turn in decision.turns if turn.step == step}


def test_from_plain_text_each_stance_is_followed_by_a_call_for_its_reason(debate, server):
    def script(call):
        return "no" if call.speaker in ("stance", "answer") else f"Words of the {call.speaker}."

    decision = debate(script, description_tokens=30, reason_tokens=20, answer_tokens=10, debate_tools=[])
    assert decision.turns[0].text == "Global: Words of the describer.\nDetail: Words of the describer."
    assert (decision.answer, decision.rationale) == ("no", "Words of the decider.")
    assert (server.calls[-2].speaker, 'Your answer is "no"' in server.calls[-1].text) == ("stance", True)
    assert sorted(call.body["max_tokens"] for call in server.calls) == [10] * 3 + [20] * 3 + [30] * 2


def test_without_tools_it_is_the_papers_debate_and_nothing_more(debate, server):
    decision = debate(believes("red", 0.5), "Which colour is the sign?", COLOURS[1], debate_tools=[])
    assert sorted((turn.agent, turn.step) for turn in decision.turns) == sorted(PAPERS_TURNS)
    assert "answer" not in {call.speaker for call in server.calls}
    assert {len(call.parts) for call in server.calls} == {2}


def test_the_picture_counts_for_more_than_a_description(debate):
    def script(call):
        return {"stance": yes(0.01), "answer": yes(0.9)}.get(call.speaker, "It seems shut.")

    assert (debate(script).answer, debate(script, debate_tools=[]).answer) == ("yes", "no")


def test_a_lean_to_no_is_taken_off_where_the_reasoners_are_not_sure(debate):
    def script(call):
        return "It looks so." if not call.body.get("logprobs") else yes(0.02 if len(call.parts) == 1 else 0.48)

    decision = debate(script)
    assert (decision.answer, said_by(decision, "recheck")["reasoner_a"].answer) == ("yes", "yes")
    assert "recheck" not in [turn.step for turn in debate(believes("no", 0.9)).turns]


@pytest.mark.parametrize(("after_hearing", "answer"), [(0.95, "yes"), (0.05, "no")])
def test_what_is_said_in_a_dispute_can_decide_it(debate, after_hearing, answer):
    def script(call):
        if call.speaker == "answer":
            return yes(0.5001 if len(call.parts) == 1 else 0.7 if "no or yes" in call.text else 0.3)
        return yes(after_hearing) if call.speaker == "stance" else "It looks so."

    decision = debate(script)
    assert (decision.answer, decision.consensus, decision.rounds) == (answer, True, 1)


def test_a_yes_to_an_unlikely_text_does_not_make_it_likely(debate):
    decision = debate(lambda call: yes(0.9) if call.template == "test" else believes("Hat", 0.02)(call), "What is it?")
    assert (decision.best_guess, decision.confidence) == ("Hat", pytest.approx(0.019))


def test_a_text_that_was_rejected_is_disputed_and_not_refereed(debate):
    def script(call):
        if call.template in ("test", "referee"):
            return yes(0.9 if call.template == "referee" else 0.1)
        word = {"answer": "Phone", "stance": "Meat"}.get(call.speaker)
        return Say(word, [(word, {word: 0.8 if word == "Phone" else 0.6})]) if word else "It looks so."

    decision = debate(script, "What is in my hand?")
    assert (decision.best_guess, decision.rounds, said_by(decision, "referee")) == ("Phone", 1, {})
    assert decision.confidence < 0.6


def test_a_decider_with_a_model_of_its_own_is_asked_even_after_agreement(debate, server):
    debate(believes("yes", 0.9), agents={"decider": {"model": "smolvlm-large"}})
    assert [call.body["model"] for call in server.calls if call.speaker == "stance"] == ["smolvlm-large"]


def test_a_reason_for_another_answer_is_in_neither_the_log_nor_the_rationale(debate):
    reasons = {"reasoner_a": "It is red.", "reasoner_b": "It is red.", "decider": "It is green."}
    decision = debate(by_speaker(**reasons, stance="red", answer="red"), *COLOURS)
    assert (decision.answer, decision.rationale) == ("red", "It is red.")
    assert decision.turns[-1].text == 'The answer is "red".'


def test_a_reason_that_shows_doubt_takes_the_answer_back(debate):
    doubts = dict.fromkeys(("reasoner_a", "reasoner_b", "decider"), "I cannot tell.")
    assert debate(by_speaker(**doubts, stance="no", answer="no")).status is Status.UNSURE


def test_the_embedded_model_is_given_the_first_words_and_one_token_for_a_stance(debate, server, embedded):
    def script(call):
        last = call.body["messages"][-1]
        if not call.body.get("logprobs"):
            return f"{last['content']} a gap" if last["role"] == "assistant" else "A hall"
        p = 0.5001 if len(call.parts) == 1 else 0.6 if "no or yes" in call.text else 0.1
        return Say(yes(p).text, yes(p).tokens, finish="length")

    decision = debate(script, base_url="", model="smolvlm-500m")
    assert said_by(decision, "propose")["reasoner_a"].text == "The answer is yes, because I can see a gap."
    assert said_by(decision, "challenge")["reasoner_a"].text == (
        "Reasoner B is right. The answer is no, because I do not see a gap."
    )
    assert decision.rationale == "The answer is no, because the picture does not show a gap."
    assert all(call.body["max_tokens"] == 1 or "stop" in call.body for call in server.calls)
