"""DINOv2-small as an ONNX graph, built from its published weights without PyTorch."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
import onnx
from onnx import TensorProto, helper

from vidaudit.vision.graph import Graph

PATCH_PX = 14
_WIDTH, _HEADS, _EPSILON = 384, 6, 1e-6
_MEAN, _STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_RUNTIME = "com.microsoft"  # ONNX Runtime's fused operators
# Seven bits: without VNNI, x86 adds pairs of byte products in 16 bits, and eight would saturate.
_MAX_WEIGHT = 63


def convert(
    weights: Mapping[str, np.ndarray], columns: int, rows: int, depths: Sequence[int], device: str
) -> onnx.ModelProto:
    """For each of `depths`, the patches' tokens after that many blocks, at zero mean and unit variance.

    Products are in INT8 for "cpu" and fp16 for "cuda". Outputs are float32 on both.
    """
    builder = _Builder(weights, quantised=device == "cpu")
    tokens, outputs = builder.embed(columns, rows), []
    for block in range(max(depths)):
        tokens = builder.block(tokens, f"encoder.layer.{block}")
        if block + 1 in depths:
            outputs.append(builder.output(tokens))
    model = builder.graph.model(rows * PATCH_PX, columns * PATCH_PX, outputs)
    model.opset_import.append(helper.make_opsetid(_RUNTIME, 1))
    return model


class _Builder:
    def __init__(self, weights: Mapping[str, np.ndarray], quantised: bool) -> None:
        self.graph = Graph()
        self._add = self.graph.add
        self._weights = weights
        self._quantised = quantised
        self._type = np.float32 if quantised else np.float16

    def embed(self, columns: int, rows: int) -> str:
        pixels = self.graph.pixels(1 / (255 * _STD), -_MEAN / _STD)
        kernel, bias = self._pair("embeddings.patch_embeddings.projection")
        patches = self._add("Conv", pixels, kernel, bias, strides=[PATCH_PX] * 2)
        patches = self._add("Transpose", self._add("Reshape", patches, np.array([0, 0, -1])), perm=[0, 2, 1])
        places = self._weights["embeddings.position_embeddings"][0]
        side = round((len(places) - 1) ** 0.5)
        maps = places[1:].T.reshape(_WIDTH, side, side)
        grid = np.array([cv2.resize(each, (columns, rows), interpolation=cv2.INTER_CUBIC) for each in maps])
        first = places[:1] + self._weights["embeddings.cls_token"][0]
        padded = self._add("Pad", patches, np.array([0, 1, 0, 0, 0, 0]))
        tokens = self._add("Add", padded, np.concatenate([first, grid.reshape(_WIDTH, -1).T]))
        return tokens if self._quantised else self._add("Cast", tokens, to=TensorProto.FLOAT16)

    def block(self, tokens: str, name: str) -> str:
        normal = self._norm(tokens, *self._pair(f"{name}.norm1"))
        parts = [self._linear(normal, f"{name}.attention.attention.{p}") for p in ("query", "key", "value")]
        mixed = self._add("MultiHeadAttention", *parts, num_heads=_HEADS, domain=_RUNTIME)
        mixed = self._linear(mixed, f"{name}.attention.output.dense", f"{name}.layer_scale1.lambda1")
        tokens = self._add("Add", tokens, mixed)
        hidden = self._linear(self._norm(tokens, *self._pair(f"{name}.norm2")), f"{name}.mlp.fc1")
        hidden = self._linear(self._add("Gelu", hidden), f"{name}.mlp.fc2", f"{name}.layer_scale2.lambda1")
        return self._add("Add", tokens, hidden)

    def output(self, tokens: str) -> str:
        normal = self._norm(tokens, np.ones(_WIDTH), np.zeros(_WIDTH))
        patches = self._add("Slice", normal, np.array([1]), np.array([2**31]), np.array([1]))
        return self._add("Cast", patches, to=TensorProto.FLOAT)

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _norm(self, tokens: str, gain: np.ndarray, bias: np.ndarray) -> str:
        gain, bias = gain.astype(self._type), bias.astype(self._type)
        return self._add("LayerNormalization", tokens, gain, bias, epsilon=_EPSILON)

    def _linear(self, tokens: str, name: str, layer_scale: str | None = None) -> str:
        gain = self._weights[layer_scale] if layer_scale else 1
        matrix, bias = ((each.T * gain).astype(self._type) for each in self._pair(name))
        if not self._quantised:
            return self._add("Add", self._add("MatMul", tokens, matrix), bias)
        step = np.abs(matrix).max(axis=0) / _MAX_WEIGHT
        whole = np.round(matrix / step).astype(np.int8)
        return self._add("DynamicQuantizeMatMul", tokens, whole, step, "", bias, domain=_RUNTIME)
