"""The prompts: Jinja templates in prompts/, each of which a user's folder can replace."""

import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import meta

from insightsee_ros.answers.kinds import KINDS
from insightsee_ros.answers.kinds.text import TEXT
from insightsee_ros.common.text_file import read_text
from insightsee_ros.core import Failure, Identity, SettingsError, Status, digest, user_path

_BUILT_IN = Path(__file__).with_name("prompts")
VARIABLES = {
    *("question", "kind", "choices", "candidates", "context", "role", "together"),
    *("description", "debate", "own", "rival", "reason", "first", "second", "findings", "proposed", "lines"),
    *("answer", "opening", "thing"),
    *("targets", "box_format", "max_objects"),
}


class Templates:
    """The files are read once, so that editing a file cannot change a running node's prompts or its config_id."""

    def __init__(self, folder: str = "") -> None:
        self._sources = _read_folder(_BUILT_IN)
        built_in = dict(self._sources)
        if folder:
            self._override(user_path(folder))
        self.edited = {file.removesuffix(".j2"): text for file, text in self._sources.items() if text != built_in[file]}
        self._jinja = {name: _environment(self._sources | dict(kind.templates)) for name, kind in KINDS.items()}
        self.digests = {name: hashlib.sha256(text.encode()).hexdigest()[:16] for name, text in self._sources.items()}
        self.identity = cache(self._identity)

    def _identity(self, names: tuple[str, ...]) -> Identity:
        """A hash of each of these templates, of each that they include, and of the kinds' own versions of them."""
        files = [f"{name}.j2" for name in names]
        for file in files:  # the list grows meanwhile
            for included in meta.find_referenced_templates(_environment({}).parse(self._sources.get(file, ""))):
                files += [new for new in ([included] if included else self._sources) if new not in files]
        identity = {f"prompt {file}": self.digests.get(file, "") for file in sorted(files)}
        for name, kind in KINDS.items():
            identity |= {f"prompt {f} of the kind {name}": digest(t) for f, t in kind.templates.items() if f in files}
        return identity

    def render(self, name: str, **values: Any) -> str:
        try:
            template = self._jinja[values.get("kind") or TEXT.name].get_template(f"{name}.j2")
            return template.render(dict.fromkeys(VARIABLES, "") | values).strip()
        except Exception as error:  # a user's template can raise whatever its expressions do
            raise Failure(Status.MODEL_ERROR, f"The prompt {name}.j2 fails: {error}. Correct it.") from error

    def _override(self, folder: Path) -> None:
        theirs, ours = _read_folder(folder), ", ".join(self._sources)
        if not theirs:
            raise SettingsError(f"prompts is {folder}, which is no folder with any of {ours}. Copy from {_BUILT_IN}.")
        for name, source in theirs.items():
            if name not in self._sources:
                raise SettingsError(f"prompts: {folder / name} replaces no prompt. Name it one of {ours}.")
            try:
                unknown = meta.find_undeclared_variables(_environment({}).parse(source)) - VARIABLES
            except jinja2.TemplateSyntaxError as error:
                raise SettingsError(f"prompts: {folder / name}, line {error.lineno}: {error.message}") from error
            if unknown:
                known = ", ".join(sorted(VARIABLES))
                raise SettingsError(f"prompts: {folder / name} uses {min(unknown)!r}. The variables are {known}.")
        self._sources.update(theirs)


def _environment(sources: dict[str, str]) -> jinja2.Environment:
    layout: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True, "keep_trailing_newline": True}
    return jinja2.Environment(loader=jinja2.DictLoader(sources), undefined=jinja2.StrictUndefined, **layout)


def _read_folder(folder: Path) -> dict[str, str]:
    # "x.j2.txt" matches too, so that a file which an editor has renamed is refused rather than overlooked.
    files = [file for file in sorted(folder.glob("*")) if re.fullmatch(r"(?i)[^.].*\.j2(\.txt)?", file.name)]
    return {file.name.lower(): read_text(file) for file in files}
