"""A file from `insightsee teach`: it answers one question about one picture, or says why it does not."""

import hashlib
import logging
from functools import cache
from os import PathLike

import numpy as np

from insightsee_ros.answerers.taught.copies import FINGERPRINT_LENGTH, fingerprint, is_copy
from insightsee_ros.answerers.taught.file import learned_type, read_archive, reporting_damage
from insightsee_ros.answerers.taught.learned import Judgement, check_parts
from insightsee_ros.core import Frame, SettingsError, user_path

logger = logging.getLogger(__name__)


def title_of(question: str, name: str) -> str:
    return f"{question!r} under the name {name}" if name else repr(question)


class TaughtFile:
    def __init__(self, path: str | PathLike[str]) -> None:
        """Raises SettingsError. This does not load the feature extractor yet."""
        try:
            with user_path(path).open("rb") as file:
                description, arrays = read_archive(file, user_path(path))
                file.seek(0)
                self.digest = hashlib.sha256(file.read()).hexdigest()[:16]
        except OSError as error:
            raise SettingsError(
                f"The classifier {path} cannot be read: {error.strerror}. Give a file that `insightsee teach` wrote."
            ) from error
        with reporting_damage(user_path(path)):
            self._fingerprints = arrays.get("fingerprints", np.empty((0, FINGERPRINT_LENGTH), np.float16))
            are_finite = all(np.isfinite(array).all() for array in arrays.values())
            check_parts(are_finite, self._fingerprints.shape[1:] == (FINGERPRINT_LENGTH,))
            self.learned = learned_type(description.learner)(description, arrays)
        self.path, self.description = str(path), description
        self.question, self.kind, self.answers = description.question, description.kind, description.answers
        self.name, self.setup = description.name, description.setup
        self.title = title_of(self.question, self.name)

    def judge(self, frame: Frame) -> Judgement:
        return self.learned.judge(frame)

    def has_seen(self, frame: Frame) -> bool:
        """Whether the frame, cropped and upright, is a taught picture, even if saved again, resized or mirrored."""
        if not len(self._fingerprints):
            _warn_of_no_memory(self.path)
        prints = map(fingerprint, (frame.pixels, frame.pixels[:, ::-1]))
        is_exact = self.description.learner != "classifier"
        return any(is_copy(own, self._fingerprints, in_every_cell=is_exact) for own in prints)


@cache  # so that each file gets one warning
def _warn_of_no_memory(path: str) -> None:
    logger.warning("%s does not remember its pictures, so they cannot be left out. Teach it again.", path)
