"""Turns a BERT-shaped checkpoint into an int8 graph of onnxruntime's fused operators.

The graph takes one unpadded sequence, as `ids` and `types`, and gives one row: a pooled vector or logits. A tagger's
graph gives a row of logits for each token.
"""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from keepwell.language.inference.checkpoint import WEIGHTS, Checkpoint, Unsupported
from keepwell.language.inference.manifest import GRAPH

FUSED = "com.microsoft"
# Without VNNI, x86 adds pairs of 8-bit products in 16 bits, which overflows unless weights keep to 7 bits.
WEIGHT_RANGE = 64
# onnxruntime maps this file, so only the rows of the vocabulary that get used become resident.
EXTERNAL_DATA = "weights.bin"
SMALLEST_EXTERNAL = 1024  # bytes
VOCABULARY_ROWS_AT_ONCE = 8192


def write_graph(checkpoint: Checkpoint, folder: Path, tuning: Path | None = None) -> int:
    """Returns the length of the rows that the graph gives."""
    try:
        with safe_open(checkpoint.folder / WEIGHTS, "np") as weights, (folder / EXTERNAL_DATA).open("wb") as data:
            builder = _Builder(checkpoint, weights, load_file(tuning) if tuning else {}, data)
            model = builder.model()
    except SafetensorError as error:
        raise Unsupported(f"its {WEIGHTS} is damaged or does not match its config.json") from error
    onnx.save_model(model, folder / GRAPH)
    return builder.outputs


class _Builder:
    def __init__(self, checkpoint: Checkpoint, weights: Any, tuned: dict[str, NDArray[Any]], data: BinaryIO) -> None:
        self.checkpoint = checkpoint
        self.weights = weights
        self.tuned = {name: array.astype(np.float32) for name, array in tuned.items()}
        self.data = data
        names = weights.keys()
        self.stored_names = {name.removeprefix("bert.").removeprefix("roberta."): name for name in names}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.outputs = checkpoint.width

    def model(self) -> onnx.ModelProto:
        checkpoint = self.checkpoint
        states = self.embeddings()
        for number in range(checkpoint.layers):
            only_first = checkpoint.pooling == "cls" and number == checkpoint.layers - 1
            states = self.layer(states, f"encoder.layer.{number}", only_first=only_first)
        if checkpoint.role == "tagger":
            rows = self.logits(self.node("Flatten", states, axis=2), "classifier")
        else:
            rows = self.node("ReduceMean", states, axes=[1], keepdims=0)
        if checkpoint.role == "classifier":
            rows = self.head(rows)
        graph = helper.make_graph(
            self.nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT32, [1, "tokens"]) for name in ("ids", "types")],
            [helper.make_tensor_value_info(rows, TensorProto.FLOAT, ["rows", self.outputs])],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def vocabulary(self) -> str:
        """Converts the table a slice at a time, since a multilingual one has hundreds of megabytes."""
        stored = self.weights.get_slice(self.stored_names["embeddings.word_embeddings.weight"])
        table = np.empty(stored.get_shape(), np.float16)
        for start in range(0, len(table), VOCABULARY_ROWS_AT_ONCE):
            end = min(start + VOCABULARY_ROWS_AT_ONCE, len(table))
            table[start:end] = stored[start:end]
        return self.constant(table)

    def embeddings(self) -> str:
        words = self.node("Cast", self.node("Gather", self.vocabulary(), "ids"), to=TensorProto.FLOAT)
        types = self.node("Gather", self.parameter("embeddings.token_type_embeddings.weight"), "types")
        table = self.weight("embeddings.position_embeddings.weight")[None, self.checkpoint.first_position :]
        positions = self.leading(self.constant(table), self.node("Shape", "ids", start=1))
        return self.add_and_normalise(self.node("Add", words, types), positions, "embeddings.LayerNorm")

    def layer(self, states: str, name: str, *, only_first: bool) -> str:
        """With `only_first`, every token is attended to, but only the first one's new state is computed."""
        rows = self.leading(states, self.constant(np.array([1], np.int64))) if only_first else states
        attended = self.node(
            "MultiHeadAttention",
            self.linear(rows, f"{name}.attention.self.query"),
            self.linear(states, f"{name}.attention.self.key"),
            self.linear(states, f"{name}.attention.self.value"),
            domain=FUSED,
            num_heads=self.checkpoint.heads,
        )
        attended = self.linear(attended, f"{name}.attention.output.dense")
        rows = self.add_and_normalise(attended, rows, f"{name}.attention.output.LayerNorm")
        expanded = self.node("Gelu", self.linear(rows, f"{name}.intermediate.dense"), domain=FUSED)
        return self.add_and_normalise(self.linear(expanded, f"{name}.output.dense"), rows, f"{name}.output.LayerNorm")

    def head(self, row: str) -> str:
        if self.checkpoint.family == "bert":
            dense = "pooler.dense"
            projection = "classifier"
        else:
            dense = "classifier.dense"
            projection = "classifier.out_proj"
        return self.logits(self.node("Tanh", self.exact_linear(row, dense)), projection)

    def logits(self, rows: str, name: str) -> str:
        self.outputs = len(self.weight(f"{name}.bias"))
        return self.exact_linear(rows, name)

    def linear(self, rows: str, name: str) -> str:
        matrix = self.weight(f"{name}.weight").T
        if f"{name}.up" in self.tuned:
            matrix = matrix + (self.tuned[f"{name}.up"] @ self.tuned[f"{name}.down"]).T
        scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / WEIGHT_RANGE
        return self.node(
            "DynamicQuantizeMatMul",
            rows,
            self.constant(np.rint(matrix / scales).astype(np.int8)),
            self.constant(scales),
            "",
            self.parameter(f"{name}.bias"),
            domain=FUSED,
        )

    def exact_linear(self, row: str, name: str) -> str:
        return self.node("Gemm", row, self.parameter(f"{name}.weight"), self.parameter(f"{name}.bias"), transB=1)

    def add_and_normalise(self, left: str, right: str, name: str) -> str:
        scale = self.parameter(f"{name}.weight")
        bias = self.parameter(f"{name}.bias")
        # The fused SkipLayerNormalization is slower: it took a quarter of a long passage's time.
        total = self.node("Add", left, right)
        return self.node("LayerNormalization", total, scale, bias, epsilon=self.checkpoint.epsilon)

    def leading(self, rows: str, count: str) -> str:
        start = self.constant(np.array([0], np.int64))
        axis = self.constant(np.array([1], np.int64))
        return self.node("Slice", rows, start, count, axis)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def parameter(self, name: str) -> str:
        return self.constant(self.weight(name))

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        if array.nbytes < SMALLEST_EXTERNAL:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        tensor = TensorProto(name=name, dims=array.shape, data_type=helper.np_dtype_to_tensor_dtype(array.dtype))
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {"location": EXTERNAL_DATA, "offset": self.data.tell(), "length": array.nbytes}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.data.write(np.ascontiguousarray(array).data)
        self.constants.append(tensor)
        return name

    def weight(self, name: str) -> NDArray[np.float32]:
        if name in self.tuned:
            return self.tuned[name]
        return np.asarray(self.weights.get_tensor(self.stored_names.get(name, name)), dtype=np.float32)
