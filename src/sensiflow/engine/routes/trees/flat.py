"""As much of FlatBuffers as it takes to read a CatBoost model. A field is known by its place in the schema."""

from struct import unpack_from
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Flat:
    """A table, from the place that points to it."""

    def __init__(self, data: bytes, pointer: int) -> None:
        self._data = data
        self._at = pointer + unpack_from("<I", data, pointer)[0]
        layout = self._at - unpack_from("<i", data, self._at)[0]
        self._fields = unpack_from(f"<{unpack_from('<H', data, layout)[0] // 2 - 2}H", data, layout + 4)

    def scalar(self, field: int, form: str, default: Any = 0) -> Any:
        at = self._place(field)
        return unpack_from(form, self._data, at)[0] if at else default

    def table(self, field: int) -> "Flat":
        return Flat(self._data, self._place(field))

    def tables(self, field: int) -> list["Flat"]:
        start, count = self._vector(field)
        return [Flat(self._data, start + 4 * at) for at in range(count)]

    def array(self, field: int, dtype: Any) -> NDArray[Any]:
        start, count = self._vector(field)
        return np.frombuffer(self._data, dtype, count, start)

    def raw(self, field: int, item_bytes: int) -> bytes:
        start, count = self._vector(field)
        return self._data[start : start + count * item_bytes]

    def _place(self, field: int) -> int:
        """0 for a field that was left out."""
        offset = self._fields[field] if field < len(self._fields) else 0
        return self._at + offset if offset else 0

    def _vector(self, field: int) -> tuple[int, int]:
        if not (at := self._place(field)):
            return 0, 0
        at += unpack_from("<I", self._data, at)[0]
        return at + 4, unpack_from("<I", self._data, at)[0]
