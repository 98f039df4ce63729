"""As much of FlatBuffers as it takes to read a CatBoost model. A field is known by its place in the schema."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.engine.arrays import Positions


class Flat:
    """Tables of one kind, from the places that point to them. A field is read from all at once."""

    def __init__(self, data: bytes, pointers: Positions) -> None:
        self._data = data
        self._at = pointers + self._read(pointers, "<u4")
        self._layout = self._at - self._read(self._at, "<i4")

    def __len__(self) -> int:
        return len(self._at)

    def scalar(self, field: int, dtype: Any, default: Any = 0) -> NDArray[Any]:
        at = self._place(field)
        return np.where(at > 0, self._read(at, dtype), default)

    def table(self, field: int) -> "Flat":
        return Flat(self._data, self._place(field))

    def tables(self, field: int) -> "Flat":
        """Those that the one table here lists."""
        (start,), (count,) = self._vector(field)
        return Flat(self._data, start + 4 * np.arange(count))

    def raw(self, field: int, item_bytes: int) -> list[bytes]:
        starts, counts = self._vector(field)
        stops = starts + counts * item_bytes
        return [self._data[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)]

    def joined(self, field: int, dtype: Any) -> NDArray[Any]:
        """The tables' vectors, end to end."""
        return np.frombuffer(b"".join(self.raw(field, np.dtype(dtype).itemsize)), dtype)

    def lengths(self, field: int) -> Positions:
        return self._vector(field)[1]

    def _read(self, at: Positions, dtype: Any) -> NDArray[Any]:
        places = len(self._data) - np.dtype(dtype).itemsize + 1
        return np.ndarray(places, dtype, self._data, strides=(1,))[at]

    def _place(self, field: int) -> Positions:
        """0 for a field that was left out."""
        listed = 4 + 2 * field < self._read(self._layout, "<u2")
        offset = self._read((self._layout + 4 + 2 * field) * listed, "<u2") * listed
        return np.where(offset > 0, self._at + offset, 0)

    def _vector(self, field: int) -> tuple[Positions, Positions]:
        place = self._place(field)
        at = np.where(place > 0, place + self._read(place, "<u4"), 0)
        return at + 4, np.where(place > 0, self._read(at, "<u4"), 0).astype(np.int64)
