"""One review: what the page is told about the labels and the pictures."""

import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple
from typing import Any, NamedTuple

from insightsee_ros.cameras.stations.files import Stations
from insightsee_ros.core import Failure, Roi, SettingsError
from insightsee_ros.data.datasets.rows.cannot_tell import CANNOT_TELL
from insightsee_ros.evaluation.results.statistics import grouped
from insightsee_ros.review.comparison import Comparison, Likeness
from insightsee_ros.review.debates import boxes_found, debate_for_page
from insightsee_ros.review.entry import Entry
from insightsee_ros.review.forms import AnswerForm, Form
from insightsee_ros.review.labels import Labels
from insightsee_ros.review.next_commands import NextCommand, next_commands
from insightsee_ros.review.ordering import in_order
from insightsee_ros.review.pictures import Pictures, rotations
from insightsee_ros.review.shell import as_word
from insightsee_ros.review.sources.opening import Inputs, open_source
from insightsee_ros.review.sources.source import Source
from insightsee_ros.settings.settings import Settings
from insightsee_ros.teaching.examples import MIN_EXAMPLES, MIN_GROUPS

_REFRESH_SECONDS = 1.0
_SHARE_FOR_REFRESHING = 0.03  # a save waits for a refresh, so a large folder that keeps changing is read less often
_FEW_PICTURES, _WAIT_FOR_FEW_SECONDS = 200, 1.5
"""A small dataset is compared so quickly that the page waits for that, and opens with the most useful picture."""
_FREE_TEXT_HINT = (
    "This question takes free text. For buttons, give it the kind yes_no or count, or a list of choices: "
    "in a column named kind or choices, or in the robot's settings."
)


class _Order(NamedTuple):
    keys: list[str]
    near_duplicates: list[list[str]]
    likeness: Likeness
    rows_version: int
    """The version of the rows that were put in order."""
    version: int


