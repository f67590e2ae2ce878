import pytest

from insightsee_ros.answers.paraphrases import Known, probably_meant

WORDINGS = {
    "bay_clear": "Is the bay clear?",
    "door": "Is the door open?",
    "pump_lamp": "Which light is on?",
    "pump_floor": "Is anything out of place?",
    "pressure": "What is the pressure in bar?",
    "dock_1": "Is a lorry at the dock?",
    "dock_2": "Is a lorry at the dock?",
    "left_gate": "Is the left gate open?",
    "shelf_a": "Is shelf A full?",
}
KNOWN = {name: Known(wording, name) for name, wording in WORDINGS.items()}
KNOWN["pump_lamp"] = Known(WORDINGS["pump_lamp"], "pump_lamp red green")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Is the loading bay free?", ["bay_clear"]),
        ("is bay clear right now", ["bay_clear"]),
        ("Is there anything in the bay?", ["bay_clear"]),
        ("Is something blocking the bay?", ["bay_clear"]),
        ("Could you check whether the big bay in front of the red forklift is empty?", ["bay_clear"]),
        ("Has the door been left open?", ["door"]),
        ("Are the doors closed?", ["door"]),
        ("What colour is the pump's lamp?", ["pump_lamp"]),
        ("Is there anything unusual on the floor?", ["pump_floor"]),
        ("What pressure does the gauge show, in bar?", ["pressure"]),
        ("Is the green light on?", ["pump_lamp"]),
        ("What's the current pressure reading?", ["pressure"]),
        ("Is the gate on the left shut right now?", ["left_gate"]),
        ("Is shelf A completely full?", ["shelf_a"]),
        ("Is there a lorry in the dock?", ["dock_1", "dock_2"]),
        ("Is there a lorry at dock 2?", ["dock_2"]),
    ],
)
def test_a_paraphrase_finds_its_question(text, names):
    assert probably_meant(text, KNOWN) == names


@pytest.mark.parametrize(
    "text",
    [
        "Is the window open?",
        "What colour is the door?",
        "Is the floor wet?",
        "How many pallets are in the bay?",
        "Where is the bay?",
        "Is a lorry at dock 3?",
        "Is the right gate open?",
        "Is shelf B full?",
        "What do you see?",
        "Is there a person?",
        "?",
    ],
)
def test_another_question_finds_none(text):
    assert probably_meant(text, KNOWN) == []
