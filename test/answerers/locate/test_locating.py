"""A request to locate things: its options, its deadline, and the embedded detector."""

import asyncio
import json
from types import SimpleNamespace

import numpy as np
import pytest

from insightsee_ros import Engine, Frame, Roi, Settings, Status
from insightsee_ros.core import Question, SettingsError
from insightsee_ros.core.locating import Search, overlap
from insightsee_ros.networks.catalog import OWLVIT
from insightsee_ros.networks.detector import detector
from support.locating import COFFEE, SPOON, DepthCamera, find_red, red_box_picture, sides
from support.networks import loaded_at_start, replace_network
from support.server import HANG


@pytest.fixture
def network(monkeypatch):
    """The embedded detector, with a network that proposes a row of boxes with these scores in any picture."""

    def propose(*scores):
        row = np.array([[0.1 + 0.2 * n, 0.5, 0.1, 0.3] for n in range(len(scores))])
        patches = SimpleNamespace(boxes=row, scores=lambda vectors: np.array(scores)[:, None])
        scripted = SimpleNamespace(tokens=str.split, text_vectors=lambda texts, _: texts, patches=lambda *_: patches)
        replace_network(monkeypatch, OWLVIT, lambda: detector.Detector(scripted))
        return {"detector": "owlvit-base"}

    return propose


@pytest.mark.parametrize(
    ("scores", "options", "answer"),
    [
        ((0.6, 0.5, 0.31), {}, "3"),
        ((0.6, 0.5, 0.31), {"expect": "2..3"}, "3"),
        ((0.6, 0.5, 0.31), {"expect": 0}, "3"),
        ((0.6, 0.5, 0.31), {"expect": 3}, ""),
        ((0.6, 0.5, 0.29), {"expect": "<=2"}, ""),
        ((0.6, 0.5, 0.29), {"expect": "<=2", "min_score": 0.3}, "2"),
        ((0.045,), {"expect": 0}, ""),
        ((0.01,), {"expect": 0}, "0"),
    ],
)
def test_borderline_boxes_make_it_unsure_only_where_they_decide(locate, network, scores, options, answer):
    decision = locate(settings=network(*scores), **options)
    assert (decision.status, decision.answer) == (Status.ANSWERED if answer else Status.UNSURE, answer)
    assert ("borderline" in decision.message) == ("min_score" not in options and scores != (0.01,))


@pytest.mark.parametrize("detector", ["model", "owlvit-base"])
def test_a_reference_picture_beside_a_camera_is_not_searched(server, make_engine, network, detector):
    server.script, camera, photo = find_red, DepthCamera(), Frame(red_box_picture())
    network(0.6), camera.depth(0), camera.picture(0)
    engine = make_engine(camera.source, detector=detector, model="qwen3-vl", max_frame_age=60)
    beside = engine.ask(Search.of("mug", cameras=["default"], image=photo, request_id="first"))
    again = engine.ask(Search.of("mug", same_frames_as="first"))
    alone = engine.ask(Search.of("mug", images=[photo, photo]))
    assert [[found.view for found in each.objects] for each in (beside, again, alone)] == [[0], [0], [0, 1]]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"targets": []}, "0 targets"),
        ({"targets": ["mug", " "]}, "Target 2"),
        ({"targets": [7]}, "targets must be"),
        ({"targets": None}, "targets must be"),
        ({"min_score": float("nan")}, "min_score is nan"),
        ({"min_score": 0.5}, "min_score has no effect"),
        ({"max_objects": 10_000}, "max_objects"),
        ({"strategy": "debate"}, "strategy has no effect"),
        ({"min_confidence": 0.5}, "Use min_score"),
        ({"kind": "yes_no"}, "kind"),
        ({"expect": "yes"}, "expect"),
        ({"rois": [Roi(600, 0, 100, 100)]}, "not inside"),
        ({"context": "It is red.", "settings": {"detector": "owlvit-base"}}, "context has no effect"),
        ({"targets": ["café", "杯子"], "settings": {"detector": "owlvit-base"}}, "never find '杯子'"),
    ],
)
def test_a_bad_request_names_its_cause(locate, server, options, named):
    decision = locate(**options)
    assert (decision.status, decision.objects, server.calls) == (Status.BAD_REQUEST, (), [])
    assert named in decision.message


def test_the_deadline_holds_and_the_nodes_threshold_does_not_apply(locate):
    assert locate(HANG, timeout=0.3).status is Status.TIMED_OUT
    assert locate(settings={"min_confidence": 0.9}).status is Status.ANSWERED


def test_the_public_engine_takes_one_target_or_several(server):
    server.script = find_red
    with Engine(Settings(base_url=server.url, model="qwen3-vl", detector="model")) as engine:
        decision = engine.locate("mug", image=Frame(red_box_picture()), request_id="first")
        again = engine.locate(["mug", "cat"], same_frames_as="first")
    assert sides(again.objects[0].roi) == pytest.approx(sides(decision.objects[0].roi), abs=2)
    assert json.loads(decision.to_json())["objects"][0]["roi"] == vars(decision.objects[0].roi)


def test_locating_shares_the_queue_with_the_questions(server, make_engine):
    server.script, picture = lambda call: HANG, Frame(red_box_picture())
    engine = make_engine(detector="model", model="qwen3-vl", max_concurrent=1, max_queue=0)
    engine.submit(Question("Is it red?", image=picture))
    assert engine.ask(Search.of("mug", image=picture)).status is Status.BUSY


@pytest.mark.downloads
def test_the_embedded_detector_needs_no_language_model_and_keeps_the_deadline():
    with Engine(Settings(detector="owlvit-base")) as engine:
        assert engine.load().result() == {}
        hurried = engine.locate("cup", COFFEE, timeout=0.05)
        decision = asyncio.run(engine.locate_async(["spoon", "giraffe"], COFFEE, max_objects=1))
    assert (hurried.status, hurried.objects) == (Status.TIMED_OUT, ())
    assert (decision.answer, decision.model, decision.usage.calls) == ("1", "owlvit-base", 0)
    assert overlap(decision.objects[0].roi, SPOON) > 0.5


def test_a_detector_that_cannot_be_loaded_is_a_failure_and_never_nothing(monkeypatch):
    def offline():
        raise SettingsError("The hub is unreachable.")

    replace_network(monkeypatch, OWLVIT, offline)
    with Engine() as engine:
        decision = engine.locate("mug", Frame(red_box_picture()))
    assert (decision.status, decision.answer, decision.message) == (Status.MODEL_ERROR, "", "The hub is unreachable.")


@pytest.mark.parametrize(
    ("values", "agents", "detector"),
    [
        ({}, True, False),
        ({"detector": "owlvit-base"}, False, True),
        ({"detector": "owlvit-base", "model": "smolvlm-256m"}, True, True),
        ({"detector": "owlvit-base", "watch_names": ["a"], "watches": {"a": {"question": "Is it on?"}}}, True, True),
        ({"camera_names": ["arm"], "cameras": {"arm": {"depth_topic": "depth"}}}, True, True),
        ({"detector": "model", "strategy": "taught", "depth_topic": "depth"}, True, False),
    ],
)
def test_the_settings_say_what_is_loaded_at_the_start(values, agents, detector):
    assert loaded_at_start(**values) == (agents, detector)
