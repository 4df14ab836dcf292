"""DINOv2-small as an ONNX graph, built from its published weights without PyTorch."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
import onnx

from vidaudit.vision.transformer import Transformer

PATCH_PX = 14
_WIDTH, _HEADS = 384, 6
_MEAN, _STD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def convert(
    weights: Mapping[str, np.ndarray], columns: int, rows: int, depths: Sequence[int], device: str
) -> onnx.ModelProto:
    """For each of `depths`, the patches' tokens after that many blocks, at zero mean and unit variance."""
    net = Transformer(weights, device)
    tokens, outputs = _embed(net, columns, rows), []
    for block in range(max(depths)):
        tokens = _block(net, tokens, f"encoder.layer.{block}")
        if block + 1 in depths:
            normal = net.norm(tokens, (np.ones(_WIDTH), np.zeros(_WIDTH)))
            outputs.append(net.add("Slice", normal, np.array([1]), np.array([2**31]), np.array([1])))
    return net.model(rows * PATCH_PX, columns * PATCH_PX, outputs)


def _embed(net: Transformer, columns: int, rows: int) -> str:
    patches = net.patches(net.pixels(1 / (255 * _STD), -_MEAN / _STD), "embeddings.patch_embeddings.projection")
    places = net.weights["embeddings.position_embeddings"][0]
    side = round((len(places) - 1) ** 0.5)
    maps = places[1:].T.reshape(_WIDTH, side, side)
    grid = np.array([cv2.resize(each, (columns, rows), interpolation=cv2.INTER_CUBIC) for each in maps])
    first = places[:1] + net.weights["embeddings.cls_token"][0]
    padded = net.add("Pad", patches, np.array([0, 1, 0, 0, 0, 0]))
    return net.placed(padded, np.concatenate([first, grid.reshape(_WIDTH, -1).T]))


def _block(net: Transformer, tokens: str, name: str) -> str:
    first, second = (net.weights[f"{name}.layer_scale{number}.lambda1"] for number in (1, 2))
    normal = net.norm(tokens, net.layer(f"{name}.norm1"))
    parts = [net.linear(normal, net.layer(f"{name}.attention.attention.{p}")) for p in ("query", "key", "value")]
    mixed = net.linear(net.attend(parts, _HEADS), net.layer(f"{name}.attention.output.dense"), first)
    tokens = net.add("Add", tokens, mixed)
    hidden = net.linear(net.norm(tokens, net.layer(f"{name}.norm2")), net.layer(f"{name}.mlp.fc1"))
    return net.add("Add", tokens, net.linear(net.add("Gelu", hidden), net.layer(f"{name}.mlp.fc2"), second))
