"""Reading a file that a person wrote."""

from pathlib import Path

from charset_normalizer import from_bytes

from insightsee_ros.core.status import SettingsError


def read_text(path: Path) -> str:
    try:
        text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error
    if text is None:
        raise SettingsError(f"{path} is not a text file. Save it as UTF-8.")
    return str(text).replace("\r\n", "\n")
