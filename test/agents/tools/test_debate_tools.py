"""The setting `debate_tools`, and what happens when a tool is missing."""

import json
import threading
from functools import partial

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from insightsee_ros import Frame, Question, Roi, SettingsError, Status, load_settings
from insightsee_ros.agents.tools import writing
from insightsee_ros.core import ROLES, Region, differences
from insightsee_ros.networks import ocr
from insightsee_ros.networks import tools as optional
from insightsee_ros.networks.catalog import OWLVIT
from support.calibrations import identity_of
from support.networks import replace_network
from support.processes import insightsee, until
from support.server import by_speaker
from support.tools import ColourDetector, believes, picture

WHERE = partial(Question, "Which side of the image is the cup on?", ["left", "right"])
CUP = Frame(picture(("cup", 700, 300)))


@pytest.fixture(autouse=True)
def _detector(monkeypatch):
    replace_network(monkeypatch, OWLVIT, ColourDetector)


def test_all_four_speak_and_nobody_claims_to_have_seen_what_only_the_boxes_show(server, make_engine):
    server.script = believes("left", 0.7)
    decision = make_engine(reply_style="separate").ask(WHERE(image=CUP))
    assert {turn.agent for turn in decision.turns} == {*ROLES, "detector"}
    assert decision.rationale == "By the detector's boxes, the cup is at the right of the picture."
    assert all(decision.rationale in turn.text for turn in decision.turns if turn.step in ("propose", "decide"))
    assert {turn.answer for turn in decision.turns if turn.step in ("pick", "test")} == {"left"}
    assert sum('my own look, which gave "left"' in turn.text for turn in decision.turns) == 2


@pytest.mark.parametrize("style", ["together", "separate"])
def test_a_model_without_logprobs_is_told_what_the_boxes_show(server, make_engine, style):
    def script(call):
        return "yes" if call.template == "presence" else "right" if "detector's boxes" in call.text else "left"

    server.script = script
    assert make_engine(reply_style=style).ask(WHERE(image=CUP)).answer == "right"
    assert make_engine(reply_style=style, debate_tools=["ocr"]).ask(WHERE(image=CUP)).answer == "left"


@pytest.mark.parametrize(("tools", "is_read"), [(["ocr"], True), (["detector"], False), ([], False)])
def test_the_describer_reads_the_writing_to_everyone(server, make_engine, tools, is_read):
    label = Image.new("RGB", (200, 60), "white")
    ImageDraw.Draw(label).text((20, 10), "DOCK 47", "black", ImageFont.load_default(36))
    server.script = by_speaker(**dict.fromkeys(ROLES[1:], "Answer: a dock"))
    decision = make_engine(debate_tools=tools).ask(Question("What is written there?", image=Frame(np.asarray(label))))
    assert [region.label for region in decision.regions] == ["DOCK 47"] * is_read
    assert {"DOCK 47" in call.text for call in server.calls} == {is_read}


@pytest.mark.parametrize(("side", "sizes"), [(400, {(90, 90), (300, 400)}), (800, {(600, 800)})])
def test_a_capable_model_gets_a_close_up_only_if_its_picture_was_shrunk(server, make_engine, side, sizes):
    make_engine(max_image_side=side).ask(Question("Is the cup chipped?", image=CUP))
    assert {call.pixels.shape[:2] for call in server.calls} == sizes


@pytest.mark.parametrize(("tool", "field"), [("detector", "the agents' detector"), ("ocr", "OCR")])
def test_a_missing_tool_is_said_once_and_changes_the_identity(server, make_engine, monkeypatch, caplog, tool, field):
    def fails():
        attempts.append(tool)
        raise (SettingsError if tool == "ocr" else ImportError)("It could not be downloaded.")

    server.script, engine, attempts = believes("left", 0.7), make_engine(reply_style="separate"), []
    before, config_id = identity_of(engine), engine.ask(WHERE(image=CUP)).config_id
    replace_network(monkeypatch, optional.TOOLS[tool], partial(optional._if_possible, tool, fails))
    decisions = [engine.ask(WHERE(image=CUP)) for _ in range(2)]
    assert {(one.status, one.answer) for one in decisions} == {(Status.ANSWERED, "right" if tool == "ocr" else "left")}
    assert (attempts, caplog.text.count("It could not be downloaded.")) == ([tool], 1)
    assert config_id != decisions[0].config_id == decisions[1].config_id
    assert differences(before, identity_of(engine)).startswith(field)


