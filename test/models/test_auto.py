"""`model: auto` on a server whose model is replaced while the Engine runs."""

import pytest

from insightsee_ros import Status
from insightsee_ros.models import auto
from support.server import Http, ScriptedServer


def reply(name):
    return Http(200, {"model": name, "choices": [{"message": {"content": "Yes"}}]})


def names_its_model(server):
    return lambda call: reply(server.models[0])


def refuses_other_names(server):
    def script(call):
        name = call.body["model"]
        return reply(name) if name in server.models else Http(404, f"The model `{name}` does not exist.")

    return script


def names_nothing(server):
    return reply(None)


def names_something_else(server):
    return reply("default")


@pytest.mark.parametrize("strategy", ["direct", "debate"])
@pytest.mark.parametrize("kind", [names_its_model, refuses_other_names, names_nothing, names_something_else])
def test_the_first_decision_after_a_change_names_the_new_model(make_engine, question, server, kind, strategy):
    server.script, engine = kind(server), make_engine(model="auto", strategy=strategy)
    for name in ("llava", "gemma", "llava"):
        server.models = [name]
        decision, named = engine.ask(question()), make_engine(model=name, strategy=strategy).ask(question())
        assert (decision.answer, decision.model, decision.config_id) == ("yes", name, named.config_id)


def test_the_list_is_not_read_again_while_replies_confirm_the_name(make_engine, question, server, monkeypatch):
    monkeypatch.setattr(auto, "_MAX_LISTING_AGE", 1e9)
    server.script, engine = reply("scripted"), make_engine(model="auto", strategy="direct")
    engine.ask(question())
    server.models = []  # reading this list would fail the request
    assert engine.ask(question()).model == "scripted"


def test_a_server_that_repeats_any_name_is_found_out_by_its_list(make_engine, question, server, monkeypatch):
    monkeypatch.setattr(auto, "_MAX_LISTING_AGE", 0)
    server.script, engine = (lambda call: reply(call.body["model"])), make_engine(model="auto", strategy="direct")
    engine.ask(question())
    server.models = ["gemma"]
    assert engine.ask(question()).model == "gemma"
    server.models = ["llava", "gemma"]
    assert engine.ask(question()).model == "gemma"


def test_replies_count_where_a_gateway_keeps_its_list(make_engine, question, server):
    engine = make_engine(model="auto", strategy="direct")
    for name in ("scripted", "gemma", "gemma", "scripted"):
        server.script = reply(name)
        assert engine.ask(question()).model == name
    assert {call.body["model"] for call in server.calls} == {"scripted"}


def test_a_model_that_keeps_changing_gives_no_answer(make_engine, question, server):
    def script(call):
        server.models = [f"model-{len(server.calls)}"]
        return reply(server.models[0])

    server.script = script
    decision = make_engine(model="auto", strategy="direct").ask(question())
    assert (decision.status, len(server.calls)) == (Status.MODEL_ERROR, 2)
    assert "changed from model-1 to model-2" in decision.message


def test_a_change_of_the_model_is_no_outage_but_a_second_one_goes_to_the_fallback(
    make_engine, question, server, cleanup
):
    spare = cleanup(ScriptedServer("no"))
    engine = make_engine(model="auto", strategy="direct", fallback={"base_url": spare.url, "model": "spare"})
    server.script = names_its_model(server)
    for name in ("llava", "gemma"):
        server.models = [name]
        assert (engine.ask(question()).model, spare.calls) == (name, [])

    server.script = lambda call: reply(f"model-{len(server.calls)}")
    server.calls.clear()
    assert (engine.ask(question()).model, len(spare.calls)) == ("spare", 1)
    assert sum("door" in call.text for call in server.calls) == 2  # a probe may follow


def test_a_gateway_that_gave_dated_names_is_seen_to_change_its_model(make_engine, question, server):
    engine, models = make_engine(model="auto", strategy="direct"), []
    for name in ("scripted-2025-01", "scripted-2025-02", "llava"):
        server.script = reply(name)
        models.append(engine.ask(question()).model)
    assert models == ["scripted", "scripted", "llava"]
