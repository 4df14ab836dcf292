"""MediaPipe's TFLite networks as ONNX, channels first, with a free batch size."""

from typing import Any

import numpy as np
import onnx
import tflite
from flatbuffers import flexbuffers

from vidaudit.vision.graph import Graph

_DTYPES = {tflite.TensorType.FLOAT32: np.float32, tflite.TensorType.FLOAT16: np.float16}
_TO_CHANNELS_FIRST = [0, 3, 1, 2]


def convert(data: bytes, outputs: list[str], darkest: float, for_cpu: bool) -> onnx.ModelProto:
    """`darkest` is the network's value for a black pixel; white is 1.

    PRelu and channel padding push ONNX Runtime out of its blocked CPU layout, so `for_cpu` spells both as
    convolutions. The outputs are the same, in a third of the time.
    """
    return _Converter(data, for_cpu).run(outputs, darkest)


class _Converter:
    def __init__(self, data: bytes, for_cpu: bool) -> None:
        self.model = tflite.Model.GetRootAsModel(data)
        self.source = self.model.Subgraphs(0)
        self.for_cpu = for_cpu
        self.graph = Graph()
        self.values: dict[int, Any] = {}  # by tensor: a name in the graph, or a constant

    def run(self, outputs: list[str], darkest: float) -> onnx.ModelProto:
        image = self.source.Inputs(0)
        self.values[image] = self.graph.pixels((1 - darkest) / 255, darkest)
        for operator in map(self.source.Operators, range(self.source.OperatorsLength())):
            code = self.model.OperatorCodes(operator.OpcodeIndex())
            kind = (code.CustomCode() or b"").decode() or tflite.opcode2name(code.BuiltinCode())
            inputs = [self.value(tensor) for tensor in operator.InputsAsNumpy()]
            self.values[operator.Outputs(0)] = getattr(self, kind.lower())(operator, *inputs)
        named = {self.source.Tensors(t).Name().decode(): t for t in self.values}
        _, height, width, _ = self.shape(image)
        return self.graph.model(height, width, [self.channels_last(named[name]) for name in outputs])

    def shape(self, tensor: int) -> list[int]:
        return self.source.Tensors(tensor).ShapeAsNumpy().tolist()

    def value(self, tensor: int) -> Any:
        if tensor in self.values:
            return self.values[tensor]
        stored = self.source.Tensors(tensor)
        flat = self.model.Buffers(stored.Buffer()).DataAsNumpy().view(_DTYPES.get(stored.Type(), np.int32))
        if not stored.Sparsity():
            return flat.reshape(self.shape(tensor))
        # Compressed rows: only the last axis is sparse.
        axis = stored.Sparsity().DimMetadata(stored.Sparsity().DimMetadataLength() - 1)
        ends = _vector(axis.ArraySegmentsType(), axis.ArraySegments())
        columns = _vector(axis.ArrayIndicesType(), axis.ArrayIndices())
        dense = np.zeros((len(ends) - 1, self.shape(tensor)[-1]), flat.dtype)
        dense[np.repeat(np.arange(len(dense)), np.diff(ends)), columns] = flat[: len(columns)]
        return dense.reshape(self.shape(tensor))

    def channels_last(self, tensor: int) -> str:
        value = self.values[tensor]
        return self.graph.add("Transpose", value, perm=[0, 2, 3, 1]) if len(self.shape(tensor)) == 4 else value

    def activated(self, value: str, options: Any) -> str:
        kind = options.FusedActivationFunction()
        if kind == tflite.ActivationFunctionType.RELU6:
            return self.graph.add("Clip", value, np.array(0, np.float32), np.array(6, np.float32))
        return self.graph.add("Relu", value) if kind == tflite.ActivationFunctionType.RELU else value

    def window(self, operator: Any, options: Any, kernel: tuple[int, ...]) -> dict[str, Any]:
        strides = [options.StrideH(), options.StrideW()]
        sides = zip(self.shape(operator.Inputs(0))[1:3], self.shape(operator.Outputs(0))[1:3], strict=True)
        extra = [max((m - 1) * s + k - n, 0) for (n, m), s, k in zip(sides, strides, kernel, strict=True)]
        pads = [each // 2 for each in extra] + [each - each // 2 for each in extra]
        return {"kernel_shape": kernel, "strides": strides, "pads": pads}

    def scaled(self, value: str, factors: np.ndarray) -> str:
        return self.graph.add("Conv", value, factors.reshape(-1, 1, 1, 1), group=factors.size)

    # One method for each kind of operator, named as TFLite names it.

    def dequantize(self, _: Any, constant: np.ndarray) -> np.ndarray:
        return constant.astype(np.float32)

    densify = dequantize

    def conv_2d(self, operator: Any, value: str, weights: np.ndarray, bias: np.ndarray) -> str:
        options = _options(operator, tflite.Conv2DOptions)
        window = self.window(operator, options, weights.shape[1:3])
        weights = weights.transpose(_TO_CHANNELS_FIRST)
        return self.activated(self.graph.add("Conv", value, weights, bias, **window), options)

    def depthwise_conv_2d(self, operator: Any, value: str, weights: np.ndarray, bias: np.ndarray) -> str:
        options = _options(operator, tflite.DepthwiseConv2DOptions)
        window = self.window(operator, options, weights.shape[1:3])
        result = self.graph.add("Conv", value, weights.transpose(3, 0, 1, 2), bias, group=len(bias), **window)
        return self.activated(result, options)

    def max_pool_2d(self, operator: Any, value: str) -> str:
        options = _options(operator, tflite.Pool2DOptions)
        window = self.window(operator, options, (options.FilterHeight(), options.FilterWidth()))
        return self.activated(self.graph.add("MaxPool", value, **window), options)

    def add(self, operator: Any, first: str, second: str) -> str:
        return self.activated(self.graph.add("Add", first, second), _options(operator, tflite.AddOptions))

    def prelu(self, _: Any, value: str, slopes: np.ndarray) -> str:
        if not self.for_cpu:
            return self.graph.add("PRelu", value, slopes.reshape(-1, 1, 1))
        positive = self.scaled(self.graph.add("Relu", value), 1 - slopes)
        return self.graph.add("Add", self.scaled(value, slopes), positive)

    def pad(self, operator: Any, value: str, amounts: np.ndarray) -> str:
        if self.for_cpu and not amounts[:3].any():
            channels = self.shape(operator.Inputs(0))[3]
            copy = np.eye(channels + amounts[3].sum(), channels, -amounts[3, 0], dtype=np.float32)
            return self.graph.add("Conv", value, copy[:, :, None, None])
        return self.graph.add("Pad", value, amounts[_TO_CHANNELS_FIRST].T.ravel().astype(np.int64))

    def resize_bilinear(self, operator: Any, value: str, size: np.ndarray) -> str:
        centred = _options(operator, tflite.ResizeBilinearOptions).HalfPixelCenters()
        scales = np.array([1, 1, *(size / self.shape(operator.Inputs(0))[1:3])], np.float32)
        mode = "half_pixel" if centred else "asymmetric"
        return self.graph.add("Resize", value, "", scales, mode="linear", coordinate_transformation_mode=mode)

    def depth_to_space(self, operator: Any, value: str) -> str:
        block = _options(operator, tflite.DepthToSpaceOptions).BlockSize()
        return self.graph.add("DepthToSpace", value, blocksize=block)

    def reshape(self, operator: Any, *_: Any) -> str:
        shape = np.array([-1, *self.shape(operator.Outputs(0))[1:]], np.int64)
        value = self.graph.add("Reshape", self.channels_last(operator.Inputs(0)), shape)
        return self.graph.add("Transpose", value, perm=_TO_CHANNELS_FIRST) if len(shape) == 4 else value

    def concatenation(self, operator: Any, *values: str) -> str:
        return self.graph.add("Concat", *values, axis=_options(operator, tflite.ConcatenationOptions).Axis())

    def logistic(self, _: Any, value: str) -> str:
        return self.graph.add("Sigmoid", value)

    def mul(self, _: Any, value: str, factors: np.ndarray) -> str:
        return self.graph.add("Mul", value, factors[:, :2, [0, 1, 3]] if factors.ndim == 3 else factors)

    def strided_slice(self, _: Any, value: str, *bounds: np.ndarray) -> str:
        return value  # the one in the mesh takes all of its input

    # MediaPipe's own operators, which point the mesh's attention at the lips. Their 4×4 matrices only ever
    # move points in a plane, so here they are 2×3.

    def landmarks2transformmatrix(self, operator: Any, landmarks: str) -> str:
        add, options = self.graph.add, _custom_options(operator)
        flat = add("Gather", landmarks, np.array([0, 1]), axis=2)
        left, right, subset = (
            add("Gather", flat, np.ravel(options[key]), axis=1)
            for key in ("left_rotation_idx", "right_rotation_idx", "subset_idxs")
        )
        line = add("Sub", right, left)
        along = add("Div", line, add("ReduceL2", line, np.array([2])))
        axes = add("Concat", along, add("MatMul", along, np.array([[0, 1], [-1, 0]], np.float32)), axis=1)
        turn = add("Transpose", axes, perm=[0, 2, 1])
        low, high = (add(each, add("MatMul", subset, turn), np.array([1])) for each in ("ReduceMin", "ReduceMax"))
        size = add("Mul", add("Sub", high, low), np.array([options["scale_x"], options["scale_y"]], np.float32))
        corner = add("Mul", add("Sub", add("Add", low, high), size), np.array(0.5, np.float32))
        step = add("Div", size, np.array([options["output_width"], options["output_height"]], np.float32))
        shift = add("Transpose", add("MatMul", corner, axes), perm=[0, 2, 1])
        return add("Concat", add("Mul", turn, step), shift, axis=2)

    def transformtensorbilinear(self, operator: Any, value: str, matrix: str) -> str:
        _, height, width, _ = self.shape(operator.Outputs(0))
        cells = np.indices((height, width), np.float32)[::-1].reshape(2, -1).T
        half_side = (np.array(self.shape(operator.Inputs(0))[2:0:-1], np.float32) - 1) / 2
        points = self.graph.add("Sub", self.transformlandmarks(operator, cells[None], matrix), half_side)
        grid = self.graph.add("Reshape", self.graph.add("Div", points, half_side), np.array([-1, height, width, 2]))
        return self.graph.add("GridSample", value, grid, align_corners=1)

    def transformlandmarks(self, _: Any, points: str | np.ndarray, matrix: str) -> str:
        with_ones = self.graph.add("Pad", points, np.array([0, 0, 0, 0, 0, 1]), np.array(1, np.float32))
        return self.graph.add("MatMul", with_ones, self.graph.add("Transpose", matrix, perm=[0, 2, 1]))


def _options(operator: Any, kind: type) -> Any:
    return _table(kind, operator.BuiltinOptions())


def _custom_options(operator: Any) -> dict[str, Any]:
    return flexbuffers.Loads(operator.CustomOptionsAsNumpy().tobytes())


def _vector(kind: int, table: Any) -> np.ndarray:
    kinds = {1: tflite.Int32Vector, 2: tflite.Uint16Vector, 3: tflite.Uint8Vector}
    return _table(kinds[kind], table).ValuesAsNumpy().astype(int)


def _table(kind: type, table: Any) -> Any:
    typed = kind()
    typed.Init(table.Bytes, table.Pos)
    return typed
