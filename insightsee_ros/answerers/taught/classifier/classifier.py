"""A classifier in use: it gives the most probable answer, and says when that must not be acted on."""

from collections.abc import Mapping

from pydantic import Field

from insightsee_ros.answerers.taught.classifier.colours import HUES, vivid_shares
from insightsee_ros.answerers.taught.classifier.details import MOST_PATCHES, DetailLimits, Details
from insightsee_ros.answerers.taught.classifier.head import Doubt, Head, Scores, Thresholds
from insightsee_ros.answerers.taught.learned import Arrays, Description, Judgement, Learned, check_parts, stored
from insightsee_ros.answerers.taught.unusual.bank import PatchBank
from insightsee_ros.answerers.taught.unusual.patches import fitted, no_larger_than, patches_of
from insightsee_ros.confidence.file import Guarantee
from insightsee_ros.core import Frame
from insightsee_ros.networks.catalog import DINOV2
from insightsee_ros.networks.dinov2 import EXTRACTOR_ID, GRID, WIDTH, extractor_input

_STORED_AS = {
    "answer_weights": "<f4",
    "obscured_weights": "<f4",
    "examples": "<f2",
    "example_answers": "<i8",
    "usual_colours": "<f4",
}


class ClassifierDescription(Description, frozen=True):
    encoder: str = EXTRACTOR_ID
    thresholds: Thresholds
    guarantee: Guarantee | None = None
    details: dict[str, DetailLimits] = Field(default_factory=dict)
    """For each answer that has a bank of patches. Format version 1 has none."""


def arrays_of(head: Head, details: Mapping[int, Details]) -> Arrays:
    """`details` goes by the number of the answer."""
    arrays = stored(head, _STORED_AS)
    for number, own in details.items():
        arrays |= own.bank.arrays(f"patches{number}_")
    return arrays


class Classifier(Learned):
    DESCRIPTION, MODEL = ClassifierDescription, DINOV2.name

    def __init__(self, description: ClassifierDescription, arrays: Arrays) -> None:
        self.description, self.answers = description, description.answers
        self.head = Head(**{name: arrays[name] for name in _STORED_AS})
        _check_shapes(description, self.head)
        self.details = {
            answer: Details(PatchBank.read(arrays, f"patches{self.answers.index(answer)}_"), limits)
            for answer, limits in description.details.items()
        }

    @staticmethod
    def shrunk(frame: Frame) -> Frame:
        return no_larger_than(frame, MOST_PATCHES)

    def judge(self, frame: Frame) -> Judgement:
        frame = self.shrunk(frame) if self.details else frame  # format version 1 was taught at full size
        pixels = extractor_input(frame)
        scores = self.head.scores(DINOV2.get().features(pixels)[None], vivid_shares([pixels]))
        answer = self.answers[scores.best[0]]
        probabilities = dict(zip(self.answers, scores.probabilities[0].tolist(), strict=True))
        doubt, reason = self._doubt(scores), f"The picture is like those that were taught as {answer!r}."
        if details := self.details.get(answer):
            difference = details.difference(patches_of(fitted(frame, details.bank.grid)))
            if new := details.doubt(difference):
                doubt = doubt or f"The picture looks most like {answer!r}, but it {new}."
                boxes = difference.boxes(details.limits.usual, details.limits.max_score)
                return Judgement(answer, doubt, reason, probabilities, boxes)
        return Judgement(answer, doubt, reason, probabilities)

    def _doubt(self, scores: Scores) -> str:
        thresholds, best = self.description.thresholds, int(scores.best[0])
        answer = self.answers[best]
        match thresholds.doubts(scores)[0]:
            case Doubt.OBSCURED:
                return "The picture looks covered or blurred, compared with those that the classifier was taught."
            case Doubt.UNFAMILIAR:
                return (
                    f"The picture is unlike those that the classifier was taught as {answer!r}: its distance from them "
                    f"is {scores.distances[0, best]:.3f}, and the limit is {thresholds.max_distance[best]:.3f}."
                )
            case Doubt.NEW_COLOUR:
                return (
                    f"The picture looks most like {answer!r}, but {scores.new_colour[0, best]:.1%} of it has a colour "
                    "that the taught pictures of that answer do not have."
                )
            case Doubt.NOT_LEARNED:
                return f"The picture looks most like {answer!r}, but that answer was not learned from the labels."
            case Doubt.UNCERTAIN:
                return (
                    f"The classifier gives {answer!r} a probability of {scores.confidence[0]:.3f}, and that answer "
                    f"needs {thresholds.min_probability[best]:.3f}."
                )
        return ""


def _check_shapes(description: ClassifierDescription, head: Head) -> None:
    answers, thresholds = len(description.answers), description.thresholds
    check_parts(
        answers == len(thresholds.min_probability) == len(thresholds.max_distance) == len(thresholds.max_new_colour),
        head.usual_colours.shape == (answers, HUES),
        head.answer_weights.shape == (answers, GRID * GRID * WIDTH + 1),
        head.obscured_weights.shape == (2, WIDTH + 1),
        head.examples.shape == (*head.example_answers.shape, GRID * GRID, WIDTH),
        head.example_answers.dtype.kind == "i",
        set(head.example_answers.tolist()) <= set(range(answers)),
    )


LEARNED = Classifier
