"""Translates a TFLite network to ONNX. It knows the operators that MediaPipe's networks use, and no others.

TFLite lays pictures out as (batch, height, width, channels), and ONNX as (batch, channels, height, width).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
import tflite
from onnx import helper, numpy_helper

OPSET, IR_VERSION = 16, 8
_CHANNELS_FIRST = [0, 3, 1, 2]
_DTYPES = {tflite.TensorType.FLOAT32: "<f4", tflite.TensorType.FLOAT16: "<f2", tflite.TensorType.INT32: "<i4"}
_INDEX_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}
_PLAIN = {"RELU": "Relu", "LOGISTIC": "Sigmoid", "HARD_SWISH": "HardSwish"}


class Network:
    """A TFLite file. Tensors go by their numbers in it."""

    def __init__(self, data: bytes) -> None:
        self.model = tflite.Model.GetRootAs(data)
        self.graph = self.model.Subgraphs(0)
        self.operators = [self.graph.Operators(n) for n in range(self.graph.OperatorsLength())]
        self.makers = {operator.Outputs(0): operator for operator in self.operators}

    def kind(self, operator: Any) -> str:
        code = self.model.OperatorCodes(operator.OpcodeIndex())
        return code.CustomCode().decode() if code.CustomCode() else tflite.opcode2name(code.BuiltinCode())

    def shape(self, tensor: int) -> list[int]:
        return self.graph.Tensors(tensor).ShapeAsNumpy().tolist()

    def constant(self, number: int) -> np.ndarray:
        while number in self.makers:  # through DEQUANTIZE and DENSIFY, which only change how values are stored
            number = self.makers[number].Inputs(0)
        tensor, shape = self.graph.Tensors(number), self.shape(number)
        values = self.model.Buffers(tensor.Buffer()).DataAsNumpy().view(_DTYPES[tensor.Type()])
        if tensor.Sparsity():  # compressed rows, along the last axis
            axis = tensor.Sparsity().DimMetadata(len(shape) - 1)
            ends = _table(_INDEX_VECTORS[axis.ArraySegmentsType()], axis.ArraySegments()).ValuesAsNumpy()
            columns = _table(_INDEX_VECTORS[axis.ArrayIndicesType()], axis.ArrayIndices()).ValuesAsNumpy()
            values, stored = np.zeros((len(ends) - 1, shape[-1]), values.dtype), values
            values[np.repeat(np.arange(len(values)), np.diff(ends)), columns] = stored
        return values.reshape(shape)


def _table(kind: type, table: Any) -> Any:
    typed = kind()
    typed.Init(table.Bytes, table.Pos)
    return typed


class Builder:
    """Translates as much of a network as the outputs that are asked for need. Its input is named "image"."""

    def __init__(self, network: Network) -> None:
        self.network, self.names = network, {network.graph.Inputs(0): "image"}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def to_bytes(self, outputs: Mapping[str, tuple[str, list[int]]]) -> bytes:
        """`outputs` gives the value and the shape for each name."""
        ends = [helper.make_node("Identity", [value], [name]) for name, (value, _) in outputs.items()]
        shapes = {"image": self.shape(self.network.graph.Inputs(0))} | {k: shape for k, (_, shape) in outputs.items()}
        image, *made = (helper.make_tensor_value_info(k, onnx.TensorProto.FLOAT, shape) for k, shape in shapes.items())
        graph = helper.make_graph(self.nodes + ends, "network", [image], made, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
        onnx.checker.check_model(model, full_check=True)
        return model.SerializeToString()

    def output(self, tensor: int) -> tuple[str, list[int]]:
        return self.value(tensor), self.shape(tensor)

    def shape(self, tensor: int) -> list[int]:
        shape = self.network.shape(tensor)
        return [shape[axis] for axis in _CHANNELS_FIRST] if len(shape) == 4 else shape

    def value(self, tensor: int) -> str:
        if tensor not in self.names:
            self.names[tensor] = self._translated(self.network.makers[tensor])
        return self.names[tensor]

    def node(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def _constant(self, values: np.ndarray) -> str:
        values = values.astype(np.float32 if values.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def _activated(self, value: str, options: Any) -> str:
        match options.FusedActivationFunction():
            case tflite.ActivationFunctionType.NONE:
                return value
            case tflite.ActivationFunctionType.RELU:
                return self.node("Relu", value)
            case tflite.ActivationFunctionType.RELU6:
                return self.node("Clip", value, np.array(0.0), np.array(6.0))
        raise NotImplementedError(f"activation {options.FusedActivationFunction()}")

    def _window(self, operator: Any, options: Any, kernel: list[int]) -> dict[str, list[int]]:
        """TFLite pads by whatever its output's size takes, and puts an odd pixel at the end."""
        strides = [options.StrideH(), options.StrideW()]
        before, after = (np.array(self.network.shape(n)[1:3]) for n in (operator.Inputs(0), operator.Outputs(0)))
        padding = ((after - 1) * strides + kernel - before).clip(0)
        pads = np.concatenate([padding // 2, padding - padding // 2]).tolist()
        return {"kernel_shape": kernel, "strides": strides, "pads": pads}

    def _translated(self, operator: Any) -> str:
        kind, constant = self.network.kind(operator), self.network.constant
        first, *rest = operator.InputsAsNumpy().tolist()
        shape, table, margin = self.shape(operator.Outputs(0)), operator.BuiltinOptions(), np.zeros(4, int)
        if kind.endswith("CONV_2D") and (maker := self.network.makers.get(first)) and self.network.kind(maker) == "PAD":
            pads = constant(maker.Inputs(1))
            if not pads[3].any():  # a convolution pads its own input much faster
                first, margin = maker.Inputs(0), pads[1:3].T.ravel()
        x = self.value(first)
        match kind:
            case "CONV_2D" | "DEPTHWISE_CONV_2D":
                whole = kind == "CONV_2D"
                options = _table(tflite.Conv2DOptions if whole else tflite.DepthwiseConv2DOptions, table)
                weights = constant(rest[0]).transpose(_CHANNELS_FIRST if whole else [3, 0, 1, 2])
                window = self._window(operator, options, list(weights.shape[2:]))
                window["pads"] = (margin + window["pads"]).tolist()
                made = self.node("Conv", x, weights, constant(rest[1]), group=1 if whole else shape[1], **window)
                return self._activated(made, options)
            case "Convolution2DTransposeBias":  # MediaPipe's own. In its one use, the windows do not overlap.
                weights = constant(rest[0]).transpose(3, 0, 1, 2)
                size = list(weights.shape[2:])
                return self.node("ConvTranspose", x, weights, constant(rest[1]), kernel_shape=size, strides=size)
            case "AVERAGE_POOL_2D" if shape[2:] == [1, 1]:
                return self.node("GlobalAveragePool", x)
            case "MEAN" if constant(rest[0]).tolist() == [1, 2]:
                return self.node("Reshape", self.node("GlobalAveragePool", x), np.array(shape))
            case "MAX_POOL_2D":
                options = _table(tflite.Pool2DOptions, table)
                kernel = [options.FilterHeight(), options.FilterWidth()]
                return self._activated(self.node("MaxPool", x, **self._window(operator, options, kernel)), options)
            case "FULLY_CONNECTED":
                made = self.node("Gemm", x, *map(constant, rest), transB=1)
                return self._activated(made, _table(tflite.FullyConnectedOptions, table))
            case "ADD" | "MUL":
                options = _table(tflite.AddOptions if kind == "ADD" else tflite.MulOptions, table)
                return self._activated(self.node(kind.title(), x, self.value(rest[0])), options)
            case "PRELU":
                return self.node("PRelu", x, constant(rest[0]).reshape(-1, 1, 1))
            case "PAD":
                return self.node("Pad", x, constant(rest[0])[_CHANNELS_FIRST].T.ravel())
            case "RESIZE_BILINEAR" if _table(tflite.ResizeBilinearOptions, table).HalfPixelCenters():
                scales = np.divide(shape, self.shape(first))
                return self.node("Resize", x, "", scales, mode="linear", coordinate_transformation_mode="half_pixel")
            case "DEPTH_TO_SPACE":
                return self.node("DepthToSpace", x, blocksize=_table(tflite.DepthToSpaceOptions, table).BlockSize())
            case "RESHAPE" if len(shape) < 4:
                return self.node("Reshape", self.node("Transpose", x, perm=[0, 2, 3, 1]), np.array(shape))
            case "CONCATENATION" if len(shape) < 4:
                axis = _table(tflite.ConcatenationOptions, table).Axis()
                return self.node("Concat", x, *map(self.value, rest), axis=axis)
            case _ if kind in _PLAIN:
                return self.node(_PLAIN[kind], x)
        raise NotImplementedError(f"operator {kind}")
