"""ONNX models, whose graphs tell their columns, categories and classes."""

from copy import deepcopy
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from sensiflow.errors import InputError
from sensiflow.extras import require
from sensiflow.models.adapters import Adapter
from sensiflow.models.libraries.onnx_file import FIRST_BYTE, external_tensors, load_onnx
from sensiflow.models.library import Library, Loader
from sensiflow.models.signature import Signature
from sensiflow.privacy import quote_error


class Onnx(Library):
    title, packages = "ONNX", ("onnx", "onnxruntime")
    has_threads = True

    def loader(self, content: bytes, location: str) -> Loader | None:
        is_graph = location.lower().endswith(".onnx") or content.startswith(FIRST_BYTE)
        return (lambda content: load_onnx(content, location)) if is_graph else None

    def adapt(self, model: Any) -> Any:
        return _adapt(model)


def _adapt(model: Any) -> Adapter:
    """From an `onnx.ModelProto` or an `onnxruntime.InferenceSession`."""
    onnx = require("onnx", "onnx", "An ONNX model")
    require("onnxruntime", "onnx", "An ONNX model")
    if hasattr(model, "graph"):
        proto = deepcopy(model)
    elif model._model_bytes:
        proto = onnx.load_from_string(model._model_bytes)
    else:
        proto = load_onnx(Path(model._model_path).read_bytes(), str(model._model_path))
    if next(external_tensors(proto), None):
        raise InputError("The ONNX model's weights lie in a file that it was loaded without. Give its path.")
    classes = _classes(onnx, proto.graph)
    _unzip(onnx, proto.graph)
    adapter = OnnxFunction(proto) if classes is None else OnnxClassifier(proto, classes)
    try:
        adapter.session  # noqa: B018
    except Exception as error:
        raise InputError(
            f"ONNX Runtime cannot run the model ({quote_error(error)}). Export it again."
        ) from None
    return adapter


class _Onnx(Adapter):
    def __init__(self, proto: Any) -> None:
        from onnx.helper import tensor_dtype_to_np_dtype

        constants = {each.name for each in proto.graph.initializer}
        inputs = {
            each.name: each.type.tensor_type for each in proto.graph.input if each.name not in constants
        }
        self._inputs = [
            (name, tensor_dtype_to_np_dtype(kind.elem_type), [size.dim_value for size in kind.shape.dim])
            for name, kind in inputs.items()
        ]
        self.signature = self._signature(proto.graph)
        super().__init__(proto.SerializeToString(), self.signature)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "session"}

    @cached_property
    def session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        return onnxruntime.InferenceSession(self.wrapped, options, providers=["CPUExecutionProvider"])

    def _signature(self, graph: Any) -> Signature:
        if not self._inputs:
            raise InputError("The ONNX model has no inputs. Export it again.")
        if len(self._inputs) == 1:
            _, dtype, shape = self._inputs[0]
            width = (shape[1] or None) if len(shape) == 2 else None
            return Signature(width=width, numbers=set(range(width or 0)) if dtype.kind != "O" else set())
        if any(shape[1:] not in ([], [1]) for _, _, shape in self._inputs):
            raise InputError(
                "The ONNX model has several inputs of several columns, so the table cannot be matched to them. "
                "Write a function that feeds it, and give that as module:function."
            )
        signature = Signature(tuple(name for name, _, _ in self._inputs), len(self._inputs), renames=True)
        for at, (_, dtype, _) in enumerate(self._inputs):
            (signature.texts if dtype.kind == "O" else signature.numbers).add(at)
        for name, known in _categories(graph).items():
            if signature.names and name in signature.names:
                signature.categories[signature.names.index(name)] = [*known, np.nan]
        return signature

    def _run(self, X: Any) -> list[NDArray[Any]]:
        X = X.toarray() if sparse.issparse(X) else X
        frame = pd.DataFrame(X, copy=False)
        feed = {}
        for at, (name, dtype, shape) in enumerate(self._inputs):
            part = frame if len(self._inputs) == 1 else frame.iloc[:, [at]]
            if dtype.kind == "O":
                values = part.astype(object).fillna("").to_numpy().astype(str).astype(object)
            else:
                values = part.to_numpy(dtype, na_value=np.nan) if dtype.kind == "f" else part.to_numpy(dtype)
            feed[name] = values[:, 0] if len(shape) == 1 else values
        # An export from one example row takes one row at a time.
        step = next(iter(self._inputs[0][2]), 0) or len(frame)
        batches = [np.arange(start, start + step) % len(frame) for start in range(0, len(frame), step)]
        if step == len(frame):
            return self.session.run(None, feed)
        parts = [self.session.run(None, {name: feed[name][rows] for name in feed}) for rows in batches]
        return [np.concatenate(output)[: len(frame)] for output in zip(*parts, strict=True)]


class OnnxFunction(_Onnx):
    def __call__(self, X: Any) -> NDArray[Any]:
        return self._run(X)[0]


class OnnxClassifier(_Onnx):
    def __init__(self, proto: Any, classes: list[Any]) -> None:
        super().__init__(proto)
        self.classes_ = np.array(classes)

    def predict(self, X: Any) -> NDArray[Any]:
        return self._run(X)[0].ravel()

    def predict_proba(self, X: Any) -> NDArray[Any]:
        return self._run(X)[1]


def _attributes(node: Any) -> dict[str, list[Any]]:
    return {each.name: [word.decode() for word in each.strings] or list(each.ints) for each in node.attribute}


def _classes(onnx: Any, graph: Any) -> list[Any] | None:
    """Converters give a classifier two outputs, label and probabilities."""
    if len(graph.output) < 2 or "label" not in graph.output[0].name:
        return None
    for constant in graph.initializer:
        if constant.name == "classes":
            return onnx.numpy_helper.to_array(constant).tolist()
    for node in reversed(graph.node):
        for name, values in _attributes(node).items():
            if name.startswith("classlabels") and values:
                return values
    return list(range(graph.output[1].type.tensor_type.shape.dim[-1].dim_value or 2))


def _unzip(onnx: Any, graph: Any) -> None:
    """Have the probabilities come as an array: a dictionary for each row takes longer than the model."""
    for node in graph.node:
        outputs = [output for output in graph.output if output.name in node.output]
        if node.op_type == "ZipMap" and outputs:
            node.CopyFrom(onnx.helper.make_node("Identity", list(node.input), list(node.output)))
            outputs[0].CopyFrom(
                onnx.helper.make_tensor_value_info(node.output[0], onnx.TensorProto.FLOAT, None)
            )


def _categories(graph: Any) -> dict[str, list[str]]:
    """The words that an encoder knows, by the input that reaches it unchanged."""
    from onnx.numpy_helper import to_array

    constants = {each.name: each for each in graph.initializer}
    holds = {each.name: [each.name] for each in graph.input}
    found = {}
    for node in graph.node:
        sources = [name for each in node.input for name in holds.get(each, ())]
        if node.op_type == "Concat" and all(each in holds for each in node.input):
            holds[node.output[0]] = sources
        elif node.op_type in ("Gather", "ArrayFeatureExtractor") and sources and node.input[1] in constants:
            holds[node.output[0]] = [
                sources[at] for at in to_array(constants[node.input[1]]).ravel() if at < len(sources)
            ]
        elif node.op_type in ("Reshape", "Identity") and sources:
            holds[node.output[0]] = sources
        elif (
            node.op_type == "OneHotEncoder"
            and len(sources) == 1
            and (known := _attributes(node).get("cats_strings"))
        ):
            found[sources[0]] = known
    return found


LIBRARY = Onnx()
