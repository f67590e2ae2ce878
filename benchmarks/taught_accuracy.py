"""How often taught classifiers answer and err, and whether they abstain on other tasks and on spoiled pictures.

python benchmarks/taught_accuracy.py FOLDER [--labels 20 50 300]

FOLDER holds a TASK.teach.jsonl and a TASK.test.jsonl for each task. The covers here are deliberately not those that
`teach` draws for itself.
"""

import argparse
import io
import logging
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from common import report
from PIL import Image, ImageFilter
from skimage import data
from threadpoolctl import threadpool_limits

from insightsee_ros import Frame, Settings
from insightsee_ros.answerers.taught.classifier.classifier import Classifier
from insightsee_ros.answerers.taught.file import read_archive
from insightsee_ros.cameras.pictures import as_frame
from insightsee_ros.data.datasets.dataset import open_dataset
from insightsee_ros.teaching.classifier.teach import teach
from support.labels import read_labels

SPOILED = 100
COVERS = [Image.new("RGB", (8, 8), colour) for colour in ("black", "grey", "white", "royalblue")]
COVERS += [Image.fromarray(photograph()).convert("RGB") for photograph in (data.coffee, data.gravel, data.astronaut)]
FOUR_FIFTHS = [(0, 0, 1, 0.8), (0, 0.2, 1, 1), (0, 0, 0.8, 1), (0.2, 0, 1, 1), (0.053, 0.053, 0.947, 0.947)]


def hidden(picture, cover, box):
    left, top, right, bottom = np.round(np.multiply(box, picture.size * 2)).astype(int)
    (result := picture.copy()).paste(cover.resize((right - left, bottom - top)), (left, top))
    return result


def read_test_set(path):
    """The labels, and the pictures as they are, hidden and blurred."""
    with open_dataset(path) as dataset:
        labels = np.array([item.reference for item in dataset.items()])
        pictures = [Image.fromarray(as_frame(item.pictures[0].load()).pixels) for item in dataset.items()]
    some = pictures[:SPOILED]
    blurred = [picture.filter(ImageFilter.GaussianBlur(0.08 * min(picture.size))) for picture in some]
    return labels, pictures, list(map(hidden, some, cycle(COVERS), cycle(FOUR_FIFTHS))), blurred


def measure(file, task, tests):
    classifier = Classifier(*read_archive(io.BytesIO(file), Path(task)))

    def answers(pictures):
        found = (classifier.judge(Frame(np.asarray(picture))) for picture in pictures)
        return np.array(["" if own.doubt else own.answer for own in found], str)

    labels, pictures, covered, blurred = tests[task]
    given = answers(pictures)
    others = [picture for name, test in tests.items() if name != task for picture in test[1][:SPOILED]]
    of_others, of_covered, of_blurred = (np.sum(answers(own) != "") for own in (others, covered, blurred))
    return (
        f"{np.mean(given != ''):.1%} answered, {np.sum((given != labels) & (given != ''))} of {np.sum(given != '')} "
        f"wrong; answered though of another task: {of_others} of {len(others)}, "
        f"hidden: {of_covered} of {SPOILED}, blurred: {of_blurred} of {SPOILED}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", type=int, nargs="+", default=[20, 50, 300], help="teach on the first N rows")
    flags = parser.parse_args()
    logging.disable(logging.WARNING)
    tasks = sorted(path.name.removesuffix(".teach.jsonl") for path in flags.folder.glob("*.teach.jsonl"))
    tests = {task: read_test_set(flags.folder / f"{task}.test.jsonl") for task in tasks}
    for task in tasks:
        labels = read_labels([flags.folder / f"{task}.teach.jsonl"], Settings())
        for count in flags.labels:
            summary, file = teach(replace(labels, examples=labels.examples[:count]))
            report(
                f"{task}, {count} labels", measure(file, task, tests) if file else f"refused. {summary.refusal[:60]}"
            )


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main()
