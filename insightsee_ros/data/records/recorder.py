"""Stores each Decision on disk, with its debate and the pictures that the model got. See docs/guides/records.md."""

import json
import logging
import math
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, astuple
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from insightsee_ros.agents.transcript import Exchange
from insightsee_ros.cameras.scene import Scene, jpeg_of
from insightsee_ros.common.atomic import writing_folder
from insightsee_ros.common.background import BackgroundThread
from insightsee_ros.common.private import make_private_folder
from insightsee_ros.core import Decision, SettingsError, Status, user_path
from insightsee_ros.core.locating import Search
from insightsee_ros.data.records.format import FORMAT, FORMAT_VERSION, LABELS_FILE, RECORD_FILE, TIME_FORMAT, time_of
from insightsee_ros.data.records.labelled import LabelledRecords
from insightsee_ros.data.records.retention import Group, Record, Retention
from insightsee_ros.engine.request_job import RequestResult

logger = logging.getLogger(__name__)

_BACKLOG = 200
_BLOCK = 4096  # bytes: the least disk space that a file or folder uses
_PROMPT_FIELDS = ("system", "text", "prefill", "max_tokens", "temperature", "seed", "logprobs")
_RECORD_NAME = re.compile(r"\.?\d{8}T\d{6}\.\d{6}Z-[\w-]*")


class Recorder:
    """Pass `observe` to `EngineRuntime.observe`. To free space, it deletes only folders that are named like records.

    It never deletes a labelled record, and stops counting such a record when its turn to be deleted comes.
    Records hold pictures of people and places, so only their owner may read them.

    `node` is a node's full name. Each node gets a subfolder, so that several nodes can share `folder`.
    """

    def __init__(self, folder: str, *, max_mb: float, node: str = "") -> None:
        shared = user_path(folder)
        self.folder = shared / node.removesuffix("/insightsee").lstrip("/")
        self.fault, self.lost = "", 0
        self._retention, self._labelled = Retention(max_mb * 1e6), LabelledRecords(self.folder)
        if shared.exists() and not shared.is_dir():
            raise SettingsError(f"records is {folder}, which is a file. Give a folder.")
        self._thread = BackgroundThread("The recorder", backlog=_BACKLOG)
        self._thread.offer(self._scan_folder)

    @property
    def size(self) -> int:
        return self._retention.size

    def observe(self, result: RequestResult) -> None:
        question, decision = result.question, result.decision
        asked: dict[str, object] = {"choices": list(map(str, question.choices)), "context": question.context}
        asked |= {"name": result.name, "watch": result.background}
        if isinstance(question, Search):
            asked["targets"] = list(question.targets)
        tag = re.sub(r"[^A-Za-z0-9_-]", "_", decision.request_id[:40])
        name = f"{datetime.now(timezone.utc):{TIME_FORMAT}}Z-{tag}"
        if not self._thread.offer(partial(self._store, name, asked, decision, result.exchanges, result.scene)):
            self._drop_record("the disk does not keep up")

    def close(self) -> None:
        self._thread.close()

    def _scan_folder(self) -> None:
        leftovers = []
        try:
            make_private_folder(self.folder)
            _restrict_to_owner(self.folder / LABELS_FILE)
            for record in sorted(path for path in self.folder.iterdir() if _RECORD_NAME.fullmatch(path.name)):
                if record.name.startswith("."):
                    leftovers.append(record)
                else:
                    files = list(record.iterdir())
                    _restrict_to_owner(record, *files)
                    size = _disk_usage([file.stat().st_size for file in files])
                    self._retention.add(Record(record, size, self._stored_group(record)))
            for record in leftovers:
                self._delete_hidden(record)
        except OSError as error:
            self._report_fault(str(error))

    def _stored_group(self, record: Path) -> Group:
        try:
            content = json.loads((record / RECORD_FILE).read_bytes())
            decision, of_watch = content["decision"], content.get("watch") is True
            status, strategy = Status(decision["status"]), decision.get("strategy", "")
            return self._retention.classify(status, time_of(record.name), of_watch=of_watch, strategy=strategy)
        except (OSError, ValueError, LookupError, TypeError):  # a person has edited it
            return Group.DIRECT

    def _store(
        self,
        name: str,
        asked: dict[str, object],
        decision: Decision,
        exchanges: Sequence[Exchange],
        scene: Scene | None,
    ) -> None:
        files = _files(asked, decision, exchanges, scene)
        size, unfinished = _disk_usage([len(data) for data in files.values()]), self.folder / f".{name}"
        if size > self._retention.max_bytes:
            return self._drop_record(f"one record takes {size / 1e6:.2f} MB, more than max_records_mb")
        of_watch = asked["watch"] is True
        group = self._retention.classify(decision.status, time_of(name), of_watch=of_watch, strategy=decision.strategy)
        if not self._retention.admits(record := Record(self.folder / name, size, group)):
            return None
        try:
            self._make_room(record)
            make_private_folder(self.folder)
            with writing_folder(record.path, unfinished=unfinished, private=True):
                for file, data in files.items():  # not synced, because a slow card would then drop records
                    (unfinished / file).touch(0o600)
                    (unfinished / file).write_bytes(data)
            self._retention.add(record)
            self.fault = ""
        except OSError as error:
            self._drop_record(str(error))

    def _make_room(self, new: Record) -> None:
        while old := self._retention.next_to_delete(new):
            if old.path.exists() and not self._labelled.has_label(old.path):
                # Rename it first, so that a reader never sees a half-deleted record.
                self._delete_hidden(old.path.rename(old.path.with_name(f".{old.path.name}")))
            self._retention.remove(old)

    def _delete_hidden(self, hidden: Path) -> None:
        """Looks for a label again, because one may have been saved just before the record was renamed."""
        visible = hidden.with_name(hidden.name.removeprefix("."))
        if not visible.exists() and self._labelled.has_label(hidden):
            hidden.rename(visible)
        else:
            shutil.rmtree(hidden)

    def _drop_record(self, cause: str) -> None:
        self.lost += 1
        self._report_fault(cause)

    def _report_fault(self, cause: str) -> None:
        if not self.fault:
            logger.warning("Decisions are not being stored in %s: %s. Requests are not affected.", self.folder, cause)
        self.fault = cause


