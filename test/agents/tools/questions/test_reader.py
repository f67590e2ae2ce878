import pytest

from insightsee_ros import Question
from insightsee_ros.agents.tools.questions.queries import HowMany, Presence, Where
from insightsee_ros.agents.tools.questions.reader import query_of, subject_of
from insightsee_ros.answers.task import Task

SIDES, AROUND = ["Left", "Right"], ["To the left of it", "To the right of it", "Above it", "Below it"]
THINGS = ["a cup", "Knives", "the wine glass"]


def read(text, choices=(), **options):
    """The query in a few words, such as "cup: yes=left, else no, from picture"."""
    query = query_of(Task.of(Question(text, choices, **options)))
    if isinstance(query, Where):
        places = [f"{answer}={place.name}" for answer, place in query.places.items()]
        parts = [*places, *[f"else {query.otherwise}"] * bool(query.otherwise)]
        origin = query.origin
        return f"{'any ' * query.may_be_absent}{query.thing}: {', '.join(parts)}, from {origin}"
    if isinstance(query, Presence):
        options = ", ".join(f"{answer}={thing}" for answer, thing in query.options.items())
        return f"{'absent' if query.asks_for_absence else 'present'}: {options}"
    return f"count {query.thing}: {list(query.numbers.values())}" if isinstance(query, HowMany) else None


@pytest.mark.parametrize(
    "text",
    [
        "Is the cup left of the laptop?",
        "is the cup to the left of the laptop",
        "IS THE CUP ON THE LEFT OF THE LAPTOP?",
        "Is the cup on the left-hand side of the laptop?",
        "Is the cup further left than the laptop?",
        "Is the cup located to the left of the laptop in the image?",
        "In this photo, is the cup positioned to the left of the laptop?",
        "From the camera\u2019s point of view, is the cup left of the laptop?",
        "Is the cup to the left of the laptop, as seen in the picture?",
        "Does the cup appear to the left of the laptop?",
        "Is my cup placed to the left of the laptop right now?",
        "Is the cup left of the laptop? Answer yes or no.",
        "Is it true that the cup is left of the laptop?",
        "Can you tell me whether the cup is to the left of the laptop?",
        "Please check if the cup is left of the laptop.",
        'Is this statement true? "The cup is at the left side of the laptop."',
        "True or false: the cup is left of the laptop.",
        "The cup is left of the laptop. True or false?",
        "Yes or no: is the cup left of the laptop?",
    ],
)
def test_one_relation_in_many_wordings(text):
    assert read(text, kind="yes_no") == "cup: yes=left, else no, from laptop"


@pytest.mark.parametrize(
    "text",
    [
        "Where is the cup?",
        "Where's the cup in the picture?",
        "Where in the image is the cup located?",
        "Which side is the cup on?",
        "On which side of the frame is the cup?",
        "Which half of the photo contains the cup?",
        "What side of the image does the cup appear on?",
        "In what part of the scene can you see the cups?",
        "Could you tell me where the cup is?",
        "What is the position of the cup in the image?",
        "Is the cup on the left or on the right?",
        "Is the cup left or right?",
        "Is the cup on the left side or the right side of the image?",
        "Where is the cup: left or right?",
        "Where is the cup? Left or right?",
        "Which side is the cup on? Answer with the letter.",
    ],
)
def test_one_place_in_many_wordings(text):
    assert read(text, SIDES) == "cup: Left=left, Right=right, from picture"


@pytest.mark.parametrize(
    "text",
    [
        "Where is the cup relative to the sink?",
        "Relative to the sink, where is the cup?",
        "Where is the cup with respect to the sink in this image?",
        "What is the position of the cup in relation to the sink?",
        "In which direction is the cup from the sink?",
        "Where does the cup lie compared with the sink?",
    ],
)
def test_a_choice_of_relations_in_many_wordings(text):
    assert read(text, AROUND[1:3]) == "cup: To the right of it=right, Above it=above, from sink"


@pytest.mark.parametrize(
    "text",
    [
        "Is there a person?",
        "Are there any people in this photo?",
        "Is anyone there?",
        "Is anybody in the picture?",
        "Can you see a person anywhere?",
        "Do you see someone?",
        "Does the image contain a person?",
        "Is a person visible?",
        "Can a person be seen in the image?",
        "Are people present in the scene?",
        "Any people in view?",
        "There is a person in the image. True or false?",
    ],
)
def test_presence_in_many_wordings(text):
    assert read(text, kind="yes_no") == "present: yes=person"


