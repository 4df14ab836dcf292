"""A small builder of ONNX graphs that take a batch of RGB bytes."""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

INPUT = "rgb"
_OPSET = 20


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, and return the name of its output. Arrays become constants."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return output

    def pixels(self, scale: float | np.ndarray, offset: float | np.ndarray) -> str:
        """The input as floats, channels first: each byte times `scale`, plus `offset`."""
        floats = self.add("Cast", self.add("Transpose", INPUT, perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
        scale, offset = (np.reshape(each, (-1, 1, 1)).astype(np.float32) for each in (scale, offset))
        return self.add("Add", self.add("Mul", floats, scale), offset)

    def model(self, height: int | str, width: int | str, outputs: list[str]) -> onnx.ModelProto:
        """The model, without the nodes that `outputs` do not need."""
        needed, nodes = set(outputs), []
        for node in reversed(self._nodes):
            if node.output[0] in needed:
                needed.update(node.input)
                nodes.append(node)
        graph = helper.make_graph(
            nodes[::-1],
            "vidaudit",
            [helper.make_tensor_value_info(INPUT, TensorProto.UINT8, ["batch", height, width, 3])],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            [constant for constant in self._constants if constant.name in needed],
        )
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", _OPSET)], ir_version=9)

    def _constant(self, array: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name
