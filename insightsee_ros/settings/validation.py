"""The base class of every group of settings. It refuses unknown names and bad values with a clear message."""

import difflib
import re
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic.fields import FieldInfo

from insightsee_ros.core import SettingsError

NAME = re.compile(r"[A-Za-z](?:_?[A-Za-z0-9])*")
"""The name of a camera, a question or a watch."""
YAML_BOOLEANS = dict.fromkeys(("true", "yes", "y", "on"), True) | dict.fromkeys(("false", "no", "n", "off"), False)
"""The words that ROS reads as true or false when they have no quotes."""


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed_by_people(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and annotation is not bool:
            return cls._from_boolean(value, info)
        if isinstance(value, str) and get_origin(annotation) is tuple:  # from `--set`, or one name without brackets
            return [part.strip(" '\"") for part in value.strip("[] ").split(",") if part.strip()]
        if isinstance(value, list | tuple) and value and all(item == "" for item in value):
            return ()  # ROS cannot declare an empty list, so people write [""]
        if value is None and get_origin(annotation) is tuple:
            return ()  # ROS reads [] as a parameter without a value
        if value is None and annotation is str:
            return ""  # `base_url:` with nothing after it
        return value.strip().lower() if isinstance(value, str) and get_origin(annotation) is Literal else value

    @classmethod
    def _from_boolean(cls, value: bool, info: ValidationInfo) -> Any:
        raise ValueError  # pydantic would take `timeout: yes` for one second

    @classmethod
    def fields(cls) -> dict[str, FieldInfo]:
        """Every setting, by its dotted name. `<name>` stands for any camera's or watch's."""
        found: dict[str, FieldInfo] = {}
        for name, field in cls.model_fields.items():
            if isinstance(field.default, Section):
                found |= {f"{name}.{inner}": value for inner, value in field.default.fields().items()}
            elif get_origin(field.annotation) is dict:
                section = get_args(field.annotation)[1]
                found |= {f"{name}.<name>.{inner}": value for inner, value in section.fields().items()}
            else:
                found[name] = field
        return found

    @classmethod
    def refusal(cls, error: ValidationError) -> SettingsError:
        """One line for each bad setting, with its name and range."""
        lines = []
        for problem in error.errors():
            place = [str(part) for part in problem["loc"] if not isinstance(part, int)]
            fields = {known.replace("<name>", "".join(place[1:2]) or "front"): f for known, f in cls.fields().items()}
            name, value = ".".join(place), problem["input"]
            if reason := str(problem.get("ctx", {}).get("error", "")):
                lines.append(f"{name} {reason}".strip())  # our own checks never quote a value, which may be a key
            elif name in fields and name.endswith(("api_key_env", "base_url", "extra_body")):
                lines.append(f"{name} must be text. Put it in quotes, with no brackets around it.")
            elif name in fields:
                lines.append(f"{name} is {value!r}, but must be {allowed_values(fields[name])}.")
            elif problem["type"] == "extra_forbidden":
                lines.append(_unknown(".".join([name, *list(flatten(value))[:1]]), list(fields)))
            else:
                example = next((known for known in fields if known.startswith(f"{name}.")), name)
                lines.append(f"{name} is a group of settings and takes no value. Set {example}, for example.")
        return SettingsError("\n".join(lines))


class Root(Section):
    """An outermost Section. It turns pydantic's errors, those of its inner Sections too, into one SettingsError."""

    def __init__(self, /, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise self.refusal(error) from None


def allowed_values(field: FieldInfo) -> str:
    if field.examples or get_origin(field.annotation) is Literal:
        return "one of " + ", ".join(field.examples or get_args(field.annotation))
    types = get_args(field.annotation) or (field.annotation,)
    if bool in types:
        return "true or false"
    if get_origin(field.annotation) is tuple:
        return "a list of whole numbers" if int in types else "text, or a list of texts"
    if str in types:
        return "text"
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in ("gt", "ge", "le") if hasattr(rule, key)}
    lower = f"above {bounds['gt']}, up" if "gt" in bounds else f"from {bounds['ge']}"
    return f"{'a whole number' if int in types else 'a number'} {lower} to {bounds['le']}"


def _unknown(name: str, known: list[str]) -> str:
    close = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.7)
    cure = f"Did you mean {close[0]}?" if close else "Remove it; docs/reference/parameters.md lists the settings."
    return f"{name} is not a setting of this version. {cure}"


def check_names(listing: str, names: tuple[str, ...], group: str, sections: Mapping[str, Section]) -> None:
    """Check a list such as `camera_names` against the sections of its group. Raises ValueError."""
    for index, name in enumerate(names):
        if not NAME.fullmatch(name):
            raise ValueError(f"{listing} has {name!r}, which cannot be part of a topic. Use letters, digits and _.")
        if name in names[:index]:
            raise ValueError(f"{listing} has {name!r} twice. Remove one.")
    if unlisted := sections.keys() - set(names):
        raise ValueError(f"{group}.{min(unlisted)} is set, but not in {listing}. Add it there, or remove it.")


def flatten(values: Any, prefix: str = "") -> dict[str, Any]:
    """{"a": {"b": 1}} as {"a.b": 1}, which is how ROS names parameters."""
    flat: dict[str, Any] = {}
    for key, value in values.items() if isinstance(values, Mapping) else ():
        if isinstance(value, Mapping) and not str(key).endswith("extra_body"):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def nest(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `flatten`."""
    nested: dict[str, Any] = {}
    for name, value in sorted(flat.items(), key=lambda item: item[0]):
        *groups, leaf = name.split(".")
        group = nested
        for key in groups:
            group = group.setdefault(key, {})
            if not isinstance(group, dict):
                raise SettingsError(f"{key} has a value, and {name} is set too. Remove one of them.")
        group[leaf] = value
    return nested
