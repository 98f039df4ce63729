"""What a fitted model tells about the table that it was trained on."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.models.libraries.xgboost_names import is_garbled, recover

_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder")
_TEXT_READERS = ("CountVectorizer", "TfidfVectorizer", "HashingVectorizer")
# Steps of scikit-learn whose input may be anything.
_OPAQUE = (
    "FunctionTransformer",
    "FeatureUnion",
    "DictVectorizer",
    "FeatureHasher",
    "DummyClassifier",
    "DummyRegressor",
)


@dataclass(eq=False)
class Signature:
    """Columns are known by their position in the model's order. One in no set below may hold anything."""

    names: tuple[str, ...] | None = None
    width: int | None = None
    renames: bool = False
    """The library altered the names that it was given, and does not check them."""
    by_position: bool = False
    """The names come from a signature, and the model itself was trained on an array."""
    unused: set[str] = field(default_factory=set)
    """Columns that the model drops, and can do without."""
    numbers: set[int] = field(default_factory=set)
    texts: set[int] = field(default_factory=set)
    categories: dict[int, Sequence[Any]] = field(default_factory=dict)
    """The values that the model knows. A missing value among them means that it expects some."""
    coded: set[int] = field(default_factory=set)
    """Columns that must arrive as pandas categories."""
    rigid: bool = False
    """The type of a coded column may list no category beyond the model's."""
    garbled: dict[int, Sequence[bytes]] = field(default_factory=dict)
    """Categories that only the table's values can complete."""
    unplaced: Sequence[Sequence[Any]] = ()
    """The categories of coded columns, in order, where the model does not say which columns they are."""
    hashed: set[int] = field(default_factory=set)
    """Columns of categories that the model keeps no list of."""

    def by_name(self, names: Sequence[str]) -> dict[int, str]:
        """The name of each position, given the matched columns, among which unused ones may be absent."""
        if self.names is not None and len(self.names) != len(names):
            present = set(names)
            return {at: name for at, name in enumerate(self.names) if name in present}
        return dict(enumerate(names))


def library_of(model: Any) -> str:
    """The package that defines the model's class, or the booster library that it derives from."""
    packages = [base.__module__.partition(".")[0] for base in type(model).__mro__]
    return next((each for each in packages if each in ("lightgbm", "xgboost", "catboost")), packages[0])


def signature_of(estimator: Any) -> Signature:
    if isinstance(own := getattr(estimator, "signature", None), Signature):
        return own
    model = estimator
    while (inner := _inner(model)) is not None:
        model = inner
    first = _steps(model)[0]
    signature = _header(first)
    if signature.width is None and first is not estimator:
        signature = _header(estimator)
    if signature.width is not None:
        _learn(signature, model, list(range(signature.width)))
        needed = signature.numbers | signature.texts | set(signature.categories)
        signature.numbers -= signature.texts | set(signature.categories)
        signature.unused -= {signature.names[at] for at in needed} if signature.names else set()
    return signature


def behind_own_steps(estimator: Any) -> tuple[Any, Any, Signature] | None:
    """A pipeline's leading steps of the user's own, the rest of it, and the categories that the rest knows."""
    steps = getattr(estimator, "steps", None)
    own = list(takewhile(lambda pair: _is_opaque(pair[1]), steps[:-1])) if isinstance(steps, list) else []
    if own and (signature := signature_of(rest := estimator[len(own) :])).categories:
        return estimator[: len(own)], rest, signature
    return None


def _is_opaque(step: Any) -> bool:
    return library_of(step) != "sklearn" or type(step).__name__ in _OPAQUE


