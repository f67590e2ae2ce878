"""The commands that a person is likely to run after labelling."""

import os
import re
import shlex
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from insightsee_ros.answerers.taught.folders import files_in
from insightsee_ros.core import Question, SettingsError, user_path
from insightsee_ros.data.datasets.rows.cannot_tell import CANNOT_TELL
from insightsee_ros.evaluation.results.run_folder import RunFolder
from insightsee_ros.review.entry import Entry
from insightsee_ros.review.forms import AnswerForm
from insightsee_ros.review.shell import as_word, shell_command
from insightsee_ros.review.sources.opening import Inputs
from insightsee_ros.review.sources.source import Source
from insightsee_ros.settings.file import load_settings
from insightsee_ros.settings.settings import Settings
from insightsee_ros.teaching.earlier import Earlier, newest_for
from insightsee_ros.teaching.names import slug, unused

_MAX_QUESTIONS = 3
_WITH_EARLIER_LABELS = ". If you have taught this question before, add the earlier labels after the word teach"


class NextCommand(NamedTuple):
    purpose: str
    command: str
    """Quoted for a POSIX shell. Its paths are valid in the folder in which the review was started."""


def next_commands(source: Source, inputs: Inputs) -> list[NextCommand]:
    dataset, entries = inputs.dataset or inputs.folder, list(source.entries.values())
    paths = _settings_in(inputs.config).classifiers
    configured = list(map(user_path, paths))
    folders = [own for own, path in zip(configured, paths, strict=True) if own.is_dir() or path.endswith("/")]
    in_folders = [file.resolve() for folder in folders if folder.is_dir() for file in files_in(folder)]
    files = [*configured, *in_folders, *Path.cwd().glob("*.classifier"), *dataset.resolve().parent.glob("*.classifier")]
    questions, teach, outs = _labelled_questions(entries), [], set[Path]()
    missing = [file for file in configured if not file.exists()]
    if folders and questions and not source.is_records:
        out = unused(folders[0].resolve()) if in_folders else folders[0]
        given = {"--out": f"{as_word(out)}/", "--config": inputs.config, "--images": inputs.images, "--bag": inputs.bag}
        purpose = "Teach all questions from these labels. For one that is about what is unusual, add --normal"
        questions, teach = [], [NextCommand(purpose, shell_command("teach", dataset, given))]
    for text, name in questions:
        earlier = newest_for(text, name, dict.fromkeys(files)) if source.is_records else None
        config = inputs.config or as_word((earlier and earlier.config) or "")
        names = {entry.form.name for entry in entries if entry.form.question == text} - {""}
        is_shared = len({*names, *_settings_in(config).names_for(Question(text))}) > 1
        question = name if name and is_shared else text
        if earlier and is_shared and not earlier.name:
            earlier = None  # its labels may be those of another question of this wording
        if earlier:
            wanted = earlier.file.with_stem(earlier.file.stem if is_shared else re.sub(r"-\d$", "", earlier.file.stem))
            if earlier.file in in_folders:  # a second file in that folder would be loaded too
                wanted = wanted.parent.with_name(wanted.name)
            inputs = inputs._replace(config=config)
        elif len(missing) == len(questions) == 1 and not (is_shared or folders) and missing[0].parent.is_dir():
            wanted = missing[0]
        else:
            stem = slug(question.lower()) if questions[1:] or is_shared else ""
            wanted = Path(f"{stem or _name_of(dataset)}.classifier")
        # The command must not replace a classifier that a robot may be using.
        outs.add(out := unused(wanted, lambda path: path.exists() or path in outs))
        teach.append(_teach(question, dataset, inputs, out, earlier, is_records=source.is_records))
    flags = {"--images": inputs.images, "--bag": inputs.bag, "--question": inputs.question, "--config": inputs.config}
    if not source.run:
        if missing and teach:  # the settings need a classifier, and these labels cannot test the one that they teach
            return teach
        unlabelled = sum(not entry.label for entry in entries)
        purpose = "Score a model on these labels" + ". It also answers the rows without a label" * bool(unlabelled)
        out = unused(Path("runs", _name_of(dataset)))
        return [*teach, NextCommand(purpose, shell_command("eval", dataset, {"--out": out, **flags}))]
    purpose = "Score the run's answers with the new labels"
    new: dict[str, Path] = {}
    if not source.run.folder.can_be_resumed:
        purpose += ", as the baseline of a new run"
        new = {"--out": unused(inputs.folder.resolve()), "--baseline": inputs.folder}
    if not (command := _same_eval(source.run.folder, dataset, new)):
        purpose += ". Add the other flags that the run was started with"
        command = shell_command("eval", dataset, {"--out": inputs.folder, **new, **flags})
    return [NextCommand(purpose, command), *teach]


def _same_eval(run: RunFolder, dataset: Path, new_flags: dict[str, Path]) -> str:
    """Empty if the run has stored no command, or if the run or its dataset is no longer where the command says."""
    if not (command := run.command):
        return ""
    named = {os.path.realpath(command.folder / user_path(word.removeprefix("--out="))) for word in command.arguments}
    if not named >= {os.path.realpath(run.folder), os.path.realpath(dataset)}:
        return ""
    for flag, path in new_flags.items():
        command = command.with_path(flag, path)
    same = shlex.join(["insightsee", "eval", *command.arguments])
    return same if command.folder == Path.cwd() else f"(cd {shlex.quote(as_word(command.folder))} && {same})"


def _settings_in(config: str) -> Settings:
    with suppress(SettingsError):  # the file may have been edited since the review began
        return load_settings(config) if config else Settings()
    return Settings()


def _labelled_questions(entries: list[Entry]) -> list[tuple[str, str]]:
    """The wording and the name of each. Rows without a name get no command of their own beside those with one."""
    labelled = Counter(
        (entry.form.question, entry.form.name)
        for entry in entries
        if isinstance(entry.form, AnswerForm) and entry.is_labelled
        if entry.label in entry.form.options or (entry.form.kind.is_continuous and entry.label != CANNOT_TELL)
    )
    named = {text for text, name in labelled if name}
    return [(text, name) for (text, name), _ in labelled.most_common() if name or text not in named][:_MAX_QUESTIONS]


def _teach(
    question: str, dataset: Path, inputs: Inputs, out: Path, earlier: Earlier | None, *, is_records: bool
) -> NextCommand:
    """The command names its question, because the labels may have several or none."""
    labels, images, bag, purpose = [dataset], inputs.images, inputs.bag, "Teach a classifier from these labels"
    if earlier:
        labels = [*(path for path in earlier.labels if path != dataset.resolve()), dataset]
        images, bag = images or earlier.images, bag or earlier.bag
        purpose = f"Teach a new classifier from these labels and those of {as_word(earlier.file)}, which stays as it is"
    elif is_records:
        purpose += _WITH_EARLIER_LABELS + ", and the node's --config" * (not inputs.config)
    flags = {"--question": question, "--out": out, "--config": inputs.config, "--images": images, "--bag": bag}
    flags["--normal"] = earlier and earlier.normal
    return NextCommand(purpose, shell_command("teach", labels, flags))


def _name_of(dataset: Path) -> str:
    path = dataset.resolve()
    name = path.name if path.is_dir() else path.parent.name if path.stem == "labels" else path.stem
    return slug(name.lower()) or "labels"
