"""Drawn scenes, and a real classifier that is taught on them. The first use on a machine downloads the encoder."""

import io
import json
import runpy
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from insightsee_ros import Settings
from insightsee_ros.answerers.taught.file import read_archive, to_bytes
from insightsee_ros.answerers.taught.learned import Setup
from insightsee_ros.teaching.classifier.teach import teach
from support.labels import read_labels

QUESTION = "Is the bay clear?"
_drawing = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "draw_bay.py"))
save = _drawing["save"]


def clear_bay(seed=1000, light=1.0):
    """RGB pixels, 320 by 240. The answer is yes."""
    return _drawing["bay"](np.random.default_rng(seed), occupied=False, light=light)


def occupied_bay(seed=1000, light=1.0):
    return _drawing["bay"](np.random.default_rng(seed), occupied=True, light=light)


def covered_bay(seed=1000):
    """A picture that the classifier doubts."""
    return _drawing["under_a_tarpaulin"](occupied_bay(seed), np.random.default_rng(seed))


def bay_rows(count=30):
    """Labelled pictures of five days, for `write_labels`."""
    return [
        {"pixels": draw(number, light=0.8 + 0.1 * (number % 5)), "answer": answer, "group": f"day {number % 5}"}
        for number in range(count)
        for draw, answer in [(occupied_bay, "no") if number % 2 else (clear_bay, "yes")]
    ]


def write_labels(path, rows):
    """A JSON Lines dataset. Each row's `pixels` become a picture file beside it."""
    lines = []
    for number, row in enumerate(rows):
        save(row["pixels"], picture := path.with_name(f"{path.stem}-{number}.png"))
        cells = {name: value for name, value in row.items() if name != "pixels"}
        lines.append(json.dumps({"id": f"row{number}", "image": picture.name, "question": QUESTION} | cells))
    path.write_text("\n".join(lines))
    return path


def write_classifier(path, *, setup=None, **description):
    """The bay's classifier. `setup` is a dict, and the keywords change its description, such as `question`."""
    taught, arrays = read_archive(io.BytesIO(_bay_classifier()), path)
    renamed = dict(zip(taught.answers, description.get("answers", taught.answers), strict=True))
    description["details"] = {renamed[answer]: own for answer, own in taught.details.items()}
    path.write_bytes(to_bytes(taught.model_copy(update={"setup": Setup(**setup or {})} | description), arrays))
    return path


@cache
def _bay_classifier():
    with tempfile.TemporaryDirectory() as folder:
        return teach(read_labels([write_labels(Path(folder, "bay.jsonl"), bay_rows())], Settings())).file


def taught_settings(path, **own):
    """Settings, by dotted name, in which the named question bay is answered by the classifier at `path`."""
    fields = {"question": QUESTION, "strategy": "taught"} | own
    return {"classifiers": [str(path)], "question_names": ["bay"]} | {
        f"questions.bay.{k}": v for k, v in fields.items()
    }


def published(pixels):
    """The frame of a camera on its side that shows more than the bay. SIDEWAYS gives the pixels back."""
    return np.pad(np.rot90(pixels), ((30, 10), (20, 60), (0, 0)), constant_values=90)


SIDEWAYS = {
    "camera_names": ["front"],
    "cameras.front.rotation": 90,
    "questions.bay.cameras": ["front"],
    "questions.bay.rois": [20, 30, 240, 320],
}
