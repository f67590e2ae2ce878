import pytest

from insightsee_ros import Frame, Question, Settings, Status
from insightsee_ros.answers.past import past_time_in
from insightsee_ros.evaluation.running.backend import LocalBackend
from support.pictures import quadrants

ABOUT_THE_PAST = """
When did you last see the ladder?
Where did you last see my keys
Have you seen a forklift?
Did the door open in the last ten seconds?
Has the door opened in the last 10 s?
Has anyone come in within the past half hour?
Has anything moved over the last twenty-five minutes?
Was the door open five minutes ago?
Was anyone here 30s ago?
Is the pallet where it was yesterday?
Was the gate locked last night?
Was the light on at 10:00?
Who came in at 3 pm?
What happened this morning?
Has the bin been emptied today?
Was there a person here earlier?
Was the box there before?
Has anything changed since the last round?
Has anyone entered since 9:30?
When was the door last opened?
What time did the truck leave?
How long has the door been open?
How many times did the lamp blink?
Where was the ladder last seen?
What did the sign say yesterday?
What was the display showing a minute ago?
Tell me, when was the cart moved?
Can you tell me whether the door was open at 10:00?
Do you know if the door was open this morning?
Could you tell me if anyone was here earlier?
Did the door open in last 10 seconds?
Did it blink in the last 500 ms?
Was the door open 5 min. ago?
When's the last time the door was open?
Did anyone come in during the night?
Did anyone come in earlier in the day?
Was it open on 2026-03-04?
What was on the label yesterday?
Look around. Was the bay clear on Monday?
"""
ABOUT_THE_PRESENT = """
Is the last box open?
Has the bin been emptied?
Is the clock showing 10:00?
What was left on the table?
Was the door left open?
Did the box fall over?
Is it past 10:00 on the clock?
Is the robot past the last shelf?
Is anything in the last row?
Is the cone before the door?
Has the car stopped before the line?
Is the shop open at 10:00?
Is the shop open on Monday?
Is today's date on the board?
Is yesterday's newspaper on the desk?
Does the sign say "Back 5 minutes ago"?
Does the poster read Last Night?
Which word is above 'yesterday'?
When was the extinguisher inspected, according to its tag?
When was this building built?
When was this box packed?
When was the extinguisher last inspected?
Was this photo taken at noon?
Has the robot passed the yellow line?
Did you notice any spill on the floor?
Have you spotted any damage on the pallet?
Did you see a person?
How many times has the logo been printed on the box?
When was this car made in Japan?
Has the needle stopped at 12 o'clock?
Any parked car at 2 o'clock?
Is the newspaper from last week?
When does the shop open?
How long is the ladder?
What is the last time on the timetable?
What is the last month of the calendar?
Is the timer in the last minute of its countdown?
Did you see a person in this picture?
Has the floor been recently painted?
I left a mug here yesterday. Is it on the table?
"""


@pytest.mark.parametrize("text", ABOUT_THE_PAST.strip().splitlines())
def test_a_past_time_is_recognised(text):
    assert past_time_in(text)


@pytest.mark.parametrize("text", ABOUT_THE_PRESENT.strip().splitlines())
def test_a_question_about_what_is_in_view_is_not_mistaken_for_one(text):
    assert not past_time_in(text)


def test_the_refusal_points_to_recall_and_asks_no_model(ask, server):
    decision = ask("no", "Did the door open in the last ten seconds?")
    assert (decision.status, server.calls) == (Status.BAD_REQUEST, [])
    assert "'in the last ten seconds'" in decision.message
    assert "~/recall" in decision.message


def test_a_named_question_goes_by_its_wording(ask):
    wordings = {"yesterday": {"question": "Is it open?"}, "door": {"question": "Was it open yesterday?"}}
    settings = {"question_names": list(wordings), "questions": wordings}
    assert [ask("yes", name, settings=settings).status for name in wordings] == [Status.ANSWERED, Status.BAD_REQUEST]


def test_a_second_picture_may_show_the_past(ask):
    assert ask("yes", "Has anything changed since yesterday?", images=[Frame(quadrants())]).answer == "yes"


def test_an_evaluation_asks_whatever_its_dataset_asks(server):
    with LocalBackend(Settings(base_url=server.url, model="scripted", strategy="direct"), []) as backend:
        assert backend.ask(Question("Did it rain last night?", image=Frame(quadrants()))).answer == "yes"
