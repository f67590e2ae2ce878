"""The frozen feature extractor under every classifier: DINOv2-small, by Meta AI, under the Apache-2.0 licence."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from insightsee_ros.cameras.transforms import resized
from insightsee_ros.core import Frame, Pixels
from insightsee_ros.networks.runtime import device_of, network_folder, open_network

EXTRACTOR_NAME = "dinov2-small"
REPOSITORY, REVISION = "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SIDE, GRID, WIDTH, PATCH = 112, 4, 384, 14
EXTRACTOR_ID = f"{REPOSITORY}@{REVISION} {SIDE}px {GRID}x{GRID}"
"""Taught files store this. What `features` and `patch_features` give for a picture must never change."""

Features = NDArray[np.float32]
"""For each cell of a grid over the picture, a vector of length 1. The shape is (GRID * GRID, WIDTH)."""

_LAYERS, _HEADS = 12, 6
_COMPARED_LAYERS = (4, 8, 12)  # early layers see colour and texture, and late ones see things
_FILE = "encoder.onnx"


class FeatureExtractor:
    def __init__(self) -> None:
        self._session = open_network(network_folder(EXTRACTOR_NAME, "onnx-2", _convert) / _FILE)

    @property
    def device(self) -> str:
        return device_of(self._session)

    def patches(self, pixels: Pixels) -> NDArray[np.float32]:
        """The network's own output for a picture from `extractor_input`, without the class token."""
        return self._run("tokens", pixels)

    def features(self, pixels: Pixels) -> Features:
        step = SIDE // PATCH // GRID
        cells = self.patches(pixels).reshape(GRID, step, GRID, step, WIDTH).mean(axis=(1, 3)).reshape(-1, WIDTH)
        return np.asarray(cells / np.linalg.norm(cells, axis=1, keepdims=True), np.float32)

    def patch_features(self, pixels: Pixels) -> NDArray[np.float16]:
        """A vector for each patch, as (row, column, WIDTH). The picture's sides must be multiples of PATCH."""
        return self._run("layers", pixels).reshape(len(pixels) // PATCH, -1, WIDTH).astype(np.float16)

    def _run(self, output: str, pixels: Pixels) -> NDArray[np.float32]:
        return np.asarray(self._session.run([output], {"pixels": np.ascontiguousarray(pixels[None])})[0][0, 1:])


def extractor_input(frame: Frame) -> Pixels:
    """The whole frame, stretched to a square. The publisher crops the centre instead, which would hide the edges."""
    return resized(frame, SIDE, SIDE)


def _convert(folder: Path) -> None:
    from safetensors.numpy import load_file

    from insightsee_ros.networks.graph import BlockNames, Graph
    from insightsee_ros.networks.hub import download

    weights = load_file(download(REPOSITORY, "model.safetensors", revision=REVISION))
    graph = Graph(weights, epsilon=1e-6)
    pixels = graph.input("pixels", np.uint8, [1, "height", "width", 3])
    x = graph.patches(
        pixels, "embeddings.patch_embeddings.projection", mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)
    )
    # The position embeddings were learned on a larger grid, and are interpolated to ours, as the publisher does.
    class_position, positions = np.split(weights["embeddings.position_embeddings"], [1], axis=1)
    learned_grid = positions[0].T.reshape(1, WIDTH, 37, 37)
    patches = graph.op("Div", graph.op("Shape", pixels, start=1, end=3), [PATCH])
    our_grid = graph.op("Resize", learned_grid, "", "", graph.op("Concat", [1, WIDTH], patches, axis=0), mode="cubic")
    x = graph.op("Add", x, graph.op("Transpose", graph.op("Reshape", our_grid, [0, 0, -1]), perm=[0, 2, 1]))
    x = graph.op("Concat", weights["embeddings.cls_token"] + class_position, x, axis=1)
    query, key, value = (f"attention.attention.{name}" for name in ("query", "key", "value"))
    names = BlockNames("norm1", query, key, value, "attention.output.dense", "norm2", "mlp.fc1", "mlp.fc2")
    outputs = []
    for prefix in (f"encoder.layer.{number}" for number in range(_LAYERS)):
        # LayerScale multiplies the output of a linear layer, so it is folded into that layer's weights.
        for scale, linear in (("layer_scale1", names.attention_output), ("layer_scale2", names.mlp_output)):
            weights[f"{prefix}.{linear}.weight"] *= weights[f"{prefix}.{scale}.lambda1"][:, None]
            weights[f"{prefix}.{linear}.bias"] *= weights[f"{prefix}.{scale}.lambda1"]
        x = graph.block(x, prefix, names, heads=_HEADS)
        outputs.append(x)
    compared = [graph.layer_norm(outputs[number - 1], "layernorm") for number in _COMPARED_LAYERS]
    layers = graph.op("Sum", *(graph.op("LpNormalization", own) for own in compared))
    graph.save(folder / _FILE, tokens=compared[-1], layers=layers)
