"""Recovers the categories that XGBoost garbles: it cuts their UTF-8 bytes by their lengths in characters."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import pandas as pd

from sensiflow.errors import InputError


def is_garbled(pieces: Sequence[bytes]) -> bool:
    return not b"".join(pieces).isascii() and _garbles()


@cache
def _garbles() -> bool:
    from xgboost import DMatrix

    matrix = DMatrix(pd.DataFrame({"word": pd.Categorical(["éé"])}), enable_categorical=True)
    stored: Any = matrix.get_categories(export_to_arrow=True).to_arrow()
    return bool(stored[0][1].cast("binary")[0].as_py() != "éé".encode())


def recover(pieces: Sequence[bytes], column: pd.Series | None = None) -> list[str]:
    """The last names have lost their ends. The column completes them, or fillers do where it has no use for them."""
    stored, lengths = b"".join(pieces), [len(piece) for piece in pieces]

    def fits(names: list[Any]) -> bool:
        return [len(str(name)) for name in names] == lengths and "".join(map(str, names)).encode().startswith(
            stored
        )

    if (
        column is not None
        and isinstance(column.dtype, pd.CategoricalDtype)
        and fits(list(column.cat.categories))
    ):
        return list(column.cat.categories)
    text = stored.decode(errors="ignore")
    ends = list(accumulate(lengths))
    whole = [text[end - length : end] for end, length in zip(ends, lengths, strict=True) if end <= len(text)]
    lost, start = lengths[len(whole) :], stored[len("".join(whole).encode()) :]
    found = [] if column is None else [each for each in column.unique() if isinstance(each, str)]
    others = sorted(each for each in set(found) - set(whole) if len(each) in lost)
    in_order = len(lost) == 1 or whole + others == sorted(whole + others)
    if in_order and fits(whole + others):
        return whole + others
    if column is not None and any(len(lost) > 1 or each.encode().startswith(start) for each in others):
        raise InputError(
            f"XGBoost has not kept the last categories of '{column.name}', and the table does not settle them. "
            "Give a frame or a Parquet file with the categories as in training."
        )
    # The padding completes a character that was cut in two.
    starts = [(start + b"\xa0\x80\x80").decode(errors="ignore")] + [""] * len(lost)
    return whole + [starts[at].ljust(length, chr(0xF0000 + at)) for at, length in enumerate(lost)]
