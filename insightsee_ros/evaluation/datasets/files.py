"""Pictures that are files, and finding them."""

from functools import cache, cached_property
from pathlib import Path

from insightsee_ros.cameras.pictures import check_picture
from insightsee_ros.core.frame import Encoded
from insightsee_ros.core.status import Failure
from insightsee_ros.evaluation.errors import InputError
from insightsee_ros.evaluation.item import digest_of

# Where the publishers' archives unpack to.
_FOLDERS = ("", "images", "val2014", "SEED-Bench-image", "cc3m-image", "SEED-Bench-2-image")


class PictureFolder:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._listing = cache(self._list)
        self.picture = cache(lambda name: PictureFile(self, name))

    def find(self, name: str) -> Path:
        """As named; else in the one file whose name differs only in letter case or by its extension."""
        places = [self._root / folder / name.replace("\\", "/") for folder in _FOLDERS]
        if exact := next((place for place in places if place.is_file()), None):
            return exact
        for place in places:
            if len(alike := self._listing(place.parent).get(place.name.lower(), [])) == 1:
                return place.parent / alike[0]
        raise InputError(f"the picture {name} is not in {self._root}. Correct it, or give its folder with --images.")

    @staticmethod
    def _list(folder: Path) -> dict[str, list[str]]:
        listing: dict[str, list[str]] = {}
        for file in folder.glob("*"):
            for spelling in {file.name.lower(), file.stem.lower()}:
                listing.setdefault(spelling, []).append(file.name)
        return listing


class PictureFile:
    """Looked for only when it is needed, so that a sample needs only its own pictures."""

    def __init__(self, folder: PictureFolder, name: str) -> None:
        self._folder, self._name = folder, name

    @cached_property
    def _path(self) -> Path:
        return self._folder.find(self._name)

    @cached_property
    def digest(self) -> str:
        try:
            data = self._path.read_bytes()
            check_picture(data)
        except (OSError, Failure) as error:
            raise InputError(f"{self._name}: {error}") from error
        return digest_of(data)

    def load(self) -> Encoded:
        return Encoded(self._path.read_bytes())
