from dataclasses import fields, replace

import pytest

from insightsee_ros import Decision, Question, Status, Turn, msg
from insightsee_ros.action import Deliberate, Watch
from insightsee_ros.nodes.common.conversion import from_message, question_of, to_message
from insightsee_ros.srv import Ask


@pytest.mark.parametrize(("plain", "message"), [(Decision, msg.Decision), (Turn, msg.DebateTurn)])
def test_python_and_ros_have_the_same_fields(plain, message):
    in_extras = ("raw_confidence", "guess_withheld", "probably_meant")
    assert [f.name for f in fields(plain) if f.name not in in_extras] + ["extras"] == list(
        message.get_fields_and_field_types()
    )


def test_a_decision_survives_the_round_trip(ask):
    decision = ask("yes", strategy="debate")
    assert from_message(to_message(decision)) == decision


def test_the_later_fields_of_a_decision_travel_in_its_extras(ask):
    decision = replace(ask("yes"), raw_confidence=0.75, guess_withheld=True)
    message = to_message(decision)
    assert {extra.key: extra.value for extra in message.extras} == {"raw_confidence": "0.75", "guess_withheld": "true"}
    assert from_message(message) == decision


def test_an_empty_message_is_no_answer():
    assert (from_message(msg.Decision()).status, msg.Decision().choice) == (Status.UNKNOWN, -1)


@pytest.mark.parametrize("request_type", [Ask.Request, Deliberate.Goal, Watch.Goal])
def test_default_options_leave_everything_to_the_node(request_type):
    assert question_of(request_type(question="Why?")) == Question("Why?", kind="")


def test_a_watch_has_the_documented_defaults():
    goal = Watch.Goal()
    assert (goal.period, goal.refresh, goal.confirmations, goal.max_duration) == (1, 60, 1, 0)
