"""The detector as a tool. `grounded` shows it most plainly, and `debate` shares it."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

from insightsee_ros import Frame, Question, Roi, SettingsError, Status
from insightsee_ros.cameras.decoding.rendering import RENDERINGS
from insightsee_ros.cli.demo import sample_picture
from insightsee_ros.core import has_logprobs
from insightsee_ros.networks.catalog import OWLVIT
from support.cameras import Cameras
from support.networks import loaded_at_start, replace_network
from support.tools import ColourDetector, believes, picture

BOTH = pytest.mark.parametrize("strategy", ["grounded", "debate"])
SIDES, CORNERS = ["left", "right"], ["top left", "top right", "bottom left", "bottom right"]
AROUND = ["left of it", "right of it", "above it", "below it"]


@pytest.fixture
def grounded(monkeypatch, server, make_engine):
    def run(pixels, text, choices=(), *, model=None, sources=None, strategy="grounded", **options):
        server.script = model or believes(choices[0] if choices else "yes", 0.6)
        image = Frame(pixels) if isinstance(pixels, np.ndarray) else pixels
        engine = make_engine(sources=sources, reply_style="separate")
        return engine.ask(Question(text, choices, image=image, strategy=strategy, **options))

    replace_network(monkeypatch, OWLVIT, ColourDetector)
    return run


def steps(decision):
    return [turn.step for turn in decision.turns if turn.agent == "detector"]


def pictures_in(call):
    urls = [part["image_url"]["url"].partition(",")[2] for part in call.parts if "image_url" in part]
    return [np.asarray(Image.open(io.BytesIO(base64.b64decode(url)))) for url in urls]


@pytest.mark.parametrize(
    ("text", "choices", "answer"),
    [
        ("In which part of the image is the cup?", CORNERS, "bottom right"),
        ("Where is the cup?", ["left", "middle", "right"], "right"),
        ("Where is the laptop?", ["left", "middle", "right"], "middle"),
        ("Where is the laptop?", ["top", "bottom", "left", "right", "centre"], "top"),
        ("Where is the laptop?", ["top left", "top", "top right"], "top"),
        ("Is the cup on my left?", (), "no"),
        ("Is the cup in the bottom right corner?", (), "yes"),
        ("Is the laptop in the top left corner?", (), "no"),
        ("Where is the cup relative to the laptop?", AROUND, "right of it"),
        ("Is the laptop above or below the cup?", ["below", "above"], "above"),
        ("Is the laptop left of the cup?", (), "yes"),
        ("Is the cup above the laptop?", (), "no"),
        ("Which is further left, the cup or the laptop?", ["cup", "laptop"], "laptop"),
    ],
)
def test_clear_boxes_outweigh_a_model_that_guesses(grounded, text, choices, answer):
    decision = grounded(picture(("cup", 740, 450), ("laptop", 340, 150)), text, choices)
    assert (decision.status, decision.answer) == (Status.ANSWERED, answer)
    assert decision.confidence > 0.75
    assert sum(decision.probabilities) == pytest.approx(1)


def test_what_was_found_is_in_the_turns_and_the_regions(grounded):
    decision = grounded(picture(("cup", 100, 300), ("laptop", 500, 300)), "Is the cup right of the laptop?")
    assert {r.label: r.roi for r in decision.regions} == {"cup": Roi(70, 270, 60, 60), "laptop": Roi(470, 270, 60, 60)}
    assert (steps(decision), decision.turns[1].answer) == (["locate", "answer"], "no")
    assert decision.rationale == "By the detector's boxes, the cup is not right of the laptop."


@BOTH
def test_boxes_outweigh_a_guess_but_not_a_model_that_is_sure(grounded, strategy):
    def answer(sureness):
        pixels, model = picture(("cup", 700, 300)), believes("no", sureness)
        return grounded(pixels, "Is the cup on the right?", model=model, strategy=strategy).answer

    assert (answer(0.7), answer(0.99)) == ("yes", "no")


@BOTH
@pytest.mark.parametrize(
    ("text", "choices", "beliefs", "is_used"),
    [
        ("Where is the cup?", SIDES, {"sees": 0.01}, False),
        ("Is the cup on the right?", (), {"sees": 0.1}, False),
        ("Where is the cup?", [*SIDES, "not visible"], {"sees": 0.3}, False),
        ("Is there a cup on the right?", (), {"sees": 0.3}, False),
        ("Is the cup on the right?", (), {"means_a_place": 0.3}, False),
        ("Is the cup on the right of the image?", (), {"means_a_place": 0.3}, True),
        ("Is the tall cup on the right?", (), {"means_a_place": 0.7}, False),
        ("Is the tall cup on the right?", (), {"means_a_place": 0.9}, True),
    ],
)
def test_the_model_says_whether_it_is_there_and_what_was_meant(grounded, strategy, text, choices, beliefs, is_used):
    model = believes("left" if choices else "no", 0.7, **beliefs)
    decision = grounded(picture(("cup", 700, 300)), text, choices, model=model, strategy=strategy)
    assert (decision.answer in ("right", "yes"), bool(decision.regions)) == (is_used, is_used)
    assert any("the detector is not asked" in turn.text for turn in decision.turns) != is_used


@BOTH
@pytest.mark.parametrize(
    ("text", "choices", "model", "guess"),
    [
        ("Is there a cup?", (), believes("no", 0.95), "yes"),
        ("How many cups?", ["1", "4"], believes("4", 0.7), "1"),
        ("Where is the cup?", SIDES, believes("left", 0.6, sees=0.1), "right"),
    ],
)
def test_what_only_the_boxes_show_against_a_firm_model_is_a_best_guess(grounded, strategy, text, choices, model, guess):
    decision = grounded(picture(("cup", 700, 300)), text, choices, model=model, strategy=strategy)
    assert (decision.status, decision.best_guess) == (Status.UNSURE, guess)


def test_a_much_weaker_second_box_is_not_a_second_thing(grounded):
    decision = grounded(picture(("cup", 700, 300), ("cup", 100, 300, 0.2)), "Which side is the cup on?", SIDES)
    assert (decision.answer, len(decision.regions)) == ("right", 1)


@BOTH
def test_an_open_question_is_put_to_the_agents_as_a_choice(grounded, strategy):
    model = believes("left", 0.6)
    decision = grounded(picture(("cup", 700, 300)), "Which side is the cup on?", model=model, strategy=strategy)
    assert (decision.answer, decision.kind, decision.choice) == ("right", "text", -1)


@pytest.mark.parametrize(
    ("text", "choices", "agents_say", "boxes_say"),
    [
        ("Is there a cup?", (), "no", "yes"),
        ("Which of these is in the picture?", ["fork", "cup"], "fork", "cup"),
        ("Which of these is not in the picture?", ["fork", "cup"], "cup", "fork"),
    ],
)
def test_for_presence_the_detector_is_one_voice(grounded, text, choices, agents_say, boxes_say):
    pixels = picture(("cup", 100, 300, 0.3))
    overruled = grounded(pixels, text, choices, model=believes(agents_say, 0.55))
    assert (overruled.answer, overruled.consensus) == (boxes_say, False)
    assert overruled.rationale == "The detector found cup (score 0.30)."
    assert grounded(pixels, text, choices, model=believes(agents_say, 0.999)).answer == agents_say


TWO_CUPS = picture(("cup", 100, 300), ("cup", 400, 300, 0.5))


@BOTH
@pytest.mark.parametrize(("sureness", "answer"), [(0.55, "2"), (0.95, "3")])
def test_among_counts_to_choose_from_the_detector_is_one_voice(grounded, strategy, sureness, answer):
    model = believes("3", sureness)
    assert grounded(TWO_CUPS, "How many cups?", ["1", "2", "3"], model=model, strategy=strategy).best_guess == answer


@BOTH
def test_boxes_never_replace_a_count_but_change_its_confidence(grounded, strategy):
    agreed, disputed = (grounded(TWO_CUPS, "How many cups?", model=believes(n, 0.8), strategy=strategy) for n in "21")
    assert (agreed.answer, disputed.answer) == ("2", "1")
    assert disputed.confidence < 0.75 < 0.9 < agreed.confidence


def test_the_detector_cannot_tell_an_attribute_so_it_has_no_voice_on_one(grounded):
    decision = grounded(picture(("cup", 100, 300)), "Is there a broken cup?", model=believes("no", 0.7))
    assert (decision.answer, steps(decision)) == ("no", [])


def test_a_thing_within_another_is_not_to_one_side_of_it(grounded):
    pixels = np.maximum(picture(("laptop", 400, 300), size=500), picture(("cup", 190, 300)))
    decision = grounded(pixels, "Is the cup left of the laptop?", model=believes("no", 0.85))
    assert (decision.answer, steps(decision)) == ("no", ["locate"])


def test_the_boxes_break_a_tie_in_place_of_a_debate(grounded):
    def says_the_first_word(call):
        return re.search(r"Answer (\w+) or", call.text)[1]

    decision = grounded(picture(("cup", 100, 300)), "Is there a cup?", model=says_the_first_word)
    assert (decision.status, decision.answer, decision.split) == (Status.ANSWERED, "yes", True)
    assert "describe" not in [turn.step for turn in decision.turns]


def test_the_agents_doubt_remains(grounded):
    decision = grounded(picture(("cup", 100, 300)), "Is there a cup?", model=lambda call: "cannot tell")
    assert (decision.status, decision.answer, decision.best_guess) == (Status.UNSURE, "", "yes")


def test_without_logprobs_agents_who_agree_are_not_overruled(grounded):
    decision = grounded(picture(("cup", 100, 300)), "Is there a cup?", model=lambda call: "no")
    assert (decision.answer, has_logprobs(decision.turns)) == ("no", False)


@pytest.mark.parametrize(
    ("pixels", "text", "choices", "options"),
    [
        (picture(), "Is there a cup?", (), {}),
        (picture(("cup", 400, 300, 0.2), size=800), "Is there a cup?", (), {}),
        (picture(("cup", 700, 300)), "Is it raining?", (), {}),
        (picture(("cup", 700, 300)), "Is the cup on the man's left?", (), {}),
        (picture(("cup", 700, 300)), "Where is the cup?", SIDES, {"context": "The camera looks into a mirror."}),
        (picture(("cup", 700, 300)), "Where is the cup?", SIDES, {"context": "The cup is the one with a lid."}),
        (Frame(picture(("cup", 700, 300)), rendering=RENDERINGS["thermal"]), "Where is the cup?", SIDES, {}),
    ],
)
def test_otherwise_it_makes_the_very_calls_of_adaptive(grounded, server, pixels, text, choices, options):
    def outcome(strategy):
        server.calls.clear()
        decision = grounded(pixels, text, choices, strategy=strategy, **options)
        return decision.answer, decision.probabilities, sorted(str(call.body) for call in server.calls)

    assert outcome("grounded") == outcome("adaptive")


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_directions_are_those_of_the_upright_picture(grounded, rotation):
    cameras = Cameras(rotation=rotation)
    published = np.rot90(picture(("cup", 700, 450), ("laptop", 450, 250)), rotation // 90)
    cameras.send(pixels=np.ascontiguousarray(published))
    corner = grounded(None, "Where is the cup?", CORNERS, sources=cameras.sources)
    relation = grounded(None, "Where is the cup relative to the laptop?", AROUND, sources=cameras.sources)
    assert (corner.answer, relation.answer) == ("bottom right", "right of it")
    roi = corner.regions[0].roi
    assert published[roi.y_offset : roi.y_offset + roi.height, roi.x_offset : roi.x_offset + roi.width, 0].all()


def test_a_region_is_the_picture_but_does_not_move_the_viewer(grounded):
    pixels, right_half = picture(("cup", 480, 300)), [Roi(400, 0, 400, 600)]
    assert grounded(pixels, "Which side of the image is the cup on?", SIDES[::-1], rois=right_half).answer == "left"
    assert grounded(pixels, "Is the cup on my left or my right?", SIDES, rois=right_half).answer == "right"


@pytest.mark.parametrize(
    ("names", "text", "read"),
    [
        (["front", "rear"], "Is the cup left of the laptop?", True),
        (["front", "rear"], "Is there a laptop?", True),
        (["front", "rear"], "Is the cup on the left?", False),
        (["front", "side"], "Is the cup left of the laptop?", False),
        (["front"], "Is the cup on my left?", True),
        (["rear"], "Is the cup on my left?", False),
    ],
)
def test_boxes_are_compared_only_within_one_camera(grounded, names, text, read):
    cameras = Cameras("front", "rear", "side")
    cameras.send("front", picture(("cup", 100, 300), ("laptop", 500, 300)))
    cameras.send("rear", picture())
    cameras.send("side", picture(("cup", 700, 300)))
    decision = grounded(None, text, sources=cameras.sources, cameras=names)
    assert (decision.answer, "answer" in steps(decision)) == ("yes", read)


def test_a_thing_in_a_reference_picture_is_not_taken_to_be_there(grounded):
    cameras = Cameras()
    cameras.send(pixels=picture())
    options = {"sources": cameras.sources, "cameras": ["default"], "model": believes("no", 0.85)}
    decision = grounded(picture(("cup", 100, 300)), "Is there a cup?", **options)
    assert (decision.answer, len(decision.views), steps(decision)) == ("no", 2, [])


@BOTH
def test_reasoner_a_gets_a_close_up_of_a_small_thing_in_place_of_the_picture(grounded, server, strategy):
    decision = grounded(picture(("cup", 700, 100)), "Is the cup chipped?", model=believes("no", 0.9), strategy=strategy)
    assert (steps(decision), decision.regions[-1].roi) == (["locate", "crop"], Roi(655, 55, 90, 90))
    shown = {pixels.shape[:2]: pixels for call in server.calls for pixels in pictures_in(call)}
    assert max(len(pictures_in(call)) for call in server.calls) == 1
    assert shown.keys() == {(90, 90), (600, 800)}
    assert (shown[90, 90][..., 0] > 75).mean() == pytest.approx(60**2 / 90**2, abs=0.03)


@pytest.mark.parametrize(
    ("pixels", "text"),
    [
        (picture(("cup", 400, 300), size=400), "Is the cup chipped?"),
        (picture(("cup", 700, 100, 0.07)), "Is the cup chipped?"),
        (picture(("cup", 700, 100), ("cup", 600, 100)), "Is the cup chipped?"),
        (picture(("cup", 700, 100)), "Is the cup touching the laptop?"),
        (picture(("cup", 700, 100)), "Is the cup the only thing here?"),
    ],
)
def test_there_is_no_close_up_that_could_mislead_or_would_not_help(grounded, server, pixels, text):
    assert "crop" not in steps(grounded(pixels, text))
    assert {pixels.shape for call in server.calls for pixels in pictures_in(call)} == {(600, 800, 3)}


def test_a_detector_that_cannot_load_is_a_failure_and_not_a_no(grounded, monkeypatch):
    def fails():
        raise SettingsError("owlvit-base could not be downloaded.")

    replace_network(monkeypatch, OWLVIT, fails)
    decision = grounded(picture(), "Is there a cup?")
    assert (decision.status, decision.answer) == (Status.MODEL_ERROR, "")


@pytest.mark.downloads
def test_the_config_id_covers_the_caption(server, make_engine, question, tmp_path):
    server.script = believes("yes", 0.9)
    (tmp_path / "close_up.j2").write_text("Enlarged:")

    def ids(**settings):
        engine = make_engine(**settings)
        return [engine.ask(question("Is it day?", strategy=name)).config_id for name in ("adaptive", "grounded")]

    before, after = ids(), ids(prompts=str(tmp_path))
    assert (before[0], len({*before, *after})) == (after[0], 3)


@pytest.mark.parametrize(
    "settings",
    [
        {"strategy": "grounded"},
        {"strategy": "grounded", "detector": "model"},
        {"strategy": "taught", "on_doubt": "grounded"},
        {"question_names": ["cup"], "questions": {"cup": {"question": "Is there a cup?", "strategy": "grounded"}}},
    ],
)
def test_the_detector_is_loaded_at_the_start(settings):
    assert loaded_at_start(**settings) == (True, True)


@pytest.mark.downloads
def test_the_real_detector_on_a_photograph_and_its_mirror_image(server, make_engine):
    pixels, engine = np.asarray(Image.open(sample_picture().with_name("coffee.png"))), make_engine(timeout=900)
    asked = "Is the spoon to the left or to the right of the cup?"
    for shown, side in ((pixels, "right"), (pixels[:, ::-1].copy(), "left")):
        server.script = believes("left" if side == "right" else "right", 0.55)
        assert engine.ask(Question(asked, image=Frame(shown), strategy="grounded")).best_guess == side
