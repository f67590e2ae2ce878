"""The identity covers all that can change an answer, and nothing else."""

import pytest

from insightsee_ros.agents.templates import Templates
from insightsee_ros.core import differences, digest
from insightsee_ros.networks import ocr
from support.calibrations import identity_of
from support.server import Say

STRATEGIES = ["direct", "vote", "debate", "adaptive"]


def test_config_id_is_the_hash_of_the_identity(make_engine, question, server):
    server.script, engine = "yes", make_engine()
    assert engine.ask(question()).config_id == digest(identity_of(engine))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"model": "other"}, "the describer's model was 'scripted' and is now 'other'"),
        ({"agents": {"decider": {"answer_tokens": 5}}}, "the decider's answer_tokens was 96 and is now 5"),
        ({"temperature": 0.5}, "temperature was 0.0 and is now 0.5"),
        ({"max_rounds": 1}, "max_rounds was 2 and is now 1"),
        ({"max_image_side": 300}, "picture size was 1024 and is now 300"),
        ({"reply_style": "separate"}, "reply_style was 'together' and is now 'separate'"),
        ({"votes": 9, "timeout": 1, "seed": 3, "min_confidence": 0.5, "input_price": 1.0}, ""),
    ],
)
def test_a_difference_is_named(make_engine, change, named):
    before, now = identity_of(make_engine()), identity_of(make_engine(**change))
    assert (named in differences(before, now), before == now) == (True, not named)


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("style", ["together", "separate"])
def test_every_template_that_is_rendered_is_in_the_identity(
    make_engine, question, server, monkeypatch, strategy, style
):
    rendered, render = set(), Templates.render
    replies = iter(["Perhaps a cat, or else a dog.", "Yes, a cat.", "No, a dog."] * 1000)
    server.script = lambda call: Say(next(replies))
    engine = make_engine(strategy=strategy, reply_style=style)

    def noting(templates, name, **values):
        if templates is engine.pipeline.answerers.of(strategy)._templates.of(engine.settings):
            rendered.add(f"prompt {name}.j2")
        return render(templates, name, **values)

    monkeypatch.setattr(Templates, "render", noting)
    for text, choices in [("Is it a cat?", ()), ("What is it?", ()), ("Which is it?", ("a cat", "a dog"))]:
        engine.ask(question(text, choices))
    assert {"prompt system.j2"} < rendered <= identity_of(engine).keys()


def test_an_edit_counts_only_for_the_strategies_that_reach_its_template(make_engine, tmp_path):
    def changed():
        pairs = {name: [make_engine(strategy=name, prompts=own) for own in ("", str(tmp_path))] for name in STRATEGIES}
        return {name for name, engines in pairs.items() if differences(*map(identity_of, engines))}

    (tmp_path / "case.j2").write_text("Included by the arguments.")
    assert changed() == {"debate", "adaptive"}
    (tmp_path / "bare.j2").write_text("One word.")
    assert changed() == set(STRATEGIES)


def test_a_kinds_own_prompts_and_the_installed_ocr_are_in_it(make_engine, monkeypatch):
    identity = identity_of(make_engine(strategy="adaptive"))
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    assert "prompt form.j2 of the kind number" in identity
    assert differences(identity, identity_of(make_engine(strategy="adaptive"))) == (
        "OCR was 'used' and is now 'not used'"
    )
