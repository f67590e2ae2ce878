"""Asking a language model for boxes, and reading its reply."""

import json
import re
from functools import partial

import numpy as np
import pytest

from insightsee_ros import Frame, Status
from support.depth import BOX
from support.locating import find_red, red_box_picture, sides
from support.server import Say


def boxes(*entries):
    return json.dumps([{"bbox_2d": box, "label": label} for label, box in entries])


@pytest.mark.parametrize(
    ("model", "box_format"),
    [
        ("qwen3-vl:4b", "xy_1000"),
        ("qwen2.5vl:7b", "xy_pixels"),
        ("Qwen/Qwen2.5-VL-7B-Instruct", "xy_pixels"),
        ("gemini-2.5-flash", "yx_1000"),
    ],
)
def test_each_familys_boxes_come_back_in_the_pictures_pixels(locate, model, box_format):
    decision = locate(partial(find_red, box_format=box_format), settings={"model": model, "max_image_side": 500})
    assert (decision.status, decision.answer, decision.as_expected) == (Status.ANSWERED, "1", True)
    [found] = decision.objects
    assert (found.label, found.confidence, found.has_position) == ("mug", None, False)
    assert sides(found.roi) == pytest.approx(sides(BOX), abs=2)
    assert [region.roi for region in decision.regions] == [found.roi]
    assert "No position" in decision.message


def test_a_model_of_unknown_family_is_refused_unless_its_format_is_given(locate, server):
    decision = locate(settings={"model": "llava"})
    assert (decision.status, server.calls) == (Status.BAD_REQUEST, [])
    assert "box_format" in decision.message
    assert locate(settings={"model": "llava", "box_format": "xy_1000"}).answer == "1"


@pytest.mark.parametrize("size", [(640, 480), (1920, 1080), (2000, 2000), (20, 900), (4000, 2), (1, 1)])
@pytest.mark.parametrize(
    ("settings", "token"),
    [
        ({"model": "qwen2.5-vl", "max_image_side": 512}, 28),
        ({"model": "mine", "box_format": "xy_pixels"}, 28),
        ({"model": "qwen3-vl"}, 32),
    ],
)
def test_qwen_gets_a_size_that_its_server_neither_enlarges_nor_shrinks(locate, server, size, settings, token):
    locate("[]", image=Frame(np.zeros((*size[::-1], 3), np.uint8)), settings=settings)
    height, width, _ = server.calls[0].pixels.shape
    assert (height % token, width % token) == (0, 0)
    assert 1024 <= height * width / token**2 <= 1280
    assert (width > height) == (size[0] > size[1])
    assert max(height, width) < 200 * min(height, width)


def test_another_family_gets_no_enlarged_picture(locate, server):
    locate("[]", settings={"model": "gemini-2.5-flash"})
    assert server.calls[0].pixels.shape == red_box_picture().shape


@pytest.mark.parametrize("reply", ["[]", "```json\n[]\n```", "There are none."])
def test_nothing_found_is_an_answer_but_not_the_expected_one(locate, reply):
    decision = locate(reply)
    assert (decision.status, decision.answer, decision.as_expected) == (Status.ANSWERED, "0", False)
    assert locate(reply, expect=0).as_expected


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot see any picture.",
        "The mug is on the table.",
        '[{"box_2d": [1, 2, 300, 400], "label": "mug"}]',
        boxes(("mug", [100, 200, 1400, 500])),
        boxes(("mug", [0.1, 0.2, 0.4, 0.5])),
        boxes(("mug", [400, 200, 100, 500])),
        boxes(("mug", [1, 2, 300])),
        boxes(("mug", [1, 2, 300, float("nan")])),
        boxes(("table", [1, 2, 300, 400])),
        boxes(("mug", [1, 2, 300, 400]), ("mug", [900, 2, 1500, 400]), ("mug", [1200, 2, 1800, 400])),
        '[{"label": "mug", "bbox_2d": [1, 2, 300, 40',
        Say(boxes(("mug", [1, 2, 300, 400]))[:-1] + ', {"bbox', finish="length"),
    ],
)
def test_a_reply_without_readable_boxes_is_a_failure_and_never_nothing(locate, reply):
    decision = locate(reply)
    assert (decision.status, decision.unreadable, decision.answer) == (Status.MODEL_ERROR, True, "")
    assert decision.objects == ()


