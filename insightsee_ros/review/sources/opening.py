"""Recognising what a path holds, and opening it for review."""

from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from insightsee_ros.core import InputError, user_path
from insightsee_ros.data.datasets.formats import node_records
from insightsee_ros.data.datasets.formats.detect import read_rows
from insightsee_ros.data.datasets.rows.raw_row import errors_at
from insightsee_ros.data.datasets.rows.reader import RowReader
from insightsee_ros.data.labels.csv_file import CsvFile
from insightsee_ros.data.labels.json_file import JsonFile
from insightsee_ros.data.labels.label_file import LabelFile
from insightsee_ros.data.records.format import LABELS_FILE, RECORD_FILE
from insightsee_ros.review.shell import as_word
from insightsee_ros.review.sources.dataset import DatasetSource
from insightsee_ros.review.sources.records import RecordsSource
from insightsee_ros.review.sources.run import RunAnswers
from insightsee_ros.review.sources.source import Source
from insightsee_ros.settings.file import load_settings
from insightsee_ros.settings.settings import Settings


class Inputs(NamedTuple):
    """The arguments of the command."""

    folder: Path
    dataset: Path | None = None
    images: Path | None = None
    bag: Path | None = None
    question: str = ""
    config: str = ""


def open_source(given: Inputs, stack: ExitStack) -> tuple[Source, Inputs, Settings]:
    """Also returns the inputs, completed with those that a run has stored. Their `dataset` is always set."""
    run = RunAnswers(given.folder) if (given.folder / "run.json").exists() else None
    if given.dataset and not run:
        raise InputError(f"--dataset is for a run, and {given.folder} is not one. Leave the flag out.")
    inputs = _with_data_of(run, given) if run else given._replace(dataset=given.folder)
    path = inputs.dataset or inputs.folder
    settings = load_settings(inputs.config) if inputs.config else Settings()
    if run and run.folder.command and not given.config:
        settings = _with_stations_from(run.folder.command.folder, settings)
    source: Source
    if record := next(node_records.each_folder_at(path), None):
        source = RecordsSource(record.parent, run, stack)
        if (path / RECORD_FILE).is_file() or path.name == RECORD_FILE:  # one record's label is in the shared sheet too
            inputs = inputs._replace(dataset=record.parent)
    else:
        question = inputs.question
        file = _label_file(path, has_question=bool(question or run))
        reader = RowReader(file.path.parent, stack, images=inputs.images, bag=inputs.bag)
        source = DatasetSource(file, run, reader=reader, settings=settings, question=question)
    source.read_new_rows()
    source.refresh()
    if not source.entries:
        example = "".join(f" {name}: {reason}" for name, reason in list(source.skipped.items())[:1])
        raise InputError(f"{path} has no question about a picture.{example}")
    return source, inputs, settings


def _with_data_of(run: RunAnswers, given: Inputs) -> Inputs:
    """A run may have stored only the name of its dataset, which is then looked for beside the run."""
    stored = run.folder.source
    beside = given.folder.resolve().parent / run.folder.manifest.get("dataset", {}).get("name", LABELS_FILE)
    dataset = given.dataset or (stored.dataset if stored else beside)
    if not dataset.exists():
        raise InputError(f"The dataset of {given.folder} is not at {dataset}. Give its path with --dataset.")
    images, bag = (stored.images, stored.bag) if stored else (None, None)
    if (command := run.folder.command) and not given.config:
        config = command.folder / user_path(command.value_of("--config"))
        given = given._replace(config=as_word(config) if config.is_file() else "")  # a preset has no camera or question
    return given._replace(dataset=dataset, images=given.images or images, bag=given.bag or bag)


def _with_stations_from(folder: Path, settings: Settings) -> Settings:
    """A relative path in a run's settings starts where the run was made."""
    paths = {f"questions.{name}.station": own.station for name, own in settings.questions.items() if own.station}
    return settings.changed({name: str(folder / user_path(path)) for name, path in paths.items()})


def _label_file(path: Path, *, has_question: bool) -> LabelFile:
    if path.is_dir() and not (path / LABELS_FILE).is_file():
        inner = next((file.parents[1] for file in path.glob(f"*/*/{RECORD_FILE}")), None)
        inner = inner or next((file for file in path.iterdir() if file.suffix in (".csv", ".jsonl")), None)
        cure = f"Did you mean {inner}?" if inner else "Give a folder from `insightsee sample`, or a CSV or JSON file."
        raise InputError(f"{path} has no {LABELS_FILE} and no records, and is not a run. {cure}")
    path = path / LABELS_FILE if path.is_dir() else path
    with errors_at(path):
        format_name, _ = read_rows(path, "question")
    if format_name == "CSV":
        return CsvFile(path, keys=("question", "target", *(("answer", "image") if has_question else ())))
    if format_name in ("JSON", "JSON Lines"):
        return JsonFile(path)
    raise InputError(f"{path} is a {format_name} file, and labels are written only to CSV and JSON. Save it as CSV.")
