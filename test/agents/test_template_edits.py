import pytest

from support.processes import ROOT

BUILT_IN = ROOT / "insightsee_ros" / "agents" / "prompts"


@pytest.mark.parametrize(
    ("name", "old", "new", "model", "warning"),
    [
        ("system", "robot's camera", "drone", "smolvlm", "the edit in system.j2 has no effect"),
        ("system", "robot's camera", "drone", "large", None),
        ("system", "{% endif %}", "{% endif %}\nIt is a warehouse.", "smolvlm", None),
        ("system", "robot's camera", "{{ context }}", "large", "system.j2 uses context, which is always empty"),
        ("form", "no way to know", "no clue", "smolvlm", "the edit in form.j2 has no effect"),
        ("form", "with a number", "in digits", "smolvlm", None),
        ("describe", "two short", "two long", "smolvlm", "applies only to reply_style together"),
        ("describe_global", "the scene", "room", "large", "applies only to reply_style separate"),
        ("describe", "", "", "smolvlm", None),
    ],
)
def test_an_edit_that_can_have_no_effect_gets_one_warning(
    make_engine, question, tmp_path, caplog, name, old, new, model, warning
):
    (tmp_path / f"{name}.j2").write_text((BUILT_IN / f"{name}.j2").read_text().replace(old, new))
    engine = make_engine(prompts=str(tmp_path), model=model, strategy="direct")
    assert [engine.ask(question()).answer for _ in range(2)] == ["yes", "yes"]
    assert [warning in message for message in caplog.messages] == [True] * bool(warning)
