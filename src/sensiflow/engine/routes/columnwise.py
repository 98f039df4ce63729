"""For a transformer that works column by column: the input column that each of its output columns comes from."""

from typing import Any

import numpy as np
import pandas as pd

from sensiflow.engine.arrays import Positions
from sensiflow.models.wrappers import is_one_of, predicting_steps

_ONE_TO_ONE = {
    "Binarizer", "MaxAbsScaler", "MinMaxScaler", "OrdinalEncoder", "PowerTransformer", "QuantileTransformer",
    "RobustScaler", "StandardScaler",
}  # fmt: skip
_SELECTORS = {
    "GenericUnivariateSelect", "RFE", "RFECV", "SelectFdr", "SelectFpr", "SelectFromModel", "SelectFwe",
    "SelectKBest", "SelectPercentile", "SequentialFeatureSelector", "VarianceThreshold",
}  # fmt: skip


def sources_of(step: Any, inputs: Positions) -> Positions | None:
    """`inputs` gives each input column's own source. None for a step that mixes columns, or may."""
    if step is None or isinstance(step, str):
        return inputs[:0] if step == "drop" else inputs
    if is_one_of(step, _ONE_TO_ONE) or _is_elementwise(step):
        return inputs
    if is_one_of(step, _SELECTORS):
        return inputs[step.get_support()]
    if is_one_of(step, {"OneHotEncoder"}):
        return inputs.repeat(step._n_features_outs)
    if is_one_of(step, {"KBinsDiscretizer"}):
        return inputs if step.encode == "ordinal" else inputs.repeat(step.n_bins_)
    if is_one_of(step, {"SplineTransformer", "TargetEncoder", "CountVectorizer", "TfidfVectorizer"}):
        return inputs.repeat(len(step.get_feature_names_out()) // len(inputs))
    if is_one_of(step, {"MissingIndicator"}):
        return inputs[step.features_]
    if is_one_of(step, {"SimpleImputer"}):
        kept = inputs if step.keep_empty_features else inputs[~pd.isna(step.statistics_)]
        return np.concatenate([kept, inputs[step.indicator_.features_]]) if step.add_indicator else kept
    if (steps := predicting_steps(step)) is not None:
        count, sources = leading_steps(steps, inputs)
        return sources if count == len(steps) else None
    if is_one_of(step, {"FeatureUnion"}):
        return _side_by_side([sources_of(each, inputs) for _, each in step.transformer_list], inputs)
    if is_one_of(step, {"ColumnTransformer"}):
        taken = step._transformer_to_input_indices
        parts = [
            sources_of(each, inputs[taken[name]]) for name, each, _ in step.transformers_ if len(taken[name])
        ]
        return _side_by_side(parts, inputs)
    return None


def leading_steps(steps: list[Any], inputs: Positions) -> tuple[int, Positions]:
    """How many of the first steps work column by column, and the sources of the columns after them."""
    for count, step in enumerate(steps):
        if (sources := sources_of(step, inputs)) is None:
            return count, inputs
        inputs = sources
    return len(steps), inputs


def _is_elementwise(step: Any) -> bool:
    return is_one_of(step, {"FunctionTransformer"}) and (
        step.func is None or (isinstance(step.func, np.ufunc) and step.func.nin == 1 and not step.kw_args)
    )


def _side_by_side(parts: list[Any], inputs: Positions) -> Positions | None:
    return None if any(part is None for part in parts) else np.concatenate([inputs[:0], *parts])
