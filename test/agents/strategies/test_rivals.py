"""`direct` and `vote`, and what all strategies must do alike."""

import itertools
import re

import pytest

from insightsee_ros import Roi, Status
from support.server import Say

CUTLERY = ("Which?", ["fork", "spoon", "knife"])


def letter_of(choice, call):
    return re.search(rf"(\w)\. {choice}", call.text)[1]


@pytest.mark.parametrize("strategy", ["debate", "direct", "vote", "adaptive"])
@pytest.mark.parametrize(
    ("asked", "reply", "kind", "answer"),
    [
        (("Is the door open?",), "No.", "yes_no", "no"),
        (CUTLERY, "spoon", "choice", "spoon"),
        (("How many cups are there?",), "Two", "count", "2"),
        (("Is it open or shut?",), "Shut.", "text", "Shut"),
    ],
)
def test_every_strategy_answers_every_kind_from_plain_text(ask, strategy, asked, reply, kind, answer):
    decision = ask(reply, *asked, strategy=strategy)
    assert (decision.status, decision.strategy, decision.kind) == (Status.ANSWERED, strategy, kind)
    assert decision.answer == answer


def test_direct_is_one_call(ask, server):
    assert ask("yes").usage.calls == len(server.calls) == 1


def test_vote_shows_each_choice_in_each_place(ask, server):
    decision = ask(lambda call: letter_of("knife", call), *CUTLERY, strategy="vote")
    assert (decision.answer, decision.choice, decision.confidence, decision.consensus) == ("knife", 2, 1, True)
    assert sorted(letter_of("knife", call) for call in server.calls) == ["A", "B", "C"]


def test_a_model_that_always_says_a_ties_the_vote(ask):
    decision = ask("A", *CUTLERY, strategy="vote")
    assert (decision.status, decision.answer, decision.split) == (Status.UNSURE, "", True)


def test_logprobs_show_the_answer_behind_that_habit(ask):
    def script(call):
        return Say("A", [("A", {"A": 0.6} | {letter_of("spoon", call): 0.4})])

    assert ask(script, *CUTLERY, strategy="vote", min_confidence=0).answer == "spoon"


def test_ballots_with_nothing_to_rotate_are_sampled_under_different_seeds(ask, server):
    decision = ask(lambda call: "3" if "seed" in call.body else "4", "How many cups?", strategy="vote")
    assert (decision.answer, decision.confidence) == ("3", pytest.approx(2 / 3))
    assert sorted(call.body["temperature"] for call in server.calls) == [0, 0.7, 0.7]
    assert len({call.body.get("seed") for call in server.calls}) == 3


@pytest.mark.parametrize("strategy", ["debate", "direct", "vote"])
def test_above_temperature_zero_the_sampled_stance_counts(ask, server, strategy):
    unlikely = Say("no", [("no", {"no": 0.2, "yes": 0.8})])
    decision = ask(unlikely, strategy=strategy, temperature=0.9, seed=7, min_confidence=0)
    assert (decision.answer, decision.confidence) == ("no", pytest.approx(0.2))
    assert {call.body["temperature"] for call in server.calls} == {0.9}
    assert len({call.body["seed"] for call in server.calls}) == len(server.calls)


@pytest.mark.parametrize("strategy", ["direct", "vote", "debate", "adaptive"])
def test_a_server_that_takes_one_image_a_request_serves_every_strategy(ask, server, strategy):
    replies = itertools.cycle(["yes", "no"])
    settings = {"adaptive_steps": ["rotation", "habit", "debate"]}
    ask(lambda call: next(replies), strategy=strategy, rois=[Roi(8, 8, 32, 32)], settings=settings)
    assert max(sum("image_url" in part for part in call.parts) for call in server.calls) == 1
