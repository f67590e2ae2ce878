"""Reads and writes the files of `insightsee teach`. docs/reference/stored-files.md describes the format."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import BinaryIO, get_args

import numpy as np

from insightsee_ros.answerers.taught.learned import FORMAT, FORMAT_VERSION, Arrays, Description, Learned, LearnerName
from insightsee_ros.core import SettingsError
from insightsee_ros.networks.dinov2 import EXTRACTOR_ID

SUFFIX = ".classifier"
_DESCRIPTION = "classifier.json"
_DAMAGE = (zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, EOFError, RuntimeError, OSError)
_UPGRADE = "Upgrade insightsee, or run `insightsee teach` again with this version."


def learned_type(learner: LearnerName) -> type[Learned]:
    found: type[Learned] = import_module(f"{__package__}.{learner}.{learner}").LEARNED
    return found


def to_bytes(description: Description, arrays: Arrays) -> bytes:
    """The same content always gives the same bytes, because the archive holds no dates."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DESCRIPTION), description.model_dump_json(indent=1))
        for name, values in arrays.items():
            np.save(array := io.BytesIO(), values)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), array.getvalue())
    return content.getvalue()


def read_archive(file: BinaryIO, path: Path) -> tuple[Description, Arrays]:
    """Raises SettingsError. `path` is for its message.

    The file is not read whole, because one that was named by mistake may be a bag of many GB.
    """
    with reporting_damage(path), zipfile.ZipFile(file) as archive:
        description = _description(archive.read(_DESCRIPTION), path)
        names = [name for name in archive.namelist() if name.endswith(".npy")]
        return description, {name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name))) for name in names}


def read_description(path: Path) -> Description | None:
    """None if the file is missing, or its description cannot be used. The arrays are not read."""
    with suppress(SettingsError, *_DAMAGE), zipfile.ZipFile(path) as archive:
        return _description(archive.read(_DESCRIPTION), path)
    return None


@contextmanager
def reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except SettingsError:
        raise
    except _DAMAGE as error:
        raise SettingsError(
            f"{path} is damaged, or is not a classifier ({str(error).splitlines()[0] if str(error) else 'cut off'}). "
            "Copy it again, or make a new one with `insightsee teach`."
        ) from error


def is_classifier(path: Path) -> bool:
    """Whether we wrote this file. That holds even if it was cut off, because the first entry's name comes early."""
    with path.open("rb") as file:
        start = file.read(256)
    return start.startswith(b"PK") and _DESCRIPTION.encode() in start


def _description(text: bytes, path: Path) -> Description:
    """Format version 1 is version 2 with only one learner, the classifier, which is the default."""
    content = json.loads(text)
    if content["format"] != FORMAT:
        raise ValueError(f"its format is {content['format']!r}")
    if content["format_version"] not in range(1, FORMAT_VERSION + 1):
        raise SettingsError(
            f"{path} has format version {content['format_version']!r}, and this version of insightsee reads up to "
            f"{FORMAT_VERSION}. {_UPGRADE}"
        )
    for field, known in (("learner", get_args(LearnerName)), ("encoder", [EXTRACTOR_ID])):
        if field in content and content[field] not in known:
            raise SettingsError(
                f"{path} was taught with the {field} {content[field]!r}, which this version of insightsee does not "
                f"have. {_UPGRADE}"
            )
    return learned_type(content.get("learner", "classifier")).DESCRIPTION.model_validate(content)
