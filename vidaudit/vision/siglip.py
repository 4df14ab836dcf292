"""SigLIP 2's vision tower as an ONNX graph, built from its published weights without PyTorch."""

from collections.abc import Mapping

import numpy as np
import onnx

from vidaudit.vision.transformer import Transformer

_INPUT_PX, _BLOCKS, _HEADS = 224, 12, 12


def convert(weights: Mapping[str, np.ndarray], device: str) -> onnx.ModelProto:
    """The picture's vector, to be compared with those of sentences."""
    net = Transformer({name.removeprefix("vision_model."): array for name, array in weights.items()}, device)
    patches = net.patches(net.pixels(2 / 255, -1), "embeddings.patch_embedding")
    tokens = net.placed(patches, net.weights["embeddings.position_embedding.weight"])
    for name in (f"encoder.layers.{block}" for block in range(_BLOCKS)):
        normal = net.norm(tokens, net.layer(f"{name}.layer_norm1"))
        parts = [net.linear(normal, net.layer(f"{name}.self_attn.{part}_proj")) for part in "qkv"]
        mixed = net.linear(net.attend(parts, _HEADS), net.layer(f"{name}.self_attn.out_proj"))
        tokens = _with_mlp(net, net.add("Add", tokens, mixed), f"{name}.layer_norm2", f"{name}.mlp")
    return net.model(_INPUT_PX, _INPUT_PX, [_pooled(net, net.norm(tokens, net.layer("post_layernorm")))])


def _with_mlp(net: Transformer, tokens: str, norm: str, name: str, in_float: bool = False) -> str:
    hidden = net.linear(net.norm(tokens, net.layer(norm)), net.layer(f"{name}.fc1"), in_float=in_float)
    hidden = net.add("Gelu", hidden, approximate="tanh")
    last = net.layer(f"{name}.fc2")
    return net.add(
        "Add", tokens, net.linear(hidden, last, in_float=True) if in_float else net.linear_by_token(hidden, last)
    )


def _pooled(net: Transformer, tokens: str) -> str:
    """One learnt query attends to all the tokens."""
    packed = (np.split(net.weights[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
    (matrix, bias), *others = zip(*packed, strict=True)
    query = (net.weights["head.probe"] @ matrix.T + bias).astype(net.type)
    batch = net.add("Concat", net.add("Shape", tokens, end=1), np.array([1, 1]), axis=0)
    parts = [net.add("Expand", query, batch), *(net.linear(tokens, layer, in_float=True) for layer in others)]
    mixed = net.linear(net.attend(parts, _HEADS), net.layer("head.attention.out_proj"), in_float=True)
    return net.add("Squeeze", _with_mlp(net, mixed, "head.layernorm", "head.mlp", in_float=True), np.array([1]))
