"""YOLO's folders: a text file of boxes for each picture, and one file with the names of the classes."""

from pathlib import Path

import yaml

from insightsee_ros.cameras.pictures import PICTURE_SUFFIX, picture_size
from insightsee_ros.common.text_file import read_text
from insightsee_ros.core import Failure
from insightsee_ros.data.datasets.formats.answer_folders import files_in
from insightsee_ros.data.datasets.formats.box_labels import LabelledPicture, box_rows, reading
from insightsee_ros.data.datasets.rows.raw_row import RawRow

NAME = "YOLO"
CLASS_FILES = ("data.yaml", "dataset.yaml", "classes.txt", "obj.names")


def read_rows(root: Path) -> list[RawRow]:
    """The list is empty if the folder has no YOLO labels."""
    root = root.absolute()
    # Roboflow's data.yaml lies one level above each split's folder.
    places = [*(root / name for name in CLASS_FILES), root / "labels/classes.txt", root.parent / "data.yaml"]
    class_file = next(filter(Path.is_file, places), None)
    if not (class_file or (root / "labels").is_dir()):
        return []
    labels = {file: _label_file(root, file) for file in files_in(root) if PICTURE_SUFFIX.fullmatch(file.suffix)}
    if not any(labels.values()):
        return []
    with reading(NAME, "Export them as YOLO detection boxes, or as COCO."):
        if class_file is None:
            raise ValueError(f"the folder has no file that names the classes ({', '.join(CLASS_FILES)})")
        names = _class_names(class_file)
        rows = box_rows([_picture(root, file, label, names) for file, label in labels.items() if label], root)
    # Some tools write no file for a picture without objects, and others none for a picture that nobody has seen.
    return rows + [RawRow(str(file), {}, left_out="unlabelled") for file, label in labels.items() if not label]


def _label_file(root: Path, picture: Path) -> Path | None:
    """A picture's file lies beside it, or at the same place under `labels` as the picture under `images`."""
    under_labels = Path(*("labels" if part == "images" else part for part in picture.parts))
    return next(filter(Path.is_file, (root / file.with_suffix(".txt") for file in (under_labels, picture))), None)


def _class_names(file: Path) -> dict[int, str]:
    text = read_text(file)
    try:  # the base loader keeps a class named "no" as text
        names = yaml.load(text, yaml.BaseLoader)["names"] if file.suffix == ".yaml" else text.strip().splitlines()
    except yaml.YAMLError as error:
        raise ValueError(f"{file.name} is not YAML") from error
    if not isinstance(names, dict | list):
        raise ValueError(f"names in {file.name} is not a list of the classes")
    return {
        int(number): name.strip() for number, name in (names.items() if isinstance(names, dict) else enumerate(names))
    }


def _picture(root: Path, path: Path, labels: Path, names: dict[int, str]) -> LabelledPicture:
    try:
        across, down = picture_size((root / path).read_bytes())
    except Failure as failure:
        raise ValueError(f"{path.name}: {str(failure).rstrip('.')}") from failure
    picture = LabelledPicture(str(path), [])
    for line in filter(str.strip, read_text(labels).splitlines()):
        try:
            number, x, y, width, height = map(float, line.split())
        except ValueError:
            raise ValueError(f"{labels.name} has {line[:60]!r}, which is not a class and one box") from None
        if number not in names or not all(-0.5 < share < 1.5 for share in (x, y, width, height)):
            raise ValueError(f"{labels.name} has {line!r}, whose class has no name, or whose box is not from 0 to 1")
        box = [(x - width / 2) * across, (y - height / 2) * down, width * across, height * down]
        picture.boxes.append((names[int(number)], box))
    return picture
