"""What a reader should know of how the model, the metrics and the labels were taken."""

from sensiflow.engine.arrays import Floats
from sensiflow.engine.metrics.called import Called
from sensiflow.engine.metrics.catalog import positive_note
from sensiflow.engine.metrics.metric import Metric
from sensiflow.engine.model import Model, declared_model
from sensiflow.engine.sampling.labels import Labels
from sensiflow.options.settings import Settings


def model_notes(model: Model, settings: Settings) -> list[str]:
    guessed = (
        model.response == "label"
        and settings.metric is None
        and declared_model(model.estimator, settings.output) is None
    )
    if guessed and model.classes is not None and model.classes.dtype.kind in "iuf" and len(model.classes) > 2:
        return [
            "The model's whole numbers were read as classes. If they are amounts, name a metric such as r2."
        ]
    return []


def metric_notes(metric: Metric, model: Model) -> list[str]:
    notes = positive_note(metric, model)
    if isinstance(metric, Called) and metric.note:
        notes.append(metric.note)
    if metric.moves and (not isinstance(metric, Called) or metric.example):
        notes.append(f"Sensitivities are by r2 of the model's scores, and importances by {metric.name}.")
    elif metric.moves:
        notes.append(
            f"The metric {metric.name} is not at its best where predictions equal labels. So sensitivities are "
            f"by {metric.moves.name}, and ratios are rough. Importances are by {metric.name}."
        )
    return notes


def label_notes(labels: Labels | None, model: Model, stands_for: Floats) -> list[str]:
    if labels is None:
        return []
    notes = []
    if unknown := round(stands_for[~labels.known].sum()):
        notes.append(f"{unknown:,} rows have no label: they count for sensitivity and not for importance.")
    if model.classes is None or model.objective.kind == "clusters":
        return notes
    if foreign := round(stands_for[labels.truth >= len(model.classes)].sum()):
        notes.append(f"{foreign:,} rows have a label that is none of the model's classes.")
    return notes
