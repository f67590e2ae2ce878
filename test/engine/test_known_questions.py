import pytest

from insightsee_ros import Status
from insightsee_ros.engine.known_questions import known_questions
from support.classifiers import QUESTION, write_classifier

DOOR = {"question_names": ["door"], "questions": {"door": {"question": "Is the door open?"}}, "strategy": "direct"}
ADVICE = "You probably meant the question door ('Is the door open?'). "
ADVICE += "If so, ask by name, or its own settings will not be used."


def test_a_paraphrase_is_answered_as_it_was_asked_and_names_the_question(make_engine, question, server):
    decision = make_engine(**DOOR).ask(question("Is the door closed?"))
    assert (decision.status, decision.probably_meant, decision.message) == (Status.ANSWERED, "door", ADVICE)
    assert "Is the door closed?" in server.calls[0].text


def test_the_advice_follows_the_message_of_a_doubt(make_engine, question, server):
    server.script = "cannot tell"
    decision = make_engine(**DOOR).ask(question("Is the door closed?"))
    assert decision.status is Status.UNSURE
    assert decision.message.endswith(f". {ADVICE}")


@pytest.mark.parametrize("text", ["door", "is the door open", "Is it raining?"])
def test_the_question_itself_and_another_one_get_no_advice(make_engine, question, text):
    decision = make_engine(**DOOR).ask(question(text))
    assert (decision.probably_meant, decision.message) == ("", "")


@pytest.mark.downloads
def test_a_classifier_without_a_name_is_known_by_its_wording(make_engine, question, tmp_path):
    engine = make_engine(strategy="taught", on_doubt="direct", classifiers=[str(write_classifier(tmp_path / "bay"))])
    [known] = known_questions(engine.pipeline.resolver, engine.settings)
    assert (known.name, known.question, known.taught) == ("", QUESTION, True)
    decision = engine.ask(question("Is the bay free?"))
    assert (decision.strategy, decision.probably_meant) == ("direct", QUESTION)
    assert "ask in those words, or its tested classifier will not be used." in decision.message
    refused = engine.ask(question("Is the bay free?", on_doubt="unsure"))
    assert (refused.status, refused.probably_meant) == (Status.BAD_REQUEST, QUESTION)
