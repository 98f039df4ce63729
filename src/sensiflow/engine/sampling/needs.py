"""What an importance needs beside labels: a metric that fits, a ranker's queries, a model's offsets."""

from collections.abc import Collection

from sensiflow.data.beside import offsets
from sensiflow.data.dataset import Dataset
from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.metric import Metric
from sensiflow.engine.model import Model
from sensiflow.errors import InputError
from sensiflow.options.settings import Settings

_UNUSED = "The labels were not used, so there are no importances"


def lacks_metric(model: Model, dataset: Dataset, settings: Settings) -> bool:
    is_structured = dataset.y is not None and bool(dataset.y.dtype.names)
    kind = model.objective.kind
    return settings.metric is None and (
        kind in ("unknown", "clusters") or (is_structured and kind == "plain")
    )


def what_is_lacking(
    model: Model, dataset: Dataset, settings: Settings, metrics: Collection[Metric]
) -> str | None:
    """Why the labels cannot be used, in a note."""
    if lacks_metric(model, dataset, settings):
        example = ", such as adjusted_rand_score" if model.objective.kind == "clusters" else ""
        return f"{_UNUSED}: no metric is known to fit this model. Name a metric{example}."
    if dataset.unit is None and (name := next((each.name for each in metrics if each.within_units), None)):
        return f"{_UNUSED}: {name} is taken within queries. Give each row's query as the unit."
    if model.objective.has_offset and not {"offset", "exposure"} & set(dataset.beside):
        return f"{_UNUSED}: the model was trained with an offset or an exposure. Give that as offset or exposure."
    return None


def offset_for(model: Model, dataset: Dataset) -> Floats | None:
    """What to add to each of the pool's predictions, on the scale of the model's link; without one, the logarithm."""
    if (offset := offsets(dataset)) is None:
        return None
    link = model.objective.link
    is_binary = model.classes is not None and len(model.classes) == 2 and model.response != "label"
    if model.objective.flags or (model.classes is not None and not is_binary):
        raise InputError(
            f"An offset needs a model of amounts, or of the chances of two classes. This is for {model.task}."
        )
    if "exposure" in dataset.beside and (link not in ("log", None) or is_binary):
        raise InputError(
            "An exposure multiplies a model that was trained on the logarithm's scale, which this one was not. "
            "If it was trained on rates, give the rates as labels and the exposure as their weight."
        )
    if "offset" in dataset.beside and link is None and not is_binary:
        raise InputError(
            "The model does not say on which scale an offset adds to it. If it multiplies the prediction, give "
            "that factor as exposure. Otherwise pass a function that adds it, and leave its column out of features."
        )
    return offset - model.objective.intercept