def _inner(model: Any) -> Any:
    """The model to which a wrapper hands its input unchanged."""
    match library_of(model), type(model).__name__:
        case "builtins", "method":
            return (
                model.__self__
                if library_of(model.__self__) in ("sklearn", "statsmodels", *_BOOSTERS)
                else None
            )
        case "sensiflow", _:
            return model.wrapped
        case "sklearn", "CalibratedClassifierCV" if hasattr(model, "calibrated_classifiers_"):
            return model.calibrated_classifiers_[0].estimator
        case "sklearn", "FrozenEstimator":
            return model.estimator
        case "sklearn", "TunedThresholdClassifierCV" | "FixedThresholdClassifier":
            return getattr(model, "estimator_", None)
        case "sklearn", _:
            return getattr(model, "best_estimator_", getattr(model, "regressor_", None))
    return None


def _steps(model: Any) -> list[Any]:
    if not isinstance(getattr(model, "steps", None), list):
        return [model]
    steps = [step for _, step in model.steps if step not in (None, "passthrough")]
    return [each for step in steps if not hasattr(step, "fit_resample") for each in _steps(step)] or [None]


def _header(model: Any) -> Signature:
    library = library_of(model)
    if library == "lightgbm":
        names, unnamed = getattr(model, "booster_", model).feature_name(), "Column_{}"
    elif library == "xgboost":
        booster = model.get_booster() if hasattr(model, "get_booster") else model
        names, unnamed = booster.feature_names or list(map(str, range(booster.num_features()))), "{}"
    elif library == "catboost":
        names, unnamed = model.feature_names_, "{}"
    elif library == "statsmodels":
        names, unnamed = _statsmodels_names(model), ""
    else:
        names, unnamed = getattr(model, "feature_names_in_", None), ""
    if names is None:
        return Signature(width=getattr(model, "n_features_in_", None))
    if all(name == unnamed.format(at) for at, name in enumerate(names)):
        return Signature(width=len(names))
    return Signature(tuple(map(str, names)), len(names), renames=library == "lightgbm")


def _statsmodels_names(results: Any) -> list[str] | None:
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


def _learn(
    signature: Signature,
    model: Any,
    columns: list[int],
    after: Sequence[Any] = (),
    filled: Sequence[Any] = (),
) -> None:
    """Note what the first step that cares expects of these columns.

    `after` are the steps that follow, and `filled` the values that earlier ones replace.
    """
    step, *after = [*_steps(model), *after]
    library, kind = library_of(step), type(step).__name__
    if (inner := _inner(step)) is not None:
        _learn(signature, inner, columns, after, filled)
    elif library in _BOOSTERS:
        _BOOSTERS[library](signature, step, columns)
    elif _is_opaque(step):
        return
    elif kind == "ColumnTransformer":
        _learn_branches(signature, step, columns, after, filled)
    elif kind in _ENCODERS:
        for at, known in zip(columns, step.categories_, strict=False):
            signature.categories[at] = [*known, *filled] if filled else known
    elif kind in _TEXT_READERS:
        signature.texts.update(columns)
    elif kind == "SimpleImputer":
        if step.strategy in ("mean", "median"):
            signature.numbers.update(columns)
        elif after and len(step.get_feature_names_out()) == len(columns):
            _learn(signature, after[0], columns, after[1:], filled=[*filled, step.missing_values])
    elif kind.startswith("HistGradientBoosting") and step.is_categorical_ is not None:
        _learn_branches(signature, step._preprocessor, columns, (), filled=[np.nan])
        signature.numbers.update(columns)
    elif kind.startswith(("Voting", "Stacking", "OneVs", "MultiOutput")):
        for member in step.estimators_:
            _learn(signature, member, columns, (), filled)
        signature.unused.clear()
    elif not hasattr(getattr(step, "estimator", None), "steps"):
        signature.numbers.update(columns)


