"""Chooses what is learned from a question's labels. Each learner is a folder with a `teach.py`."""

from collections.abc import Sequence
from importlib import import_module

from insightsee_ros.confidence.max_false import MaxFalse
from insightsee_ros.core import InputError
from insightsee_ros.teaching.classifier import teach as classifier
from insightsee_ros.teaching.examples import Labels
from insightsee_ros.teaching.summary import Taught


def teach(labels: Labels, *, max_error: float | None = None, max_false: Sequence[MaxFalse] = ()) -> Taught:
    if max_error is None and not max_false:
        taught: Taught = import_module(f"{__package__}.{labels.learner}.teach").teach(labels)
        return taught
    if labels.learner != "classifier":
        raise InputError(
            "--max-error and --max-false guarantee only what is taught from labels of two or more answers. Leave them "
            "out here, and give them to `insightsee eval`, with pictures of other days."
        )
    return classifier.teach(labels, max_error=max_error, max_false=max_false)
