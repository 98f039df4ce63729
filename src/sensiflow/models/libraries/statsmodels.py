"""statsmodels."""

import re
from dataclasses import replace
from typing import Any

import pandas as pd

from sensiflow.models.library import Library, header_of
from sensiflow.models.objective import Link, Objective, deviance, quantiles
from sensiflow.models.signature import Signature

_LINKS: dict[str, Link] = {"identity": "identity", "log": "log", "logit": "logit"}


class Statsmodels(Library):
    title, packages = "statsmodels", ("statsmodels",)

    def header(self, model: Any) -> Signature:
        return header_of(_names(model))

    def objective(self, model: Any) -> Objective:
        fitted = getattr(model, "model", None)
        has_offset = any(getattr(fitted, name, None) is not None for name in ("offset", "exposure"))
        # Saved without its rows, a GLM still has these flags.
        has_offset |= any(getattr(fitted, name, False) for name in ("_has_offset", "_has_exposure"))
        return replace(_objective(model, fitted), has_offset=has_offset)


def _objective(results: Any, model: Any) -> Objective:
    ancestors = {each.__name__ for each in type(model).__mro__}
    if "QuantReg" in ancestors:
        return quantiles(results.q)
    if "CountModel" in ancestors:
        return deviance("poisson")
    if "GLM" not in ancestors:
        return Objective(link="logit" if "Logit" in ancestors else "identity" if "WLS" in ancestors else None)
    family, link = type(model.family).__name__, _LINKS.get(type(model.family.link).__name__.lower())
    if family == "Tweedie" and model.family.var_power < 1:
        return Objective(link=link)
    if family in ("Poisson", "NegativeBinomial", "Gamma", "Tweedie"):
        return replace(deviance(family, getattr(model.family, "var_power", 1)), link=link)
    return Objective(link=link)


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
