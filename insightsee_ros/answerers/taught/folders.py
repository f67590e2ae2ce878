"""Finds the taught files that the setting `classifiers` names, which may be whole folders of them."""

from collections.abc import Iterable
from pathlib import Path

from insightsee_ros.answerers.taught.file import SUFFIX, is_classifier
from insightsee_ros.core import SettingsError, user_path


def named_files(paths: Iterable[str]) -> list[str]:
    """Each file once, however often it is named. Raises SettingsError for a folder that has none."""
    files: dict[Path, str] = {}
    for path in paths:
        try:
            own = (
                [str(Path(path, file.name)) for file in files_in(user_path(path))]
                if user_path(path).is_dir()
                else [path]
            )
        except OSError as error:
            raise SettingsError(
                f"classifiers has {path}, but {error.filename} cannot be read: {error.strerror}."
            ) from error
        if not own:
            raise SettingsError(
                f"classifiers has the folder {path}, which holds no file from `insightsee teach`. "
                "Teach into it with --out, or correct the path. Subfolders are not searched."
            )
        for file in own:
            files.setdefault(user_path(file).resolve(), file)
    return list(files.values())


def files_in(folder: Path) -> list[Path]:
    """The copies that `teach` keeps of the files that it replaces, such as bay.classifier.1, are left out."""
    return [
        file
        for file in sorted(folder.iterdir())
        if not (file.name.startswith(".") or file.suffix[1:].isdigit() or file.is_dir())
        and (file.suffix.lower() == SUFFIX or is_classifier(file))
    ]
