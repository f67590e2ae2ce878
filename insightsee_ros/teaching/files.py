"""Teaches questions into files: one question into the file that the user named, or each question into a folder."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from insightsee_ros.answerers.taught.file import SUFFIX, is_classifier
from insightsee_ros.answerers.taught.folders import files_in
from insightsee_ros.answers.kinds.yes_no import YES_NO
from insightsee_ros.core import InputError, comparable
from insightsee_ros.data.output_files import checked_destination
from insightsee_ros.settings.settings import Settings
from insightsee_ros.teaching.earlier import Earlier, check_same_question, readable, write_keeping_earlier
from insightsee_ros.teaching.examples import MIN_EXAMPLES, Labels
from insightsee_ros.teaching.questions import QuestionRows
from insightsee_ros.teaching.reading import labels_of
from insightsee_ros.teaching.summary import Summary, Taught

_MAX_NAME_LENGTH = 60


class Outcome(NamedTuple):
    summary: Summary
    file: Path
    """It was written unless the summary has a refusal."""
    copy: Path | None = None
    """Where the file that was replaced is kept."""


@dataclass(frozen=True)
class Teacher:
    settings: Settings
    inputs: Earlier
    """The paths that the user gave. Each file stores them."""
    teach: Callable[[Labels], Taught]

    def into_file(self, question: QuestionRows, file: Path, normal: str) -> Outcome:
        """A question that was taught from normal pictures is taught that way again."""
        if not normal and (earlier := readable(file)) and earlier.is_for(question.text, question.name):
            normal = earlier.description.normal
        labels = labels_of(question, self.settings, normal=normal)
        check_same_question(file, labels, self.settings)
        summary, content = self.teach(replace(labels, origin=self.inputs._replace(file=file).origin()))
        return Outcome(summary, file, write_keeping_earlier(file, content) if content else None)

    def into_folder(self, questions: Sequence[QuestionRows], folder: Path, normal: str) -> Iterator[Outcome]:
        """A question that cannot be taught does not stop the others."""
        earlier = {
            (taught.name.lower() or comparable(taught.question)): file
            for file in files_in(folder)
            if (taught := readable(file))
        }
        written: set[Path] = set()
        for question in questions:
            file = earlier.get(question.name.lower() or comparable(question.text))
            file = file or _new_file(question, folder, taken={*earlier.values(), *written})
            written.add(file)
            own = normal if len(questions) == 1 or _is_for_normal(question, normal) else ""
            try:
                outcome = self.into_file(question, checked_destination(file, "a classifier", is_classifier), own)
            except InputError as error:
                if len(questions) == 1:
                    raise
                outcome = Outcome(Summary(question=question.text, name=question.name, refusal=str(error)), file)
            if normal and outcome.summary.kind == YES_NO.name and outcome.summary.learner == "classifier":
                outcome.summary.warnings.append(
                    "--normal was not used for this question, because its labels have many of the other answer. "
                    "To use it all the same, teach the question alone, with --question."
                )
            yield outcome


def _is_for_normal(question: QuestionRows, normal: str) -> bool:
    """Among several questions, `--normal` is for the yes/no questions of which no classifier could be made.

    A door that is labelled open and closed must not be called open just because someone stands in front of it.
    """
    labels = Counter(item.reference or normal for item in question.rows)
    is_yes_no = all(item.kind is YES_NO for item in question.rows)
    return is_yes_no and labels.total() - labels[normal] < min(MIN_EXAMPLES, labels[normal])


def _new_file(question: QuestionRows, folder: Path, *, taken: set[Path]) -> Path:
    stem = "-".join(re.findall(r"\w+", question.name or question.text.lower()))[:_MAX_NAME_LENGTH] or "question"
    names = (f"{stem}{f'-{number}' * (number > 1)}{SUFFIX}" for number in range(1, len(taken) + 2))
    return next(folder / name for name in names if folder / name not in taken)
