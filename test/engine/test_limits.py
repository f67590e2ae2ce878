"""The limits of one request, at their edges."""

import pytest

from insightsee_ros import Frame, Question, Status
from support.cameras import Cameras
from support.pictures import quadrants


@pytest.mark.parametrize(
    ("fields", "most", "cause"),
    [
        (lambda n: {"text": "x" * n}, 20_000, "hold 20001 characters. Cut them to 20000"),
        (lambda n: {"choices": ["a", "b"], "context": "x" * (n - 8)}, 20_000, "Cut them to 20000"),
        (lambda n: {"choices": [f"bay {index}" for index in range(n)]}, 26, "27 choices. Give 2 to 26"),
        (lambda n: {"images": [Frame(quadrants())] * n}, 16, "17 images. Send at most 16"),
    ],
    ids=["question", "context", "choices", "images"],
)
def test_a_request_at_a_limit_is_answered_and_one_past_it_reaches_no_model(make_engine, server, fields, most, cause):
    engine, server.script = make_engine(strategy="direct"), "Answer: B"
    usual = {"text": "Which?", "images": [Frame(quadrants())]}
    refused = engine.ask(Question(**usual | fields(most + 1)))
    assert (refused.status, server.calls) == (Status.BAD_REQUEST, [])
    assert cause in refused.message
    assert engine.ask(Question(**usual | fields(most))).status is Status.ANSWERED


def test_settling_for_over_a_day_is_refused(make_engine):
    decision = make_engine(sources=Cameras().sources).ask(Question("Is it open?", settle=86_401))
    assert (decision.status, "from 0 to 86400 seconds" in decision.message) == (Status.BAD_REQUEST, True)


def test_a_follow_up_reaches_back_a_hundred_requests(make_engine, question):
    engine = make_engine(strategy="direct")
    for number in range(101):
        engine.ask(question(request_id=str(number)))
    forgotten, kept = (engine.ask(Question("Is it open?", same_frames_as=name)) for name in "01")
    assert (forgotten.status, kept.status) == (Status.BAD_REQUEST, Status.ANSWERED)
    assert "up to 100 are kept, for 10 minutes" in forgotten.message
