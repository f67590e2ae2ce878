"""Teaches questions into files: one question into the file that the user named, or each question into a folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from insightsee_ros.answerers.taught.file import SUFFIX, is_classifier, read_description
from insightsee_ros.answerers.taught.folders import files_in
from insightsee_ros.answerers.taught.learned import Description
from insightsee_ros.answers.kinds.yes_no import YES_NO
from insightsee_ros.core import SettingsError, user_path
from insightsee_ros.data.output_files import checked_destination
from insightsee_ros.settings.settings import Settings
from insightsee_ros.teaching.earlier import Earlier, check_same_question, write_keeping_earlier
from insightsee_ros.teaching.examples import Labels
from insightsee_ros.teaching.names import slug, unused
from insightsee_ros.teaching.questions import QuestionRows
from insightsee_ros.teaching.reading import labels_of
from insightsee_ros.teaching.summary import Summary, Taught

_ALONE = "To use it all the same, teach the question alone, with --question."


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
        labels = labels_of(question, self.settings, normal=normal)
        check_same_question(file, labels, self.settings)
        summary, content = self.teach(replace(labels, origin=self.inputs._replace(file=file).origin()))
        return Outcome(summary, file, write_keeping_earlier(file, content) if content else None)

    def into_folder(self, questions: Sequence[QuestionRows], folder: Path, normal: str) -> Iterator[Outcome]:
        """A question that cannot be taught does not stop the others."""
        earlier, written = _descriptions([folder, *map(user_path, self.settings.classifiers)]), set[Path]()
        for question in questions:
            known = [(file, own) for file, own in earlier.items() if own.is_for(question.text, question.name)]
            file = next((file for file, _ in known if file.parent == folder), None)
            if not file or file in written:
                stem = slug(question.name or question.text.lower()) or "question"
                file = unused(folder / f"{stem}{SUFFIX}", lambda path: path in earlier or path in written)
            written.add(file)
            own, warning = (normal, "") if normal and not questions[1:] else self._normal(question, normal, known)
            if own != normal:  # nobody has said that the rows without a label are normal
                question = question._replace(needs_labels=True)
            try:
                outcome = self.into_file(question, checked_destination(file, "a classifier", is_classifier), own)
            except SettingsError as error:
                if not questions[1:]:
                    raise
                outcome = Outcome(Summary(question=question.text, name=question.name, refusal=str(error)), file)
            outcome.summary.warnings += [f"{question.name or question.text}: {warning}"] * bool(warning)
            yield outcome

    def _normal(self, question: QuestionRows, given: str, known: list[tuple[Path, Description]]) -> tuple[str, str]:
        """The answer of a normal picture for one of several questions, if it is to have one, and a warning.

        One flag cannot say which questions it means. A wrong guess would call a door open because someone stands in
        front of it, or call a blocked floor clear. So anything that speaks against the flag wins.
        """
        file, earlier = known[0] if known else (None, None)
        if earlier and (kept := earlier.normal):
            return kept, f"It is taught with --normal {kept}, as {file} was." * (kept != given)
        if not (given and all(item.kind is YES_NO for item in question.rows)):
            return "", ""
        labels, named = {item.reference for item in question.rows} - {None}, self.settings.questions.get(question.name)
        if labels - {given} or (named and named.expect and not YES_NO.meets(given, named.expect.lower())):
            return "", f"--normal is not used, because its labels or its expect have the other answer. {_ALONE}"
        if earlier:
            return "", f"--normal is not used, because {file} is a classifier for it. {_ALONE}"
        check = f"It has no labels, so its pictures are taken to answer {given!r}, and any change the opposite."
        return given, "" if labels or (named and named.expect) else f"{check} Make sure that this fits its wording."


def _descriptions(paths: Iterable[Path]) -> dict[Path, Description]:
    """Those of the taught files among the paths, and in them. A file that is named twice counts at its first place."""
    files: dict[Path, Path] = {}
    for path in paths:
        for file in files_in(path) if path.is_dir() else [path]:
            files.setdefault(file.resolve(), file)
    return {file: description for file in files.values() if (description := read_description(file))}