def _learn_branches(
    signature: Signature, splitter: Any, columns: list[int], after: Sequence[Any], filled: Sequence[Any]
) -> None:
    branches = [
        (step, [columns[at] for at in _positions(splitter, chosen)], name)
        for name, step, chosen in splitter.transformers_
    ]
    passed = {name for name, step, _ in splitter.transformers if step == "passthrough"}
    passed |= {"remainder"} if splitter.remainder == "passthrough" else set()
    for step, taken, name in branches:
        if name in passed:
            outputs = range(splitter.output_indices_[name].start, splitter.output_indices_[name].stop)
            _learn_passed(signature, splitter, dict(zip(outputs, taken, strict=False)), after)
        elif taken and step != "drop":
            _learn(signature, step, taken, (), filled)
    if signature.names and len(columns) == signature.width:
        used = {at for step, taken, _ in branches if step != "drop" for at in taken}
        signature.unused = {signature.names[at] for at in columns if at not in used}


def _positions(splitter: Any, chosen: Any) -> list[int]:
    """The inputs that a branch takes, which may be given by name or position: one, a list, a slice or a mask."""
    positions = pd.Series(range(splitter.n_features_in_), getattr(splitter, "feature_names_in_", None))
    chosen = chosen if isinstance(chosen, slice | str | int) else list(chosen)
    keys = (
        [chosen.start, chosen.stop]
        if isinstance(chosen, slice)
        else chosen
        if isinstance(chosen, list)
        else [chosen]
    )
    by_name = any(isinstance(key, str) for key in keys)
    return np.atleast_1d(positions.loc[chosen] if by_name else positions.iloc[chosen]).tolist()


def _learn_passed(signature: Signature, splitter: Any, sources: dict[int, int], after: Sequence[Any]) -> None:
    """What later steps expect of the outputs that are input columns passed through."""
    if not after:
        return
    later = Signature()
    width = max(part.stop for part in splitter.output_indices_.values())
    _learn(later, after[0], list(range(width)), after[1:])
    signature.rigid = later.rigid
    for output, source in sources.items():
        if output in later.categories:
            signature.categories[source] = later.categories[output]
        if output in later.garbled:
            signature.garbled[source] = later.garbled[output]
        for kind in ("numbers", "texts", "coded"):
            if output in getattr(later, kind):
                getattr(signature, kind).add(source)


def _lightgbm(signature: Signature, model: Any, columns: list[int]) -> None:
    booster = getattr(model, "booster_", model)
    lists = booster.pandas_categorical or []
    marked = booster.params.get("categorical_column") or booster.params.get("categorical_feature") or []
    if lists and (len(marked) != len(lists) or not all(isinstance(at, int) for at in marked)):
        signature.unplaced = lists  # Ordered categories count as numbers, so nothing marks their columns.
        return
    for at, known in zip(sorted(marked) if lists else (), lists, strict=True):
        signature.categories[columns[at]] = [*known, np.nan]
        signature.coded.add(columns[at])
    signature.numbers.update(columns)


def _xgboost(signature: Signature, model: Any, columns: list[int]) -> None:
    booster = model.get_booster() if hasattr(model, "get_booster") else model
    coded = [at for at, kind in enumerate(booster.feature_types or ()) if kind == "c"]
    signature.numbers.update(set(columns) - {columns[at] for at in coded})
    if coded and booster.feature_names:
        signature.coded.update(columns[at] for at in coded)
        signature.rigid = True
    if coded and hasattr(booster, "get_categories"):  # Kept since XGBoost 3.1.
        stored = booster.get_categories(export_to_arrow=True)
        for at, (_, known) in enumerate([] if stored.empty() else stored.to_arrow()):
            if known is None:
                continue
            if known.type == "string" and is_garbled(pieces := known.cast("binary").to_pylist()):
                signature.garbled[columns[at]] = pieces
                signature.categories[columns[at]] = [*recover(pieces), np.nan]
            else:
                signature.categories[columns[at]] = [*known.to_pylist(), np.nan]


def _catboost(signature: Signature, model: Any, columns: list[int]) -> None:
    signature.hashed.update(columns[at] for at in model.get_cat_feature_indices())
    signature.texts.update(columns[at] for at in model.get_text_feature_indices())
    embedded = {columns[at] for at in model.get_embedding_feature_indices()}
    signature.numbers.update(set(columns) - signature.hashed - embedded)


_BOOSTERS = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}
