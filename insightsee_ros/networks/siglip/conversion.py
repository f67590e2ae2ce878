"""Converts the publisher's SigLIP 2 files into two ONNX graphs, a table of words and a tokenizer."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from insightsee_ros.networks.graph import CLIP_BLOCK, MICROSOFT, Graph
from insightsee_ros.networks.hub import download
from insightsee_ros.networks.siglip import checkpoint
from insightsee_ros.networks.siglip.tokenizer import write_pieces

_LAYERS, _HEADS, _EPSILON = 12, 12, 1e-6
_VOCABULARY = "text_model.embeddings.token_embedding.weight"

Weights = dict[str, NDArray[Any]]


def convert(folder: Path) -> None:
    """The parts are read one after another, so that the whole network is never in RAM."""
    names = ("tokenizer.json", "model.safetensors")
    tokenizer, tensors = (download(checkpoint.REPOSITORY, name, revision=checkpoint.REVISION) for name in names)
    write_pieces(tokenizer, folder / checkpoint.PIECES_FILE)
    with safe_open(tensors, "numpy") as file:

        def weights(*prefixes: str) -> Weights:
            wanted = set(file.keys()) - {_VOCABULARY}
            return {name: file.get_tensor(name) for name in wanted if name.startswith(prefixes)}

        np.save(folder / checkpoint.VOCABULARY_FILE, file.get_tensor(_VOCABULARY).astype(np.float16))
        _write_text_tower(weights("text_model", "logit"), folder / checkpoint.TEXT_FILE)
        _write_picture_tower(weights("vision_model"), folder / checkpoint.PICTURE_FILE)


class _Graph(Graph):
    def gelu(self, x: str) -> str:
        """SigLIP was trained with the approximation by tanh."""
        return self.op("FastGelu", x, domain=MICROSOFT)

    def encoder(self, x: str, tower: str) -> str:
        x = self.op("Add", x, self.weights[f"{tower}.embeddings.position_embedding.weight"])
        for number in range(_LAYERS):
            x = self.block(x, f"{tower}.encoder.layers.{number}", CLIP_BLOCK, heads=_HEADS)
        return x


def _write_text_tower(weights: Weights, path: Path) -> None:
    """From the table's rows for a padded text to the weights and the bias that give a picture's logit."""
    graph = _Graph(weights, epsilon=_EPSILON)
    x = graph.encoder(graph.input("words", np.float32, [1, checkpoint.TOKENS, checkpoint.WIDTH]), "text_model")
    last = graph.op("Slice", x, [checkpoint.TOKENS - 1], [checkpoint.TOKENS], [1])
    x = graph.op(
        "LpNormalization", graph.linear(graph.layer_norm(last, "text_model.final_layer_norm"), "text_model.head")
    )
    scaled = graph.op("Mul", x, np.exp(weights["logit_scale"]))
    graph.save(path, weights=scaled, bias=graph.op("Identity", weights["logit_bias"]))


def _write_picture_tower(weights: Weights, path: Path) -> None:
    graph, head = _Graph(weights, epsilon=_EPSILON), "vision_model.head"
    pixels = graph.input("pixels", np.uint8, [1, checkpoint.SIDE, checkpoint.SIDE, 3])
    x = graph.patches(pixels, "vision_model.embeddings.patch_embedding", mean=[0.5] * 3, std=[0.5] * 3)
    x = graph.layer_norm(graph.encoder(x, "vision_model"), "vision_model.post_layernorm")
    # One learned query, the probe, pools the patches. The publisher stores its three projections as one.
    for part in ("weight", "bias"):
        thirds = np.split(weights[f"{head}.attention.in_proj_{part}"], 3)
        weights |= {f"{head}.{name}.{part}": third for name, third in zip("qkv", thirds, strict=True)}
    query = graph.linear(graph.op("Identity", weights[f"{head}.probe"]), f"{head}.q")
    keys_and_values = (graph.linear(x, f"{head}.{name}") for name in "kv")
    x = graph.op("MultiHeadAttention", query, *keys_and_values, num_heads=_HEADS, domain=MICROSOFT)
    x = graph.linear(x, f"{head}.attention.out_proj")
    hidden = graph.gelu(graph.linear(graph.layer_norm(x, f"{head}.layernorm"), f"{head}.mlp.fc1"))
    graph.save(path, vector=graph.op("LpNormalization", graph.op("Add", x, graph.linear(hidden, f"{head}.mlp.fc2"))))
