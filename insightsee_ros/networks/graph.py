"""Builds an ONNX graph from a publisher's weights. A value in the graph is known by its name, which is a string."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Value = str | NDArray[Any] | float | list[int]
"""The name of a value in the graph, or a constant."""

MICROSOFT = "com.microsoft"
"""The `domain` of the operators that ONNX Runtime has beyond the standard."""

_OPSET, _IR_VERSION = 17, 8  # the oldest that have LayerNormalization


class BlockNames(NamedTuple):
    """What a publisher calls the weights of a transformer block, after the block's own prefix."""

    attention_norm: str
    query: str
    key: str
    value: str
    attention_output: str
    mlp_norm: str
    mlp_input: str
    mlp_output: str


CLIP_BLOCK = BlockNames._make(
    ["layer_norm1", *(f"self_attn.{name}_proj" for name in ("q", "k", "v", "out")), "layer_norm2", "mlp.fc1", "mlp.fc2"]
)


class Graph:
    def __init__(self, weights: Mapping[str, NDArray[Any]], *, epsilon: float) -> None:
        self.weights, self._epsilon = weights, epsilon
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []

    def input(self, name: str, dtype: type, shape: Sequence[int | str]) -> str:
        """A string in `shape` names an axis that may have any length."""
        self._inputs.append(
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
        )
        return name

    def op(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        """Add an ONNX operator, and return its result. An empty string leaves out an optional input."""
        result = f"{operator}_{len(self._nodes)}"
        # Older versions of ONNX Runtime name a fused node after one of its parts, and refuse two equal names.
        self._nodes.append(helper.make_node(operator, list(map(self._named, inputs)), [result], result, **attributes))
        return result

    def linear(self, x: str, name: str) -> str:
        x = self.op("MatMul", x, self.weights[f"{name}.weight"].T)
        return self.op("Add", x, self.weights[f"{name}.bias"]) if f"{name}.bias" in self.weights else x

    def layer_norm(self, x: str, name: str) -> str:
        scale, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.op("LayerNormalization", x, scale, bias, epsilon=self._epsilon)

    def gelu(self, x: str) -> str:
        """ONNX Runtime recognises these operators in this order, and replaces them with one faster operator."""
        cumulative = self.op("Add", self.op("Erf", self.op("Div", x, 2**0.5)), 1.0)
        return self.op("Mul", self.op("Mul", x, cumulative), 0.5)

    def quick_gelu(self, x: str) -> str:
        return self.op("Mul", x, self.op("Sigmoid", self.op("Mul", x, 1.702)))

    def patches(self, pixels: str, name: str, *, mean: Sequence[float], std: Sequence[float]) -> str:
        """From uint8 pictures (batch, height, width, 3) to the embeddings of their patches (batch, patches, width)."""
        kernel, bias = self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias", "")
        x = self.op("Sub", self.op("Cast", pixels, to=onnx.TensorProto.FLOAT), 255 * np.array(mean, np.float32))
        x = self.op("Transpose", self.op("Div", x, 255 * np.array(std, np.float32)), perm=[0, 3, 1, 2])
        x = self.op("Conv", x, kernel, bias, strides=kernel.shape[2:])
        return self.op("Transpose", self.op("Reshape", x, [0, 0, -1]), perm=[0, 2, 1])

    def block(
        self, x: str, prefix: str, names: BlockNames, *, heads: int, quick_gelu: bool = False, mask: Value = ""
    ) -> str:
        """A pre-norm transformer block. `mask` is added to the attention scores."""
        names = BlockNames(*(f"{prefix}.{name}" for name in names))
        x = self.op("Add", x, self._attention(self.layer_norm(x, names.attention_norm), names, heads, mask))
        hidden = self.linear(self.layer_norm(x, names.mlp_norm), names.mlp_input)
        hidden = self.quick_gelu(hidden) if quick_gelu else self.gelu(hidden)
        return self.op("Add", x, self.linear(hidden, names.mlp_output))

    def save(self, path: Path, **outputs: str) -> None:
        """The keywords name the outputs, which must all be float32."""
        named = [helper.make_node("Identity", [value], [name]) for name, value in outputs.items()]
        described = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph([*self._nodes, *named], path.stem, self._inputs, described, self._constants)
        opsets = [helper.make_opsetid("", _OPSET), helper.make_opsetid(MICROSOFT, 1)]
        onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), path)

    def _attention(self, x: str, names: BlockNames, heads: int, mask: Value) -> str:
        def by_head(name: str, axes: list[int]) -> str:
            return self.op("Transpose", self.op("Reshape", self.linear(x, name), [0, 0, heads, -1]), perm=axes)

        head_width = len(self.weights[f"{names.query}.weight"]) // heads
        scores = self.op("MatMul", by_head(names.query, [0, 2, 1, 3]), by_head(names.key, [0, 2, 3, 1]))
        scores = self.op("Mul", scores, head_width**-0.5)
        scores = scores if isinstance(mask, str) and not mask else self.op("Add", scores, mask)
        mixed = self.op("MatMul", self.op("Softmax", scores), by_head(names.value, [0, 2, 1, 3]))
        joined = self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])
        return self.linear(joined, names.attention_output)

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        dtype = np.float32 if isinstance(value, float) else np.int64 if isinstance(value, list) else value.dtype
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype), f"constant_{len(self._constants)}"))
        return str(self._constants[-1].name)
