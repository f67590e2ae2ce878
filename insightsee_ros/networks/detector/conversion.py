"""Converts the publisher's OWL-ViT files into two ONNX graphs and a tokenizer."""

from pathlib import Path

import numpy as np
from onnx import TensorProto
from safetensors.numpy import load_file
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors

from insightsee_ros.networks.detector import checkpoint
from insightsee_ros.networks.graph import CLIP_BLOCK, Graph
from insightsee_ros.networks.hub import download

_LAYERS, _GRID = 12, 24
_MEAN, _STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_START, _END = "<|startoftext|>", "<|endoftext|>"
_WORD = r"'(?:[stmd]|re|ve|ll)|\p{L}+|\p{N}|[^\s\p{L}\p{N}]+"


def convert(folder: Path) -> None:
    names = ("vocab.json", "merges.txt", "model.safetensors")
    vocabulary, merges, tensors = (
        download(checkpoint.REPOSITORY, name, revision=checkpoint.REVISION) for name in names
    )
    _tokenizer(vocabulary, merges).save(str(folder / checkpoint.TOKENIZER_FILE))
    weights = load_file(tensors)
    _write_text_tower(Graph(weights, epsilon=1e-5), folder / checkpoint.TEXT_FILE)
    _write_picture_tower(Graph(weights, epsilon=1e-5), folder / checkpoint.PICTURE_FILE)


def _tokenizer(vocabulary: Path, merges: Path) -> Tokenizer:
    """CLIP's tokenizer. The repository has only its vocabulary, and no file that the library can open by itself."""
    tokenizer = Tokenizer(models.BPE.from_file(str(vocabulary), str(merges), end_of_word_suffix="</w>"))
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), normalizers.Lowercase()])
    words = pre_tokenizers.Split(Regex(_WORD), behavior="removed", invert=True)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.ByteLevel(add_prefix_space=False)])
    marks = [(mark, tokenizer.token_to_id(mark)) for mark in (_START, _END)]
    tokenizer.post_processor = processors.TemplateProcessing(single=f"{_START} $A {_END}", special_tokens=marks)
    return tokenizer


def _write_text_tower(graph: Graph, path: Path) -> None:
    """From texts of any one length to a vector for each. A shorter text is padded after its end mark."""
    weights, tower = graph.weights, "owlvit.text_model"
    tokens = graph.input("tokens", np.int64, ["texts", "length"])
    length = graph.op("Shape", tokens, start=1)
    x = graph.op("Gather", weights[f"{tower}.embeddings.token_embedding.weight"], tokens)
    x = graph.op("Add", x, graph.op("Slice", weights[f"{tower}.embeddings.position_embedding.weight"], [0], length))
    later_tokens = np.triu(np.full((checkpoint.MAX_TOKENS, checkpoint.MAX_TOKENS), -1e9, np.float32), 1)
    mask = graph.op("Slice", later_tokens, [0, 0], graph.op("Concat", length, length, axis=0))
    for number in range(_LAYERS):
        x = graph.block(x, f"{tower}.encoder.layers.{number}", CLIP_BLOCK, heads=8, quick_gelu=True, mask=mask)
    # The end mark has the highest id. Older versions of ONNX Runtime have no ArgMax for 64-bit integers.
    end = graph.op("ArgMax", graph.op("Cast", tokens, to=TensorProto.INT32), axis=1)
    x = graph.op("GatherND", x, end, batch_dims=1)
    x = graph.linear(graph.layer_norm(x, f"{tower}.final_layer_norm"), "owlvit.text_projection")
    graph.save(path, vectors=graph.op("LpNormalization", x))


def _write_picture_tower(graph: Graph, path: Path) -> None:
    """From a picture to what each patch predicts: a box, and how to score that box against a text's vector."""
    weights, tower = graph.weights, "owlvit.vision_model"
    pixels = graph.input("pixels", np.uint8, [1, checkpoint.SIDE, checkpoint.SIDE, 3])
    x = graph.patches(pixels, f"{tower}.embeddings.patch_embedding", mean=_MEAN, std=_STD)
    x = graph.op("Concat", weights[f"{tower}.embeddings.class_embedding"][None, None], x, axis=1)
    x = graph.op("Add", x, weights[f"{tower}.embeddings.position_embedding.weight"])
    x = graph.layer_norm(x, f"{tower}.pre_layernorm")
    for number in range(_LAYERS):
        x = graph.block(x, f"{tower}.encoder.layers.{number}", CLIP_BLOCK, heads=12, quick_gelu=True)
    x = graph.layer_norm(x, f"{tower}.post_layernorm")
    whole, patches = graph.op("Slice", x, [0], [1], [1]), graph.op("Slice", x, [1], [1 + _GRID**2], [1])
    x = graph.layer_norm(graph.op("Mul", patches, whole), "layer_norm")

    boxes = graph.gelu(graph.linear(graph.gelu(graph.linear(x, "box_head.dense0")), "box_head.dense1"))
    # The network predicts how a box differs from one of the patch's size at the patch's lower right corner.
    rows, columns = np.indices((_GRID, _GRID)).reshape(2, -1) + 1
    default = np.column_stack([columns, rows, np.ones((_GRID**2, 2))]) / _GRID
    default_logits = np.log((default + 1e-4) / (1 - default + 1e-4)).astype(np.float32)
    graph.save(
        path,
        boxes=graph.op("Sigmoid", graph.op("Add", graph.linear(boxes, "box_head.dense2"), default_logits)),
        vectors=graph.op("LpNormalization", graph.linear(x, "class_head.dense0")),
        shifts=graph.linear(x, "class_head.logit_shift"),
        scales=graph.op("Add", graph.op("Elu", graph.linear(x, "class_head.logit_scale")), 1.0),
    )