def _files(
    asked: dict[str, object], decision: Decision, exchanges: Sequence[Exchange], scene: Scene | None
) -> dict[str, bytes]:
    sent = [exchange.prompt.images for exchange in exchanges]
    judged = next((each for each in reversed(sent) if len(each) == len(decision.views)), None)
    judged = judged or (scene.kept() if scene else ())  # a network in this process is sent no JPEG
    shown = dict.fromkeys(picture for pictures in (*sent, judged) for picture in pictures)
    names = {picture: f"{number}.jpg" for number, picture in enumerate(shown, 1)}
    calls = [
        {"agent": exchange.agent, "model": exchange.model}
        | {name: getattr(exchange.prompt, name) for name in _PROMPT_FIELDS}
        | {
            "images": [{"file": names[p], "caption": p.caption} for p in exchange.prompt.images],
            "reply": exchange.reply,
        }
        for exchange in exchanges
    ]
    record = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "answer": "",
        "question": decision.question,
        "kind": decision.kind,
        **asked,
        "images": [names[picture] for picture in judged],
        "captions": {names[picture]: picture.caption for picture in judged if picture.caption},
        "decision": asdict(decision),
        "calls": calls,
    }
    if scene and ("targets" in asked or decision.regions):
        record["found"] = [scene.box(region) for region in decision.regions if "targets" in asked or not region.view]
    if scene and scene.not_at_station:
        record["not_at_station"] = True
    if scene and (aligned := scene.images[0].aligned):
        record["station"] = {"digest": aligned.station, "roi": astuple(aligned.roi)}
    text = json.dumps(record, indent=1).encode()
    return {RECORD_FILE: text} | {name: jpeg_of(picture) for picture, name in names.items()}


def _restrict_to_owner(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):  # it may be missing or another user's, and some file systems have no modes
            if (mode := path.lstat().st_mode) & 0o077 and not path.is_symlink():
                path.chmod(mode & 0o700)


def _disk_usage(sizes: list[int]) -> int:
    return _BLOCK + sum(math.ceil(size / _BLOCK) * _BLOCK for size in sizes)