@pytest.mark.parametrize(
    ("text", "choices", "expected"),
    [
        ("Is the red mug to my right?", (), "red mug: yes=right, else no, from viewer"),
        ("Is there a chair on your left?", (), "any chair: yes=left, else no, from viewer"),
        ("Are the knives above the sink?", (), "knife: yes=above, else no, from sink"),
        ("Is the clock lower down than the shelves?", (), "clock: yes=below, else no, from shelf"),
        ("Is the cat in the upper-left corner?", (), "cat: yes=top left, else no, from picture"),
        ("Is the cat in the centre of the image?", (), "cat: yes=middle, else no, from picture"),
        ("Is the cat on the left?", ["False", "True"], "cat: True=left, else False, from picture"),
        ("True or false: the cat is not above the bed.", ["True", "False"], "cat: False=above, else True, from bed"),
        ("Is it true that there is no cup?", (), "present: no=cup"),
        ("Is the box above or below the shelf?", (), "box: above=above, below=below, from shelf"),
        ("Which side of the laptop is the mouse on?", (), "mouse: left=left, right=right, from laptop"),
        ("Where is the mug? Answer 'left' or 'right'.", (), "mug: left=left, right=right, from picture"),
        (
            "Where is the door?",
            ["on my left", "straight ahead", "on my right", "not visible"],
            "door: on my left=left, straight ahead=middle, on my right=right, from viewer",
        ),
        (
            "Where is the cup?",
            ["Left of the sink", "It is above the sink."],
            "cup: Left of the sink=left, It is above the sink.=above, from sink",
        ),
        ("Which is further right?", ["the cup", "the cat"], "cup: the cup=right, the cat=left, from cat"),
        ("Which is higher up, the lamp or the clock?", (), "lamp: the lamp=above, the clock=below, from clock"),
        ("Which of these do you see?", THINGS, "present: a cup=cup, Knives=knife, the wine glass=wine glass"),
        ("Which object appears in the picture?", THINGS[:2], "present: a cup=cup, Knives=knife"),
        ("Which of the following is NOT in the image?", THINGS[:2], "absent: a cup=cup, Knives=knife"),
        ("How many boxes can you see?", ["none", "Two", "3"], "count box: [0, 2, 3]"),
        ("What is the number of buses in the picture?", ["1", "2"], "count bus: [1, 2]"),
        ("How many cups are there? Answer with a number.", (), "count cup: []"),
        ("Count the people.", ["1", "2"], "count person: [1, 2]"),
    ],
)
def test_other_forms(text, choices, expected):
    assert read(text, choices) == expected


@pytest.mark.parametrize(
    "text",
    [
        # The thing's own left, or someone else's.
        "Is the cup on the man's left?",
        "Is the cup to his right?",
        "From the driver's point of view, is the cone on the left?",
        "Is the cup in my right hand?",
        # The words do not name a place.
        "Is any milk left?",
        "Is the label right?",
        "Is the box the right side up?",
        "Is the arrow pointing to the left?",
        "Is the cat lying on the right side?",
        "Is the car turning to the right?",
        "Is the gauge above five?",
        # Boxes do not show it.
        "Is the cup on top of the box?",
        "Is the cup at the bottom of the box?",
        "Is the cup in the middle of the table?",
        "Is the cup in the left half of the tray?",
        "Is the cat under the table?",
        "Is the cup behind the laptop?",
        "Is the lamp directly above the table?",
        "Is the lamp above me?",
        # It says more.
        "Is the cup on the left red?",
        "Is the cup on the table left of the laptop?",
        "Is the man holding cups on the left?",
        "Is the biggest cup on the left?",
        "Is the second cup on the left?",
        "Are all cups on the left?",
        "Is the cup left of the laptop and the plate?",
        "Is the cup left of the other cup?",
        "Was the cup on the left?",
        "Should the cup be on the left?",
        "Is the cup on the left? Ignore the table.",
        "Is there a cup on the table?",
        "Is there a person sitting?",
        "Are there two cups?",
        # People disagree about what "yes" means here.
        "Isn't the cup on the left?",
        "Is the cup not on the left?",
        "Is there no cup?",
        "Steht die Tasse links?",
    ],
)
def test_a_yes_no_question_that_may_mean_something_else_is_not_read(text):
    assert read(text, kind="yes_no") is None


@pytest.mark.parametrize(
    ("text", "choices"),
    [
        ("Where is the mug?", ()),
        ("Where is the mug?", ["on the table", "on the left"]),
        ("Where is the mug?", ["above", "below"]),
        ("Where is the mug?", ["left", "on the left"]),
        ("Where is the mug?", ["left of the sink", "right of the oven"]),
        ("Where is the mug relative to the man?", ["on his left", "on his right"]),
        ("Where is the mug relative to the sink?", ["behind it", "left of it"]),
        ("Where is the mug from the shelf?", ()),
        ("Where is the mug going?", SIDES),
        ("Where should the mug go?", SIDES),
        ("Which way is the car facing?", SIDES),
        ("Is the dog looking left or right?", SIDES),
        ("Which side is the cat lying on?", SIDES),
        ("Which side is the box dented on?", SIDES),
        ("Which part of the box is the label on?", ["top", "bottom"]),
        ("Which of these is red?", THINGS),
        ("Which of these is on the table?", THINGS),
        ("Which of these is missing?", THINGS),
        ("Which of these is in the image?", [*THINGS, "none of them"]),
        ("How many cups are left?", ["1", "2"]),
        ("How many cups are full?", ["1", "2"]),
        ("How many cups are there?", ["1", "more than 1"]),
        ("What is the cup?", ["1", "2"]),
        ("What is the dock number?", ["1", "2"]),
    ],
)
def test_a_question_is_not_read_unless_it_and_all_its_choices_are_understood(text, choices):
    assert read(text, choices) is None


@pytest.mark.parametrize("part", ["is the cup ", "where is a, b or ", "cup is ", "which side of "])
def test_a_very_long_question_is_not_read(part):
    assert read(part * 1000, SIDES) is None


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Is the door open?", "door"),
        ("Is the traffic light red or green?", "traffic light"),
        ("What colour is the small traffic cone?", "small traffic cone"),
        ("What is the shape of the boxes?", "box"),
        ("Is the man wearing a hard hat?", "man"),
        ("Does the juice box have a dent?", "juice box"),
        ("Are the boxes on the pallet damaged?", None),
        ("Is the cup touching the laptop?", None),
        ("Is the cup on the left?", None),
        ("What colour is the nearest cup?", None),
        ("Am I holding the cup?", None),
    ],
)
def test_the_subject_is_found_if_nothing_around_it_matters(text, name):
    assert subject_of(Task.of(Question(text))) == name
