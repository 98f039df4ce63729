"""Recovers the categories that XGBoost garbles: it cuts their UTF-8 bytes by their lengths in characters."""

from collections.abc import Iterable, Sequence
from functools import cache

import pandas as pd


def is_garbled(pieces: Sequence[bytes]) -> bool:
    return not b"".join(pieces).isascii() and _garbles()


@cache
def _garbles() -> bool:
    from xgboost import DMatrix

    matrix = DMatrix(pd.DataFrame({"word": pd.Categorical(["éé"])}), enable_categorical=True)
    ((_, stored),) = matrix.get_categories(export_to_arrow=True).to_arrow()  # type: ignore[misc]
    return bool(stored.cast("binary")[0].as_py() != "éé".encode())


def recover(pieces: Sequence[bytes], values: Iterable[object] = ()) -> list[str]:
    """The last names have lost their ends. The table's `values` complete them, or else a filler does."""
    rest, names = b"".join(pieces), list[str]()
    words = sorted({value for value in values if isinstance(value, str)})
    for length in map(len, pieces):
        name = rest.decode(errors="ignore")[:length]
        if len(name) < length:
            fits = (each for each in words if len(each) == length and each.encode().startswith(rest))
            name = next((each for each in fits if each not in names), _filled(rest, length, len(names)))
        names.append(name)
        rest = rest[len(name.encode()) :]
    return names


def _filled(start: bytes, length: int, place: int) -> str:
    whole = (start + b"\xa0\x80\x80").decode(errors="ignore")
    return whole.ljust(length, chr(0xF0000 + place))
