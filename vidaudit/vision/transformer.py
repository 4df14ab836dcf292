"""The layers that vision transformers share, as ONNX nodes: products in INT8 for a CPU, and in fp16 for a GPU."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import TensorProto, helper

from vidaudit.vision.graph import Graph

_RUNTIME = "com.microsoft"  # ONNX Runtime's fused operators
_EPSILON = 1e-6
# Seven bits: without VNNI, x86 adds pairs of byte products in 16 bits, and eight would saturate.
_MAX_WEIGHT = 63

Layer = tuple[np.ndarray, np.ndarray]  # a weight as PyTorch stores it, and a bias


class Transformer(Graph):
    def __init__(self, weights: Mapping[str, np.ndarray], device: str) -> None:
        super().__init__()
        self.weights, self._quantised = weights, device == "cpu"
        self.type = np.float32 if self._quantised else np.float16

    def layer(self, name: str) -> Layer:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def patches(self, pixels: str, name: str) -> str:
        kernel, bias = self.layer(name)
        patches = self.add("Conv", pixels, kernel, bias, strides=kernel.shape[2:])
        return self.add("Transpose", self.add("Reshape", patches, np.array([0, 0, -1])), perm=[0, 2, 1])

    def placed(self, tokens: str, places: np.ndarray) -> str:
        tokens = self.add("Add", tokens, places)
        return tokens if self._quantised else self.add("Cast", tokens, to=TensorProto.FLOAT16)

    def norm(self, tokens: str, layer: Layer) -> str:
        return self.add("LayerNormalization", tokens, *(each.astype(self.type) for each in layer), epsilon=_EPSILON)

    def attend(self, parts: Sequence[str], heads: int) -> str:
        """`parts` are the queries, keys and values."""
        return self.add("MultiHeadAttention", *parts, num_heads=heads, domain=_RUNTIME)

    def linear(self, tokens: str, layer: Layer, gain: np.ndarray | int = 1, in_float: bool = False) -> str:
        matrix, bias = ((each.T * gain).astype(self.type) for each in layer)
        if in_float or not self._quantised:
            return self.add("Add", self.add("MatMul", tokens, matrix), bias)
        step = np.abs(matrix).max(axis=0) / _MAX_WEIGHT
        whole = np.round(matrix / step).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", tokens, whole, step, "", bias, domain=_RUNTIME)

    def linear_by_token(self, tokens: str, layer: Layer) -> str:
        """Each token on a scale of its own, where a few are so large that INT8 would round the rest away."""
        if not self._quantised:
            return self.linear(tokens, layer)
        weight, bias = layer
        scales = self.add("Max", self.add("ReduceMax", tokens, np.array([-1])), np.array(1, np.float32))
        product = self.linear(self.add("Div", tokens, scales), (weight, np.zeros_like(bias)))
        return self.add("Add", self.add("Mul", product, scales), bias)

    def model(self, height: int | str, width: int | str, outputs: list[str]) -> onnx.ModelProto:
        model = super().model(height, width, [self.add("Cast", each, to=TensorProto.FLOAT) for each in outputs])
        model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
        return model