def test_requests_go_on_without_a_tool_until_its_download_has_ended(server, make_engine, monkeypatch):
    downloaded, detector = threading.Event(), optional.TOOLS["detector"]
    replace_network(monkeypatch, detector, downloaded.wait)
    monkeypatch.setattr(optional, "_PATIENCE", 0.5)
    server.script, engine = believes("left", 0.7), make_engine(reply_style="separate", debate_tools=["detector"])
    without = engine.ask(WHERE(image=CUP))
    downloaded.set()
    detector.get()
    later = engine.ask(WHERE(image=CUP))
    assert (without.answer, later.answer, without.config_id != later.config_id) == ("left", "right", True)


def test_a_request_that_is_queued_while_a_download_ends_goes_without_that_tool(server, make_engine, monkeypatch):
    downloaded, answering, detector = threading.Event(), threading.Event(), optional.TOOLS["detector"]
    replace_network(monkeypatch, detector, downloaded.wait)
    monkeypatch.setattr(optional, "_PATIENCE", 0.0)
    server.script = lambda call: answering.wait(60) and believes("left", 0.7)(call)
    engine = make_engine(reply_style="separate", debate_tools=["detector"], max_concurrent=1)

    def submitted():
        job = engine.submit(WHERE(image=CUP))
        until(lambda: job.trace.draft.config_id)
        return job

    jobs = [submitted(), submitted()]
    downloaded.set()
    detector.get()
    jobs.append(submitted())
    answering.set()
    first, queued, later = (job.wait() for job in jobs)
    assert (first.answer, queued.answer, later.answer) == ("left", "left", "right")
    assert first.config_id == queued.config_id != later.config_id


def test_a_detector_that_fails_on_a_picture_is_left_out_and_the_log_says_so(server, make_engine, monkeypatch):
    monkeypatch.setattr(ColourDetector, "detect", lambda *_: 1 / 0)
    server.script = believes("left", 0.7)
    decision = make_engine(reply_style="separate").ask(WHERE(image=CUP))
    assert (decision.answer, "The detector failed." in [turn.text for turn in decision.turns]) == ("left", True)


def test_writing_does_not_turn_the_boxes_off(server, make_engine, monkeypatch):
    line = Region(view=0, label="TEA", roi=Roi(0, 0, 9, 9))
    monkeypatch.setattr(writing, "read_writing", lambda scene: [line])
    server.script, asked = believes("left", 0.7), Question("Where is the name cup?", ["left", "right"], image=CUP)
    decision = make_engine(reply_style="separate").ask(asked)
    assert (decision.answer, [region.label for region in decision.regions]) == ("right", ["TEA", "name cup"])


def test_ocr_that_is_not_installed_names_the_extra(monkeypatch):
    monkeypatch.setattr(ocr, "is_installed", lambda: False)
    with pytest.raises(SettingsError, match=r"\[ocr\]"):
        ocr.load()


@pytest.mark.parametrize("empty", ["[]", '[""]', '""', ""])
def test_without_tools_nothing_is_loaded(tmp_path, make_engine, empty):
    (tmp_path / "c.yaml").write_text(f"debate_tools: {empty}\n")
    engine = make_engine(debate_tools=load_settings(tmp_path / "c.yaml").debate_tools)
    assert engine.pipeline.answerers.needed_at_start().networks == ()


def test_the_papers_protocol_uses_no_tools(server, picture_file):
    folder = picture_file.parent
    (folder / "q.jsonl").write_text(json.dumps({"image": "hall.png", "question": "Is it day?", "answer": "yes"}))
    flags = ["--base-url", server.url, "--model", "scripted", "--out", folder / "run"]
    assert insightsee("eval", folder / "q.jsonl", "--repeats", 3, *flags).returncode == 0
    [configuration] = json.loads((folder / "run" / "run.json").read_text())["configurations"].values()
    assert configuration["identity"]["debate_tools"] == []
