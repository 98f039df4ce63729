import numpy as np
import pytest

from sensiflow import InputError, measure
from sensiflow.models.loading import load_model

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
X = np.random.default_rng(0).normal(size=(200, 2)).astype(np.float32)


def save(folder, weights):
    rows, out = (
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, size])
        for name, size in (("X", 2), ("y", 1))
    )
    tensor = onnx.numpy_helper.from_array(np.array(weights, np.float32).reshape(2, 1), "w")
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("MatMul", ["X", "w"], ["y"])], "g", [rows], [out], [tensor]
    )
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=9)
    folder.mkdir()
    onnx.save(
        model, folder / "model.onnx", save_as_external_data=True, location="model.onnx.data", size_threshold=0
    )
    return folder / "model.onnx"


@pytest.mark.parametrize("here", ["first", "."])
@pytest.mark.parametrize(
    "load",
    [
        lambda path: load_model(path).model,
        lambda path: load_model(path.as_uri()).model,
        lambda path: onnxruntime.InferenceSession(str(path)),
    ],
)
def test_each_model_gets_the_weights_that_lie_beside_it(tmp_path, monkeypatch, here, load):
    paths = save(tmp_path / "first", [1, 0]), save(tmp_path / "second", [0, 1])
    monkeypatch.chdir(tmp_path / here)
    first, second = (measure(load(path), X) for path in paths)
    assert (first.table.at["x0", "share"], second.table.at["x1", "share"]) == (100, 100)
    assert first.model_fingerprint != second.model_fingerprint


def test_a_model_without_its_weights_is_refused(tmp_path):
    path = save(tmp_path / "model", [1, 0])
    with pytest.raises(InputError, match="loaded without"):
        measure(onnx.load(path, load_external_data=False), X)
    (path.parent / "model.onnx.data").unlink()
    with pytest.raises(InputError, match=r"no file .*model\.onnx\.data"):
        load_model(path)
