"""How the examples fared with heads that had not seen their groups."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from insightsee_ros.answerers.taught.classifier.head import Doubt, Scores, Thresholds
from insightsee_ros.answerers.taught.learned import Mask
from insightsee_ros.confidence.sample import Answer, Sample
from insightsee_ros.teaching.classifier.training_set import Indices
from insightsee_ros.teaching.examples import Labels, are_counted
from insightsee_ros.teaching.groups import Groups


@dataclass(frozen=True)
class HeldOutTest:
    labels: Labels
    groups: Groups
    numbers: Indices
    """Each example's label, as an index into `labels.answers`."""
    scores: Scores
    shows_something_new: Mask

    @cached_property
    def is_sampled(self) -> Mask:
        return np.array([not example.is_record for example in self.labels.examples])

    @cached_property
    def judged(self) -> Mask:
        return are_counted(self.labels.examples)

    def doubts(self, thresholds: Thresholds) -> list[Doubt]:
        pairs = zip(thresholds.doubts(self.scores), self.shows_something_new, strict=True)
        return [Doubt.NEW_DETAIL if doubt is Doubt.NONE and is_new else doubt for doubt, is_new in pairs]

    def answered(self, thresholds: Thresholds) -> Mask:
        return np.array([doubt is Doubt.NONE for doubt in self.doubts(thresholds)])

    def sample(self, thresholds: Thresholds, chosen: Mask) -> Sample:
        """The chosen examples in the form that `calibrate` uses for the rows of a run."""
        answers, unanswered, is_answered = [], [], self.answered(thresholds)
        best, confidence = self.scores.best, self.scores.confidence
        for index in np.flatnonzero(chosen):
            example = self.labels.examples[index]
            label, given = example.label, self.labels.answers[best[index]]
            blank = Answer(0.0, False, self.groups.independent[index], example.digest, example.item.id, label=label)
            if is_answered[index]:
                answers.append(blank._replace(confidence=float(confidence[index]), right=given == label, given=given))
            else:
                unanswered.append(blank)
        return Sample(answers, int(chosen.sum()), Counter(), unanswered)
