"""What the detector's boxes say about a question, as a factor on the odds of each answer."""

from insightsee_ros.agents.stance import Evidence
from insightsee_ros.agents.tools.geometry import Sightings, shares_of_places
from insightsee_ros.agents.tools.questions.queries import HowMany, Presence, Query, Where
from insightsee_ros.agents.tools.questions.things import Thing
from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core.locating import Detections
from insightsee_ros.networks.detector.selection import GOOD_SCORE, MIN_SCORE

_WRONG_BOXES = 0.1  # how often even a good box is around something else
_MOST_ODDS = 40.0  # no box is that sure, so a model that is very sure of the opposite has its way
_CLEAR_COUNT = 6.0


def evidence_for(
    query: Query, sightings: Sightings, detections: Detections, scene: Scene, candidates: tuple[str, ...]
) -> Evidence | None:
    """Finding nothing is never evidence, because the detector misses much, and does not know every thing."""
    if isinstance(query, Where):
        return _of_place(query, sightings, scene, candidates or tuple(query.places))
    if not any(sightings.values()):
        return None
    if isinstance(query, HowMany):
        return _of_number(query, detections) if sightings[query.thing][0].score >= GOOD_SCORE else None
    return _of_presence(query, sightings, candidates)


def _of_place(where: Where, sightings: Sightings, scene: Scene, answers: tuple[str, ...]) -> Evidence | None:
    views = {one.region.view for found in sightings.values() for one in found}
    if not all(sightings.values()) or len(views) > 1:
        return None
    shares = shares_of_places(where, sightings, scene)
    if where.may_be_absent:  # one cup on the left is enough, wherever the others are
        (yes,) = where.places
        each = (shares_of_places(where, sightings | {where.thing: [one]}, scene) for one in sightings[where.thing])
        shares = max(each, key=lambda own: own.get(yes, 0))
    if not shares:
        return None
    # The chance of a wrong box, and whatever speaks for no answer, is spread evenly over all answers.
    rest = (1 - (1 - _WRONG_BOXES) * sum(shares.values())) / len(answers)
    ratios = {answer: 1 + (1 - _WRONG_BOXES) * shares.get(answer, 0) / rest for answer in answers}
    answer = max(shares, key=shares.__getitem__)
    return Evidence(answer, _described(where, answer), ratios, is_about_a_place=True)


def _described(where: Where, answer: str) -> str:
    place = where.places.get(answer) or next(iter(where.places.values()))
    if isinstance(place.origin, Thing):
        words = f"{place.name}{' of' if place.across else ''} the {place.origin}"
    else:
        words = f"{'at' if place.across or place.down else 'in'} the {place.name} of the picture"
    return f"By the detector's boxes, the {where.thing} is {'' if answer in where.places else 'not '}{words}."


def _of_presence(presence: Presence, sightings: Sightings, answers: tuple[str, ...]) -> Evidence:
    """The odds of a thing grow with the square of its score. They are even at the detector's threshold."""
    ratios = dict.fromkeys(answers, 1.0)
    for answer, thing in presence.options.items():
        if found := sightings[thing]:
            ratios[answer] = min(_MOST_ODDS, (found[0].score / MIN_SCORE) ** 2) ** (
                -1 if presence.asks_for_absence else 1
            )
    seen = ", ".join(f"{thing} (score {found[0].score:.2f})" for thing, found in sightings.items() if found)
    return Evidence(max(ratios, key=ratios.__getitem__), f"The detector found {seen}.", ratios)


def _of_number(how_many: HowMany, found: Detections) -> Evidence | None:
    """Where boxes are borderline, each count that they allow is as likely as the others."""
    possible = range(found.fewest, int(found.most) + 1)
    numbers = how_many.numbers or {str(number): number for number in possible}
    counted = [answer for answer, number in numbers.items() if number == found.count]
    if len(counted) != 1:
        return None
    ratios = {answer: 1 + _CLEAR_COUNT / len(possible) * (number in possible) for answer, number in numbers.items()}
    return Evidence(counted[0], f"The detector counts {found.count}.", ratios, None if how_many.numbers else 0.5)