class Session:
    def __init__(self, source: Source, inputs: Inputs, settings: Settings) -> None:
        self.inputs, self.labels = inputs, Labels(source)
        rotation_of = (lambda item: 0) if source.is_records else rotations(settings, source.run)
        stations, asked = Stations(settings), {entry.form.name for entry in source.entries.values()}
        for name in () if source.is_records else sorted(asked & settings.questions.keys()):
            stations.of(name)  # this raises for a station that cannot be used
        self.pictures = Pictures(rotation_of, stations)
        self.comparison = Comparison(self.pictures, self.labels.check_pictures)
        self._order = _Order([], [], self.comparison.likeness, 0, 0)
        self._forms: dict[Form, int] = {}
        self._is_open, self._is_compared, self._stop = threading.Event(), threading.Event(), threading.Event()
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._watch_the_file, self._compare)]
        for thread in self._threads:
            thread.start()

    def changes(self, *, since: int, order_since: float = 0) -> dict[str, Any]:
        """What has changed after the version `since`. With 0, that is everything. The order has its own version."""
        labels = self.labels
        if not since and len(labels.source.entries) <= _FEW_PICTURES:
            self._is_open.set()
            self._is_compared.wait(_WAIT_FOR_FEW_SECONDS)
        if not since:
            self._put_in_order()
        with labels.lock:
            order, entries = self._order, labels.source.entries
            keys = [key for key, version in labels.changed_in.items() if version > since]
            rows = [self._row(entries[key]) for key in keys if key in entries]
            forms = dict.fromkeys(entries[row["key"]].form for row in rows)
            ordered = {"order": order.keys, "nearDuplicates": order.near_duplicates, "orderVersion": order.version}
            return (ordered if order.version > order_since else {}) | {
                "version": labels.version,
                "file": as_word(labels.source.file.path),
                "name": self.inputs.folder.resolve().name,
                "hasClockTimes": labels.source.is_records,
                "enough": {"examples": MIN_EXAMPLES, "scenes": MIN_GROUPS},
                "rows": rows,
                "removed": [key for key in keys if key not in entries],
                "forms": {self._forms[form]: _form_for_page(form) for form in forms},
                "waiting": order.likeness.waiting,
                "notices": [{"id": number} | notice._asdict() for number, notice in labels.notices.items()],
                "trouble": labels.trouble,
            }

    def details(self, key: str) -> dict[str, Any]:
        """Raises KeyError for an entry that does not exist."""
        self._is_open.set()
        self.hold(key)
        entry = self.entry(key)
        try:
            items, shown = self.pictures.items(entry), self.pictures.large(entry)
            self.labels.check_pictures(entry, items)
        except (Failure, SettingsError, OSError) as error:
            return {"error": f"The picture cannot be shown: {error}", "pictures": [], "debates": []}
        pictures = [
            {"width": each.width, "height": each.height, "rotation": each.rotation, "caption": each.caption}
            | {"region": astuple(each.region) if each.region != Roi() else None}
            for each in shown
        ]
        debates = [debate_for_page(each) | {"boxes": boxes_found(each, shown[0])} for each in self.entry(key).debates()]
        return {"pictures": pictures, "context": items[0].context, "frames": len(items), "debates": debates}

    def entry(self, key: str) -> Entry:
        return self.labels.source.entries[key]

    def hold(self, key: str) -> None:
        with self.labels.lock:
            self.labels.source.hold(self.entry(key).key)

    def summary(self) -> str:
        with self.labels.lock:
            entries = list(self.labels.source.entries.values())
        labelled, undecided = sum(e.is_labelled for e in entries), sum(e.label == CANNOT_TELL for e in entries)
        among_them = f', {undecided} of them as "{CANNOT_TELL}"' if undecided else ""
        return f"{labelled} of {len(entries)} rows are labelled in {as_word(self.labels.source.file.path)}{among_them}."

    def next_commands(self) -> list[NextCommand]:
        with self.labels.lock:
            return next_commands(self.labels.source, self.inputs)

    def close(self) -> None:
        self._stop.set()
        self._is_open.set()
        for thread in self._threads:
            thread.join()
        self.labels.refresh()

    def _watch_the_file(self) -> None:
        pause = _REFRESH_SECONDS
        while not self._stop.wait(pause):
            started = time.thread_time()
            self.labels.refresh()
            pause = max(_REFRESH_SECONDS, (time.thread_time() - started) / _SHARE_FOR_REFRESHING)

    def _compare(self) -> None:
        self._is_open.wait()  # until then, the work would only delay the first picture
        while not self._stop.is_set():
            with self.labels.lock:
                entries = dict(self.labels.source.entries)
            in_turn = {key: entries[key] for key in self._order.keys if key in entries}
            has_more = self.comparison.step(in_turn | entries)
            order = self._order
            if order.likeness is not self.comparison.likeness or order.rows_version < self.labels.rows_changed_in:
                self._put_in_order()
            if not has_more:
                self._is_compared.set()
                self._stop.wait(_REFRESH_SECONDS)

    def _put_in_order(self) -> None:
        """The lock is not held during the sorting, so that a save does not wait for it."""
        labels, likeness = self.labels, self.comparison.likeness
        with labels.lock:
            entries, rows_version = dict(labels.source.entries), labels.rows_changed_in
        needs = {key: labels.need(entry) for key, entry in entries.items()}
        keys = in_order(entries, needs, likeness.groups, likeness.vectors)
        alike = [group for group in grouped(keys, lambda key: likeness.groups.get(key, key)).values() if group[1:]]
        with labels.lock:
            labels.version += 1
            self._order = _Order(keys, alike, likeness, rows_version, labels.version)

    def _row(self, entry: Entry) -> dict[str, Any]:
        row: dict[str, Any] = {"key": entry.key, "name": entry.name, "label": entry.label, "time": entry.time}
        row |= {"form": self._forms.setdefault(entry.form, len(self._forms)), "need": self.labels.need(entry).name}
        row["answers"] = [
            {"strategy": strategy, "status": status, "answer": answer, "disagrees": disagrees}
            for strategy, status, answer, disagrees in dict.fromkeys(
                (model.strategy, model.status, model.answer, entry.disagrees_with(model)) for model in entry.answers
            )
        ]
        return row | {"problem": entry.problem} if entry.problem else row


@contextmanager
def open_session(given: Inputs) -> Iterator[Session]:
    """Raises InputError if `given` names nothing that can be reviewed."""
    with ExitStack() as stack, closing(Session(*open_source(given, stack))) as session:
        yield session


def _form_for_page(form: Form) -> dict[str, Any]:
    if not isinstance(form, AnswerForm):
        return {"text": form.text, "kind": "boxes", "options": []}
    shown = {"text": form.text, "kind": form.kind.name, "options": form.options, "expects": form.kind.description}
    return shown | {"hint": _FREE_TEXT_HINT * form.kind.is_free_text}
