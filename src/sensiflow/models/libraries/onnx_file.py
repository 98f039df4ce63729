"""An ONNX file, with the weights that it keeps in files beside it."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from sensiflow.errors import InputError
from sensiflow.extras import require
from sensiflow.locations import absolute, locate, shown

FIRST_BYTE = b"\x08"


def load_onnx(content: bytes, location: str) -> Any:
    """Whole in memory, since ONNX Runtime would look for the weights in the working folder."""
    proto = require("onnx", "onnx", "An ONNX model").load_from_string(content)
    files: dict[str, bytes] = {}
    for tensor in external_tensors(proto):
        where = {entry.key: entry.value for entry in tensor.external_data}
        if (name := where["location"]) not in files:
            system, path = locate(_beside(location, name))
            files[name] = system.cat_file(path)
        start = int(where.get("offset", 0))
        tensor.raw_data = files[name][start : start + int(where.get("length", len(files[name])))]
        tensor.ClearField("external_data")
        tensor.ClearField("data_location")
    return proto


def side_files(content: bytes) -> list[str]:
    proto = require("onnx", "onnx", "An ONNX model").load_from_string(content)
    entries = (entry for tensor in external_tensors(proto) for entry in tensor.external_data)
    return sorted({entry.value for entry in entries if entry.key == "location"})


def external_tensors(message: Any) -> Iterator[Any]:
    """The tensors, at any depth of a model, whose values lie in another file."""
    if message.DESCRIPTOR.name == "TensorProto":
        if message.data_location == message.EXTERNAL:
            yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for part in [value] if hasattr(value, "DESCRIPTOR") else value:
                yield from external_tensors(part)


def _beside(location: str, name: str) -> str:
    if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
        raise InputError(f"{shown(location)} names a file of weights outside its folder. Export it again.")
    if "://" not in location:
        return str(Path(absolute(location)).parent / name)
    url = urlsplit(location)
    return location.replace(url.path or url.netloc, f"{url.path.rpartition('/')[0]}/{name}", 1)
