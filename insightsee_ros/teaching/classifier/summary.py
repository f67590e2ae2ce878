"""What `teach` tells the user about a classifier."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import BaseModel, Field
from scipy.stats import beta  # type: ignore[import-untyped]

from insightsee_ros.answerers.taught.classifier.head import Thresholds
from insightsee_ros.confidence.file import Guarantee
from insightsee_ros.confidence.max_false import MaxFalse
from insightsee_ros.confidence.per_answer import AnswerCounts, count_per_answer, per_answer_table, per_answer_warnings
from insightsee_ros.confidence.sample import Sample
from insightsee_ros.confidence.threshold import LEVEL, fewest_groups
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.teaching.classifier.held_out import HeldOutTest
from insightsee_ros.teaching.classifier.thresholds import AIM, suspects
from insightsee_ros.teaching.examples import UNLABELLED
from insightsee_ros.teaching.groups import Groups
from insightsee_ros.teaching.summary import Summary, in_groups

_DOUBTS = {
    "unfamiliar": "unlike the taught pictures",
    "new_colour": "partly of a colour that was not taught",
    "new_detail": "with something in them that was not taught",
    "obscured": "seemingly covered or blurred",
    "not_learned": "most like an answer that is never given",
    "uncertain": "not certain enough",
}


class AnswerFigures(BaseModel):
    """The counts mean what they do in `AnswerCounts`."""

    answer: str
    labelled: int
    answered: int
    given: int
    wrong: int
    min_probability: float | None


class ClassifierSummary(Summary):
    encoded: int = 0
    answers: list[AnswerFigures] = Field(default_factory=list)
    doubts: dict[str, int] = Field(default_factory=dict)
    error_bound: float | None = None
    """With the confidence of a guarantee, the share of wrong answers on new scenes is below this."""
    guarantee: Guarantee | None = None

    def add_usual_views(self, groups: Groups) -> None:
        self.warnings += [
            f"{count} of the pictures of {answer!r} are near-identical, as is usual for a fixed camera. They were "
            "tested against each other, which shows only that this one view is recognised again."
            for answer, count in groups.usual_views.items()
        ]

    def add_test(self, test: HeldOutTest, thresholds: Thresholds, max_false: Sequence[MaxFalse]) -> None:
        answers, counts = test.labels.answers, count_per_answer(test.sample(thresholds, test.judged))
        least = dict(zip(answers, thresholds.min_probability, strict=True))
        self.answers = [AnswerFigures(**own._asdict(), min_probability=least[own.answer]) for own in counts]
        doubts = zip(test.doubts(thresholds), test.judged, strict=True)
        self.doubts = dict(Counter(doubt.value for doubt, judged in doubts if judged and doubt.value).most_common())
        self.error_bound = _error_bound(test.sample(thresholds, test.is_sampled))
        best, confidence = test.scores.best, test.scores.confidence
        for index in sorted(np.flatnonzero(suspects(test.numbers, test.scores)), key=lambda index: -confidence[index]):
            reason = f"It looks like {answers[best[index]]!r}, with a probability of {confidence[index]:.2f}."
            self.suspect(test.labels.examples[index], reason)
        if self.guarantee:
            self.warnings += per_answer_warnings(counts, max_error=self.guarantee.max_error, max_false=max_false)
            bags = {example.item.bag for example in test.labels.examples if not example.is_record}
            if len(bags) == 1 and "" not in bags:
                self.warnings.append(
                    f"All sampled pictures are from one bag, {bags.pop()}. The guarantee holds only for scenes like "
                    "those of that recording, and says nothing about another day or light. Add other bags."
                )
            if unlabelled := self.left_out.get(UNLABELLED):
                self.warnings.append(
                    f"{unlabelled} rows have no label. The guarantee holds only if the labelled rows are a fair "
                    "sample, and not, for example, the easy ones or those that `insightsee review` showed first."
                )

    def figures(self) -> Iterator[str]:
        if not self.answers:
            return
        yield f"{self.encoded} of the pictures were new to the feature extractor."
        yield from ("", "Each picture was tested with a classifier that had not seen its group:")
        counts = [AnswerCounts(**own.model_dump(exclude={"min_probability"})) for own in self.answers]
        yield from (f"  {line}" for line in per_answer_table(counts))
        tested, given, wrong = (sum(getattr(own, name) for own in counts) for name in ("labelled", "given", "wrong"))
        yield f"In all, {given} of {tested} pictures ({given / tested:.1%}) were answered, and {wrong} wrongly."
        if untested := self.pictures - tested:
            yield f"Records are learned from, but are no fair sample, so these figures leave out {untested} of them."
        if self.doubts:
            doubts = ", ".join(f"{count} {_DOUBTS[name]}" for name, count in self.doubts.items())
            yield f"The pictures that were not answered: {doubts}."
        if self.refusal:
            return
        if self.guarantee:
            yield self.guarantee.in_words()
        elif self.error_bound is None:
            yield "This is no guarantee. Records were picked, so they prove nothing about the robot's usual pictures."
        else:
            proof = (
                f"This is no guarantee. The thresholds aim at {AIM:.0%} wrong, but were chosen on these same pictures. "
                f"Each group counts once, so the labels show at best, with {LEVEL:.0%} confidence, that under "
                f"{self.error_bound:.1%} of the answers on new scenes are wrong."
            )
            yield proof + (
                f" To guarantee {AIM:.0%} with --max-error takes at least {in_groups(fewest_groups(AIM))}."
                if self.error_bound > AIM
                else " For a guarantee, add --max-error."
            )


def _error_bound(sample: Sample) -> float | None:
    """A Clopper-Pearson bound, in which each group counts once, with the share of its answers that is wrong."""
    if not (groups := grouped(sample.answers, lambda answer: answer.group).values()):
        return None
    wrong = sum(sum(not answer.right for answer in own) / len(own) for own in groups)
    return 1.0 if math.isclose(wrong, len(groups)) else float(beta.ppf(LEVEL, wrong + 1, len(groups) - wrong))
