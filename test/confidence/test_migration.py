"""A calibration without an identity holds where its answers cannot have changed, and otherwise stops the start.

The ids below are what such files hold. They were taken from the releases that wrote them.
"""

import shlex

import pytest

from insightsee_ros import SettingsError
from insightsee_ros.confidence.file import Fit, Guarantee, Scope
from insightsee_ros.networks import ocr
from support.calibrations import HALVED, write_calibration
from support.server import Say

SMOLVLM, SMOLVLM_WITH_LLAMA_CPP, QWEN = "69528778cbb65c18", "50f166aeb4feb026", "c1c8f5e6f42b4ca8"
DIRECT = "36c2666dc625d7fc"
EMBEDDED = {"base_url": "", "model": "auto"}


@pytest.fixture
def start(make_engine, server, embedded, tmp_path, monkeypatch):
    server.script = Say("yes", [("yes", {"yes": 0.9, "no": 0.1})])
    monkeypatch.setattr(ocr, "is_installed", lambda: True)

    def run(fitted, config_id, settings, **fields):
        strategy = settings.get("strategy", "direct")
        fit = Fit(strategy=strategy, model=fitted, config_id=config_id, rows=99, groups=99, curve=HALVED, **fields)
        return make_engine(
            **{"strategy": strategy, "calibration": write_calibration(tmp_path / "old.json", fit)} | settings
        )

    return run


@pytest.mark.parametrize(
    ("fitted", "config_id", "settings"),
    [
        ("scripted", DIRECT, {}),
        ("scripted", DIRECT, {"model": "auto", "max_image_side": 1024}),
        ("scripted", "0d0d343a552cd8a4", {"strategy": "vote"}),
        ("smolvlm-500m", SMOLVLM, EMBEDDED),
        ("smolvlm-500m", SMOLVLM_WITH_LLAMA_CPP, EMBEDDED | {"embedded_encoder": "llama.cpp"}),
    ],
)
def test_it_holds_where_nothing_has_changed(start, question, fitted, config_id, settings):
    assert start(fitted, config_id, settings).ask(question()).calibrated


@pytest.mark.parametrize(
    ("fitted", "config_id", "settings", "fields", "cause"),
    [
        ("scripted", DIRECT, {"temperature": 0.5}, {}, "have changed since"),
        ("scripted", "7b6972f4586df0dc", {"strategy": "debate"}, {}, "have changed since"),
        ("scripted", "ca9242e530460c3e", {"strategy": "adaptive"}, {}, "have changed since"),
        ("scripted", DIRECT, {"model": "other"}, {}, "for the model scripted, not other"),
        ("scripted", DIRECT, {}, {"scope": Scope(kinds=("number",))}, "read some replies in another way"),
        ("smolvlm-500m", SMOLVLM_WITH_LLAMA_CPP, EMBEDDED, {}, "picture encoder"),
        ("qwen3-vl-2b", QWEN, EMBEDDED, {}, "did not record the weights"),
    ],
)
def test_otherwise_it_stops_the_start(start, embedded, fitted, config_id, settings, fields, cause):
    with pytest.raises(SettingsError, match=cause):
        start(fitted, config_id, settings, **fields)
    assert not embedded.downloaded


def test_an_edit_of_a_prompt_that_the_old_id_left_out_stops_it(start, tmp_path):
    (tmp_path / "bare.j2").write_text("One word.")
    with pytest.raises(SettingsError, match="have changed since"):
        start("scripted", DIRECT, {"prompts": str(tmp_path)})


def test_the_message_has_the_two_commands_that_renew_it(start, tmp_path):
    guarantee = Guarantee(max_error=0.05, level=0.9, raw_threshold=0.8, share_answered=0.5, observed_error=0.01)
    with pytest.raises(SettingsError) as refusal:
        start("scripted", DIRECT, {"temperature": 0.5}, guarantee=guarantee)
    evaluate, calibrate = map(shlex.split, str(refusal.value).splitlines()[1:])
    assert (
        " ".join(evaluate)
        == "insightsee eval LABELS --config CONFIG --set calibration= --strategy direct --out NEW_RUN"
    )
    assert calibrate == [
        "insightsee",
        "calibrate",
        "NEW_RUN",
        "--max-error",
        "0.05",
        "--out",
        str(tmp_path / "old.json"),
    ]
