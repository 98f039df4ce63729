"""What a booster was told in `fit` and not in its parameters, which a plain clone would forget."""

from typing import Any

from sensiflow.models.libraries import library_for

_LIGHTGBM_CATEGORIES = (
    *("categorical_feature", "categorical_features", "categorical_column", "cat_feature", "cat_column"),
)
_LIGHTGBM_ROUNDS = (
    *("num_iterations", "num_iteration", "n_iter", "num_tree", "num_trees", "num_round", "num_rounds"),
    *("nrounds", "num_boost_round", "max_iter"),
)
_LIGHTGBM_STOPPING = ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change")
_CATBOOST_ROUNDS = ("n_estimators", "num_boost_round", "num_trees")
_CATBOOST_STOPPING = ("use_best_model", "early_stopping_rounds", "od_type", "od_wait", "od_pval")


def as_it_was_fitted(model: Any) -> dict[str, Any]:
    """Parameters to change, with None for one to leave out.

    Early stopping needs rows that we were not given, so a refit grows as many trees as the model kept.
    """
    match library_for(model).title:
        case "LightGBM":
            return _lightgbm(model)
        case "XGBoost" if (best := getattr(model, "best_iteration", None)) is not None:
            return {"n_estimators": best + 1, "early_stopping_rounds": None, "callbacks": None}
        case "CatBoost":
            return _catboost(model)
    return {}


def fit_keywords(model: Any) -> dict[str, Any]:
    """LightGBM lets a frame's category types overrule the parameter, but not this keyword."""
    marked = library_for(model).title == "LightGBM" and model.get_params().get("categorical_column")
    return {"categorical_feature": marked} if marked else {}


def _lightgbm(model: Any) -> dict[str, Any]:
    booster = model.booster_
    changes: dict[str, Any] = dict.fromkeys((*_LIGHTGBM_CATEGORIES, *_LIGHTGBM_STOPPING))
    # Only a categorical column has its values listed, however it was named.
    described = booster.dump_model(num_iteration=1)["feature_infos"]
    marked = [at for at, name in enumerate(booster.feature_name()) if described.get(name, {}).get("values")]
    if len(marked) > len(booster.pandas_categorical or ()):
        changes["categorical_column"] = marked
    if booster.best_iteration > 0:
        changes |= dict.fromkeys(_LIGHTGBM_ROUNDS) | {"n_estimators": booster.best_iteration}
    return changes


def _catboost(model: Any) -> dict[str, Any]:
    """In tuples, since with a list a wrapper could not clone it."""
    changes: dict[str, Any] = dict.fromkeys((*_CATBOOST_STOPPING, "save_snapshot")) | {
        "cat_features": tuple(model.get_cat_feature_indices()) or None,
        "text_features": tuple(model.get_text_feature_indices()) or None,
        "embedding_features": tuple(model.get_embedding_feature_indices()) or None,
        "allow_writing_files": False,  # It would write over the logs of the user's own training.
    }
    if model.get_best_iteration() is not None:
        # Its default rate depends on the number of trees.
        rounds = {"iterations": model.tree_count_, "learning_rate": model.learning_rate_, "eta": None}
        changes |= dict.fromkeys(_CATBOOST_ROUNDS) | rounds
    return changes
