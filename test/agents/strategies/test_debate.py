import threading

import pytest

from insightsee_ros import Status
from support.server import HANG, Http, Say, ScriptedServer, by_speaker

COLOURS = ("Which colour?", ["red", "green", "blue"])


def says(answer, reason="It looks so."):
    return f"Reason: {reason}\nAnswer: {answer}"


@pytest.fixture
def debate(ask):
    return lambda script, *asked, **options: ask(script, *asked, strategy="debate", **options)


def order(decision):
    return [(turn.agent, turn.step, turn.round) for turn in decision.turns[3:]]


def test_agreement_takes_three_calls_in_sequence(debate, server):
    both_asked = threading.Barrier(2, timeout=20)

    def script(call):
        if call.speaker.startswith("reasoner"):
            both_asked.wait()
        return says("yes", f"So says the {call.speaker}.")

    decision = debate(script)
    assert (decision.answer, decision.consensus, decision.rounds) == ("yes", True, 0)
    assert decision.rationale == "So says the decider."
    assert (len(server.calls), server.depth()) == (4, 3)


def test_a_challenge_changes_the_decision(debate):
    """Everyone but B says no, until they have read B's challenge."""

    def script(call):
        if call.speaker == "reasoner_b":
            return says("yes", "Light falls through the gap." if call.template == "challenge" else "A hunch.")
        return says("yes" if "Light falls through the gap." in call.text else "no")

    assert debate(script, settings={"max_rounds": 0}).answer == "no"
    decision = debate(script)
    assert (decision.answer, decision.consensus, decision.rounds) == ("yes", True, 2)
    assert order(decision) == [
        ("reasoner_a", "challenge", 1),
        ("reasoner_b", "challenge", 1),
        ("reasoner_a", "challenge", 2),
        ("decider", "decide", 2),
    ]


@pytest.mark.parametrize("ruling", ["yes", "no"])
def test_the_decider_breaks_a_tie(debate, ruling):
    decision = debate(by_speaker(reasoner_a=says("yes"), reasoner_b=says("no"), decider=says(ruling)))
    assert (decision.answer, decision.consensus, decision.split, decision.rounds) == (ruling, False, False, 2)
    assert decision.confidence == pytest.approx(2 / 3)
    assert len(decision.turns) == 8


def test_the_decider_cannot_overturn_two_votes(debate):
    decision = debate(by_speaker(reasoner_a=says("yes"), reasoner_b=says("yes"), decider=says("no", "It is shut.")))
    assert (decision.answer, decision.rationale) == ("yes", "It looks so.")
    assert decision.confidence == pytest.approx(2 / 3)


def test_a_three_way_split_is_the_deciders_call(debate):
    decision = debate(by_speaker(reasoner_a=says("A"), reasoner_b=says("B"), decider=says("C")), *COLOURS)
    assert (decision.answer, decision.choice, decision.split) == ("blue", 2, True)


def test_each_agent_reads_what_came_before_and_no_more(debate, server):
    script = by_speaker(
        describer="Global: HALL\nDetail: DOOR",
        reasoner_a=[says("A", "A-OPENS"), says("B", "A-CONCEDES")],
        reasoner_b=says("B", "B-OPENS"),
        decider=says("B"),
    )
    debate(script, *COLOURS, context="CONTEXT")
    describing, *proposing, challenging, deciding = (call.text for call in server.calls)
    assert "Which colour?" in describing
    assert "green" not in describing
    assert all("CONTEXT" in call.text for call in server.calls)
    assert all("HALL" in text and "DOOR" in text and "OPENS" not in text for text in proposing)
    assert sorted("shape" in text for text in proposing) == [False, True]
    assert "B-OPENS" in challenging
    assert all(words in deciding for words in ("DOOR", "B-OPENS", "A-CONCEDES"))


@pytest.mark.parametrize("style", ["together", "separate"])
def test_every_call_begins_with_the_same_bytes(debate, server, style):
    debate("Yes.", settings={"reply_style": style})
    prefixes = {str([call.body["messages"][:-1], call.parts[:-1]]) for call in server.calls}
    assert len(prefixes) == 1


def test_confidence_pools_the_three_final_stances(debate):
    def sure(p):
        return Say(says("yes"), [("Reason: It looks so.\nAnswer:", {}), (" yes", {" yes": p, " no": 1 - p})])

    decision = debate(by_speaker(reasoner_a=sure(0.9), reasoner_b=sure(0.6), decider=sure(0.75)))
    assert decision.probabilities == pytest.approx((0.75, 0.25))
    assert sorted(turn.confidence for turn in decision.turns[1:]) == pytest.approx([0.6, 0.75, 0.9])


def test_counts_agree_however_they_are_spelt(debate):
    decision = debate(by_speaker(reasoner_a=says("three"), reasoner_b=says("3"), decider=says("3.")), "How many cups?")
    assert (decision.answer, decision.rounds, decision.confidence) == ("3", 0, 1)


@pytest.mark.parametrize(("other", "same", "rulings"), [("the Mug", "", 0), ("a cup", "yes", 1), ("a cat", "no", 1)])
def test_free_text_agrees_when_normalised_or_by_the_referee(debate, server, other, same, rulings):
    script = by_speaker(reasoner_a=says("A mug"), reasoner_b=says(other), decider=says("mug"), referee=same)
    decision = debate(script, "What is it?")
    assert (decision.answer, decision.consensus) == ("A mug", same != "no")
    assert sum(call.speaker == "referee" for call in server.calls) == rulings


@pytest.mark.parametrize(
    ("a", "b", "third", "guess"), [("cannot tell",) * 2 + ("yes",) * 2, ("yes", "no", "unsure", "")]
)
def test_doubt_that_carries_the_vote_is_unsure(debate, a, b, third, guess):
    decision = debate(by_speaker(reasoner_a=says(a), reasoner_b=says(b), decider=says(third)))
    assert (decision.status, decision.answer, decision.best_guess) == (Status.UNSURE, "", guess)


def test_one_agents_failure_ends_the_debate_and_keeps_its_turns(debate):
    decision = debate(by_speaker(reasoner_a=HANG, reasoner_b=Http(401)))
    assert (decision.status, decision.answer) == (Status.MODEL_ERROR, "")
    assert [turn.agent for turn in decision.turns] == ["describer"]


def test_each_agent_can_have_its_own_model(debate, server, cleanup):
    other = cleanup(ScriptedServer("no"))
    agents = {"reasoner_b": {"model": "second"}, "decider": {"base_url": other.url, "model": "third"}}
    decision = debate("no", settings={"agents": agents})
    assert {call.speaker: call.body["model"] for call in server.calls + other.calls} == {
        "describer": "scripted",
        "reasoner_a": "scripted",
        "reasoner_b": "second",
        "decider": "third",
    }
    assert decision.model == "scripted + second + third"


def test_at_the_deadline_two_spellings_of_one_answer_are_no_tie(debate):
    script = by_speaker(reasoner_a=says("A mug"), reasoner_b=says("a mug"), decider=HANG)
    decision = debate(script, "What is it?", timeout=2)
    assert (decision.answer.lower(), decision.cut_short, decision.confidence) == ("a mug", True, 1)
