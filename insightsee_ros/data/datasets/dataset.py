"""A dataset, read and checked before the first question is asked."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from insightsee_ros.common.progress import with_progress
from insightsee_ros.core import InputError
from insightsee_ros.data.datasets.formats import node_records, parquet, plain_pictures
from insightsee_ros.data.datasets.formats.detect import read_dataset
from insightsee_ros.data.datasets.item import Item, digest_of
from insightsee_ros.data.datasets.one_question import only_question, with_question
from insightsee_ros.data.datasets.probes import probes_of
from insightsee_ros.data.datasets.rows.cannot_tell import CANNOT_TELL, with_cannot_tell_left_out
from insightsee_ros.data.datasets.rows.cells import Cells
from insightsee_ros.data.datasets.rows.named_questions import AsTaught, KnownQuestions
from insightsee_ros.data.datasets.rows.positions import with_positions_read
from insightsee_ros.data.datasets.rows.raw_row import RawRow, close_match, folded
from insightsee_ros.data.datasets.rows.reader import COLUMNS, RowReader
from insightsee_ros.data.datasets.tasks import (
    filter_by_dimension,
    group_into_tasks,
    in_reading_order,
    stratified_sample,
)
from insightsee_ros.data.records.format import LABELS_FILE
from insightsee_ros.settings.settings import Settings

logger = logging.getLogger(__name__)

_MAX_PROBLEMS = 10
_HAND_WRITTEN_FORMATS = ("CSV", "spreadsheet", "JSON", "JSON Lines")


@dataclass(frozen=True)
class Dataset:
    name: str
    format: str
    tasks: list[list[Item]]
    """A task is one question, followed by the questions that depend on it. The list is in the order of asking."""
    left_out: dict[str, int]
    """The number of rows that are not asked, by reason, such as "video" or "cannot tell"."""
    digest: str

    def items(self) -> Iterator[Item]:
        return (item for task in self.tasks for item in task)


@contextmanager
def open_dataset(
    path: Path,
    *,
    question: str = "",
    images: Path | None = None,
    bag: Path | None = None,
    dimensions: Sequence[str] = (),
    size: int = 0,
    probes: bool = False,
    tolerance: float = 0,
    seed: int = 0,
    settings: Settings | None = None,
    as_taught: AsTaught | None = None,
    needs_labels: bool = True,
) -> Iterator[Dataset]:
    """Read a dataset, and keep its bags open inside the `with` block. An InputError lists the first few bad rows.

    A row that asks a named question of the `settings` gets that question's text, choices, kind, context and regions.
    Where nothing `needs_labels`, a picture or a plain folder of pictures is a dataset too.
    """
    known = KnownQuestions(settings or Settings(), as_taught)
    with ExitStack() as stack:
        try:
            if folders := sorted(node_records.each_folder_at(path)):
                format_name, rows = node_records.NAME, node_records.read_rows(folders, stack)
            elif not needs_labels and plain_pictures.are_at(path):
                format_name, rows = plain_pictures.NAME, iter(plain_pictures.read_rows(path))
            else:
                path = path / LABELS_FILE if (path / LABELS_FILE).is_file() else path
                format_name, rows = read_dataset(path, question_is_given=bool(question.strip()))
            rows = _warn_of_misspelt_columns(path, rows) if format_name in _HAND_WRITTEN_FORMATS else rows
            rows = with_cannot_tell_left_out(known.rows(with_question(rows, question)))
            rows = with_positions_read(path, rows, has_typed_columns=format_name == parquet.NAME)
            items, places, left_out = _read_items(rows, RowReader(path.parent, stack, images=images, bag=bag))
            items = [known.with_regions(_with_tolerance(item, tolerance)) for item in items]
            items = _with_one_spelling(_with_one_spelling(items, "dimension"), "group")
            tasks = only_question(group_into_tasks(items), question, known.name_of(question))
            tasks = filter_by_dimension(tasks, dimensions)
            tasks = stratified_sample(tasks, size, seed=seed) if size else tasks
            if probes:
                tasks = [task + [probe for item in task for probe in probes_of(item, seed=seed)] for task in tasks]
            digest = _checked_digest(tasks, places)
        except (InputError, OSError) as error:
            raise InputError("\n".join(f"{path}: {line}" for line in str(error).splitlines())) from error
        if needs_labels:
            _warn_of_labels(path, [item for task in tasks for item in task if not item.probe], places)
        yield Dataset(path.name, format_name, in_reading_order(tasks), dict(left_out), digest)


def _warn_of_misspelt_columns(path: Path, rows: Iterator[RawRow]) -> Iterator[RawRow]:
    """Yield the rows unchanged. Extra columns are allowed, so a name that looks like a typo gets only a warning."""
    seen = set(COLUMNS)
    for row in rows:
        for name in sorted(row.cells.keys() - seen):
            if meant := close_match(name, COLUMNS - {"answers"} - row.cells.keys()):
                logger.warning("%s: %s: %r is not read. Did you mean %r?", path, row.where, name, meant)
        seen.update(row.cells)
        yield row


def _warn_of_labels(path: Path, items: list[Item], places: dict[str, str]) -> None:
    field = " or ".join(sorted({"boxes" if item.targets else "answer" for item in items if item.reference is None}))
    if all(item.reference is None for item in items):
        logger.warning("%s: no row has a label in a field named %s, so nothing will be scored.", path, field)
    elif unlabelled := list(dict.fromkeys(places[item.id] for item in items if item.reference is None)):
        share = f"{len(unlabelled)} of {len({places[item.id] for item in items})} rows"
        message = "%s: no %s in %s. Scores and gates skip them. The first is %s."
        logger.warning(message, path, field, share, unlabelled[0])
    closed = {item.question for item in items if not (item.kind.is_free_text or item.choices)}
    if free_text := [item for item in items if item.kind.is_free_text and item.question in closed]:
        example = f"{free_text[0].id}: {free_text[0].reference!r}"
        logger.warning("%s: %d labels are sentences (%s), so those rows are free text.", path, len(free_text), example)


class _Problems(list[str]):
    """Collects the errors of several rows, so that the user can correct them all before the next run."""

    @contextmanager
    def at(self, where: str) -> Iterator[None]:
        try:
            yield
        except (InputError, OSError) as error:
            self.append(f"{where}: {error}")
        if len(self) == _MAX_PROBLEMS:
            raise InputError("\n".join([*self, "there may be more errors."]))

    def raise_any(self) -> None:
        if self:
            raise InputError("\n".join(self))


def _read_items(rows: Iterator[RawRow], reader: RowReader) -> tuple[list[Item], dict[str, str], Counter[str]]:
    """Return the items, the place of each id in the file, and the number of rows left out for each reason."""
    items, places, left_out, problems = list[Item](), dict[str, str](), Counter[str](), _Problems()
    undecided = set[str]()
    for number, (where, cells, reason) in enumerate(rows, 1):
        with problems.at(where):
            if reason == CANNOT_TELL:
                undecided.add(Cells(cells).text("id", "question_id") or str(number))
            if reason:
                left_out[reason] += 1
                continue
            for item in reader.items(cells, number=number):
                if item.id in places:
                    raise InputError(f"the id {item.id!r} is used twice. Give each row its own id.")
                places[item.id] = where
                items.append(item)
    problems.raise_any()
    while undecided := {item.id for item in items if item.parent in undecided}:  # these need their parent's answer
        items = [item for item in items if item.id not in undecided]
        left_out[CANNOT_TELL] += len(undecided)
    if not items:
        counts = "".join(f" Left out: {count} {reason} rows." for reason, count in left_out.items())
        raise InputError(f"the dataset has no question about a picture.{counts}")
    return items, places, left_out


def _with_tolerance(item: Item, tolerance: float) -> Item:
    return replace(item, tolerance=tolerance) if item.kind.is_continuous and not item.tolerance else item


def _with_one_spelling(items: list[Item], field: str) -> list[Item]:
    """Merge the spellings of one dimension or group, such as "Doors" and "doors", into the most frequent one."""
    names = [getattr(item, field) for item in items]
    counts = Counter(names)
    ranked = sorted(counts, key=lambda name: (counts[name], name == folded(name), name))
    usual = {folded(name): name for name in ranked}
    others = {name: {field: spelling} for name in counts if (spelling := usual[folded(name)]) != name}
    return [replace(item, **others[name]) if name in others else item for item, name in zip(items, names, strict=True)]


def _checked_digest(tasks: list[list[Item]], places: dict[str, str]) -> str:
    """Check every picture file, and return a hash of the dataset that does not depend on the order of the rows."""
    digests, problems = [], _Problems()
    for task in with_progress(tasks, "Checking pictures"):
        with problems.at(f"{places[task[0].id]}, id {task[0].id}"):
            digests += [f"{item.id} {item.digest} {digest_of(repr(item.tags).encode())}" for item in task]
    problems.raise_any()
    return digest_of("\n".join(sorted(digests)).encode(errors="replace"))
