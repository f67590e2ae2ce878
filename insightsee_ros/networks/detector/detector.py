"""From a scene and the names of things to their boxes, with the built-in detector."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from cachetools import LRUCache

from insightsee_ros.cameras.scene import Scene
from insightsee_ros.core import Failure, Status
from insightsee_ros.core.locating import Detections
from insightsee_ros.networks.detector.checkpoint import MAX_TOKENS, REPOSITORY, REVISION
from insightsee_ros.networks.detector.owlvit import DETECTOR_NAME, Floats, OwlVit
from insightsee_ros.networks.detector.selection import select
from insightsee_ros.networks.runtime import run_on_a_thread

IDENTITY = f"{REPOSITORY}@{REVISION} 2"
"""What the boxes depend on, for `config_id`. Raise the last number whenever a change to this package changes them."""

_ARTICLES = ("a", "an", "the", "my", "your", "our")
_BORDERLINE = (
    "Some boxes are borderline: they score near the default threshold, lie inside another, or span the picture. "
    "Get a better view, or set min_score to an exact threshold."
)
_CACHED_TARGETS = 1000


class Detector:
    def __init__(self, network: OwlVit) -> None:
        self._network, self._lock = network, threading.Lock()
        self._vectors: LRUCache[str, Floats] = LRUCache(_CACHED_TARGETS)

    async def detect(self, scene: Scene, targets: Sequence[str], *, min_score: float | None = None) -> Detections:
        """An object gets one box, under the target that matches it best.

        Each picture passes through the network once, however many targets there are. Cancelling stops the network.
        """
        return await run_on_a_thread(self._detect, scene, targets, min_score)

    def _detect(self, scene: Scene, targets: Sequence[str], min_score: float | None, options: Any) -> Detections:
        vectors, regions, fewest, most = self._vectors_of(targets, options), [], 0, 0
        for view, frame in scene.searched_frames().items():
            patches = self._network.patches(frame, options)
            all_scores, centres, sizes = patches.scores(vectors), patches.boxes[:, :2], patches.boxes[:, 2:]
            corners = np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1)
            has_pixels = ((corners[:, 2:] - corners[:, :2]) * (frame.width, frame.height) > 1).all(axis=1)
            corners, all_scores = corners[has_pixels], all_scores[has_pixels]
            scores, labels = all_scores.max(axis=1), all_scores.argmax(axis=1)
            selection = select(corners, scores, labels, min_score)
            regions += [
                scene.region(view, tuple(corners[i].tolist()), label=targets[labels[i]], confidence=float(scores[i]))
                for i in selection.kept
            ]
            fewest, most = fewest + selection.fewest, most + selection.most
        regions.sort(key=lambda region: region.confidence or 0, reverse=True)
        doubt = _BORDERLINE if fewest < most else ""
        return Detections(regions=regions, count=len(regions), fewest=fewest, most=most, doubt=doubt)

    def _vectors_of(self, targets: Sequence[str], options: Any) -> Floats:
        prompts = [self._checked_prompt(target) for target in targets]
        with self._lock:
            vectors = {prompt: self._vectors[prompt] for prompt in prompts if prompt in self._vectors}
            if new := [prompt for prompt in prompts if prompt not in vectors]:
                vectors |= zip(new, self._network.text_vectors(new, options), strict=True)
                self._vectors.update(vectors)
        return np.array([vectors[prompt] for prompt in prompts])

    def _checked_prompt(self, target: str) -> str:
        """The network was trained on phrases like this one. Class names such as traffic_cone are written out."""
        words = target.lower().replace("_", " ").split()
        prompt = " ".join(["a photo of a", *words[len(words) > 1 and words[0] in _ARTICLES :]])
        if len(self._network.tokens(prompt)) > MAX_TOKENS:
            raise Failure(
                Status.BAD_REQUEST,
                f"The target {target!r} is too long for {DETECTOR_NAME}. Name the thing in a few English words.",
            )
        return prompt
