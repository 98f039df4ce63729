"""statsmodels."""

import re
from typing import Any

import pandas as pd

from sensiflow.models.library import Library, header_of
from sensiflow.models.signature import Signature


class Statsmodels(Library):
    title, packages = "statsmodels", ("statsmodels",)

    def header(self, model: Any) -> Signature:
        return header_of(_names(model))


def _names(results: Any) -> list[str] | None:
    """It takes columns by position whatever their names, unless it was fitted with a formula."""
    model = getattr(results, "model", None)
    data: Any = getattr(model, "data", None)
    if data is None or getattr(model, "formula", None) is not None or data.xnames is None:
        return None
    if data.orig_exog is not None:
        return list(data.orig_exog.columns) if isinstance(data.orig_exog, pd.DataFrame) else None
    # Saved without its rows, it may still have the names, which it makes up for an array.
    names = data.xnames[: len(data.xnames) - getattr(model, "k_extra", 0)]
    return None if all(re.fullmatch(r"const|x\d+", str(name)) for name in names) else names


LIBRARY = Statsmodels()