THREE = boxes(("mug", [0, 0, 100, 100]), ("mug", [200, 500, 300, 900]), ("mug", [400, 0, 500, 100]))


@pytest.mark.parametrize(
    ("right", "written"),
    [
        ('900], "label": "mug"}', '900], "label": "mug"'),
        ('900], "label": "mug"}, {', '900], "label": "mug", '),
        ('900], "label": "mug"}', '900], "label": "mug}'),
        ('{"bbox_2d": [200', '"bbox_2d": [200'),
        ("900]", "900,]"),
        ("900]", "900"),
        ("900]", "1080]"),
        ('"', "'"),
        ('"mug"', '"m\\u0075g"'),
    ],
)
def test_a_slip_in_the_json_or_a_box_slightly_over_the_edge_loses_nothing(locate, right, written):
    decision = locate(THREE.replace(right, written), expect=3)
    assert (decision.as_expected, len(decision.objects)) == (True, 3)
    roi = decision.objects[1].roi
    assert roi.y_offset + roi.height <= decision.views[0].height


@pytest.mark.parametrize(
    ("right", "written", "count"),
    [
        (", 900]", "]", "3"),
        ("900]", "NaN]", "3"),
        ("900]", "100]", "3"),
        ("900]", "1900]", "3"),
        ('bbox_2d": [200', 'box": [200', "3"),
        ("[200, 500, 300, 900]", "null", "2"),
        ('900], "label": "mug"', '900], "label": "cup"', "2"),
    ],
)
def test_an_unusable_entry_is_reported_and_the_others_are_kept(locate, right, written, count):
    decision, exact = (locate(THREE.replace(right, written), expect=expect) for expect in (">=2", "<=2"))
    assert (decision.answer, decision.as_expected, len(decision.objects)) == (count, True, 2)
    assert "In 1 of the model's entries" in decision.message
    assert (exact.status, exact.as_expected, len(exact.objects)) == (Status.UNSURE, False, 2)


def test_max_objects_cuts_the_objects_but_not_the_count(locate):
    decision = locate(THREE, max_objects=1, expect="<=2")
    assert (decision.answer, decision.as_expected, len(decision.objects)) == ("3", False, 1)
    assert "best 1 of 3" in decision.message


def test_a_list_that_the_model_had_to_cut_settles_only_a_lower_limit(locate):
    def up_to_27(call):
        limit = int(re.search(r"at most (\d+)", call.text)[1])
        return boxes(*[("mug", [30 * n, 0, 30 * n + 25, 100]) for n in range(min(27, limit))])

    for expect in ("<=20", "<=25", "21", ">=25"):
        decision = locate(up_to_27, expect=expect)
        assert (decision.status, decision.answer, decision.as_expected) == (Status.UNSURE, "", False)
        assert "21 or more" in decision.message
    decision = locate(up_to_27)
    assert (decision.as_expected, "There may be more" in decision.message) == (True, True)
    assert locate(up_to_27, expect=27, max_objects=27).as_expected


def test_all_targets_share_one_call_and_keep_their_spelling(locate, server):
    found = ("mugs", [0, 0, 90, 90]), ("table", [5, 5, 50, 50]), ("red mug", [9, 9, 99, 99]), ("mug", [1, 1, 99, 99])
    decision = locate(boxes(*found), ["Mug", "Red_mug", "mug"], max_objects=2)
    assert [each.label for each in decision.objects] == ["Mug", "Red_mug"]
    assert len(server.calls) == 1
