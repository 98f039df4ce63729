"""The metrics that go with an objective. A name may carry its figures, as in `pinball@0.95`."""

from functools import partial

from sensiflow.engine.metrics import rowwise
from sensiflow.engine.metrics.concordance import Concordance
from sensiflow.engine.metrics.metric import Metric, Reads
from sensiflow.engine.metrics.ndcg import Ndcg
from sensiflow.engine.metrics.rowwise import by_r2
from sensiflow.engine.model import Model
from sensiflow.errors import InputError
from sensiflow.models.objective import Objective

_DEVIANCES = {"neg_mean_poisson_deviance": 1.0, "neg_mean_gamma_deviance": 2.0}
_EXAMPLES = {
    "pinball": "pinball@0.95, or pinball@0.1/0.5/0.9 for several quantiles",
    "tweedie": "tweedie@1.5, with a power of 1 or more",
    "ndcg": "ndcg, or ndcg@10 for the first ten rows",
    "concordance": "concordance",
    **{name: name for name in _DEVIANCES},
}
NAMES = tuple(_EXAMPLES)


def is_of_an_objective(name: object) -> bool:
    return isinstance(name, str) and name.partition("@")[0] in NAMES


def name_for(objective: Objective) -> str | None:
    """None where the objective calls for no metric of its own."""
    match objective.kind:
        case "quantile":
            return "pinball@" + "/".join(f"{level:g}" for level in objective.quantiles)
        case "deviance":
            usual = (name for name, power in _DEVIANCES.items() if power == objective.power)
            return next(usual, f"tweedie@{objective.power:g}")
    return {"ranking": "ndcg", "survival": "concordance", "anomaly": "roc_auc"}.get(objective.kind)


def metric_for(name: str, model: Model) -> Metric:
    family, figures = name.partition("@")[0], _figures(name)
    ranks_by_class = family == "ndcg" and model.response != "label" and model.classes is not None
    if model.classes is not None and not (ranks_by_class and len(model.classes) == 2):
        raise InputError(
            f"The metric {name} is for a model that predicts numbers, but this one predicts classes."
        )
    reads: Reads = "score" if ranks_by_class else "value"
    objective = model.objective
    match family, figures or ((_DEVIANCES[family],) if family in _DEVIANCES else ()):
        case "pinball", levels if levels and all(0 < level < 1 for level in levels):
            return rowwise.Pinball(name=name, reads=reads, best=0.0, rises_with_loss=True, levels=levels)
        case "ndcg", top if all(each >= 1 and each.is_integer() for each in top) and len(top) < 2:
            return Ndcg(name=name, reads=reads, top=int(top[0]) if top else None, moves=by_r2(reads))
        case "concordance", ():
            # An ordinary regressor was trained on the times themselves.
            of_times = objective.predicts_time or (
                objective.kind not in ("survival", "unknown") and bool(objective.link)
            )
            return Concordance(name=name, reads=reads, of_times=of_times, moves=by_r2(reads))
        case _, (power,) if power >= 1 and (family == "tweedie" or name in _DEVIANCES):
            deviance = partial(rowwise.deviance, power=power)
            return rowwise.Mean(
                name=name, reads=reads, best=0.0, rises_with_loss=family == "tweedie", of=deviance
            )
    raise _misspelled(name)


def _figures(name: str) -> tuple[float, ...]:
    try:
        return tuple(map(float, name.partition("@")[2].split("/"))) if "@" in name else ()
    except ValueError:
        raise _misspelled(name) from None


def _misspelled(name: str) -> InputError:
    return InputError(f"The metric '{name}' must be written as {_EXAMPLES[name.partition('@')[0]]}.")
