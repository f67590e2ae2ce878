"""The real encoder of smolvlm-256m, and its way into llama.cpp."""

import numpy as np
import onnx
import pytest
from PIL import Image

from insightsee_ros import Engine, Frame, Question, Settings
from insightsee_ros.cli.demo import sample_picture
from insightsee_ros.models.embedded import store
from insightsee_ros.models.embedded.onnx_encoder.client import EncodingClient
from insightsee_ros.models.embedded.onnx_encoder.network import convert
from insightsee_ros.networks.runtime import open_network

pytestmark = pytest.mark.downloads

MODEL = "smolvlm-256m"


def coffee(*size):
    return np.array(Image.open(sample_picture()).resize(size))


@pytest.fixture(scope="module")
def quantized():
    return store.onnx_encoder_files(MODEL, store.fetch(MODEL), quantized=True)[0]


def test_integers_for_the_cpu_give_nearly_the_embeddings_of_floats_for_the_gpu(quantized, tmp_path):
    convert(store.fetch(MODEL).projector, floats := tmp_path / "floats.onnx", quantized=False)
    pixels = {"pixels": coffee(512, 512)[None]}
    ours, exact = (open_network(path, threads=1).run(None, pixels)[0] for path in (quantized, floats))
    cosines = (ours * exact).sum(axis=1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(exact, axis=1)
    assert cosines.mean() > 0.98
    assert np.abs(exact).max() < 512  # the range of a carrier


def test_no_sum_of_two_products_overflows_16_bits_on_avx2(quantized):
    weights = [onnx.numpy_helper.to_array(tensor) for tensor in onnx.load(quantized).graph.initializer]
    largest = max(np.abs(values.astype(int)).max() for values in weights if values.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_when_both_show_the_picture_twice_both_encoders_give_nearly_the_same_probabilities(monkeypatch):
    def twice(*arguments):
        before, carrier, after = once(*arguments)
        first_tile = {"type": "text", "text": "<fake_token_around_image><row_1_col_1>"}
        return [first_tile, carrier, {"type": "text", "text": "\n\n"}, before, carrier, after]

    once = EncodingClient._encode
    monkeypatch.setattr(EncodingClient, "_encode", twice)

    def decisions(encoder):
        settings = {"strategy": "direct", "embedded_threads": 1, "timeout": 280, "calibration": ""}
        with Engine(Settings(model=MODEL, embedded_encoder=encoder, **settings)) as engine:
            picture = Frame(coffee(512, 384))
            return [engine.ask(Question(f"Is there a {thing}?", image=picture)) for thing in ("spoon", "dog", "plate")]

    for ours, theirs in zip(decisions("onnx"), decisions("llama.cpp"), strict=True):
        assert ours.usage.prompt_tokens == theirs.usage.prompt_tokens
        assert ours.probabilities == pytest.approx(theirs.probabilities, abs=0.1)
        assert len(ours.probabilities) == 2
