"""What a fitted model tells about the table that it was trained on."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from sensiflow.models.libraries import library_for
from sensiflow.models.signature import Signature
from sensiflow.models.wrappers import inner, package_of, steps_of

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


def signature_of(estimator: Any) -> Signature:
    if isinstance(own := getattr(estimator, "signature", None), Signature):
        return own
    model = estimator
    while (within := inner(model)) is not None:
        model = within
    first = steps_of(model)[0]
    signature = library_for(first).header(first)
    if signature.width is None and first is not estimator:
        signature = library_for(estimator).header(estimator)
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
    return package_of(step) != "sklearn" or type(step).__name__ in _OPAQUE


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
    step, *after = [*steps_of(model), *after]
    library, kind = library_for(step), type(step).__name__
    if (within := inner(step)) is not None:
        _learn(signature, within, columns, after, filled)
    elif library.standard:
        library.learn(signature, step, columns)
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
        (step, [columns[at] for at in positions_taken(splitter, chosen)], name)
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


def positions_taken(splitter: Any, chosen: Any) -> list[int]:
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
