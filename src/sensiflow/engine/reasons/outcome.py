"""Which of a model's classes or outputs is explained."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sensiflow.data.label_spelling import respell
from sensiflow.engine.arrays import Floats
from sensiflow.engine.model import Model, decide
from sensiflow.engine.reasons.reasons import Scale
from sensiflow.errors import InputError, listed

_SCALES: dict[str, Scale] = {
    "value": "value",
    "probability": "probability",
    "decision": "margin",
    "label": "indicator",
}


@dataclass(frozen=True)
class Outcome:
    model: Model
    position: int
    """Among the classes, or else among the outputs."""
    label: Any
    note: str = ""

    @property
    def scale(self) -> Scale:
        return _SCALES[self.model.response]

    def of(self, outputs: Floats) -> Floats:
        """Its number for each row, from outputs shaped (outputs, rows)."""
        if self.model.response == "label":
            return (outputs[0] == self.position).astype(np.float64)
        output, sign = self.among(len(outputs))
        return sign * outputs[output].astype(np.float64)

    def among(self, outputs: int) -> tuple[int, int]:
        """Its output and its sign. Two classes may share one output, which speaks for the later."""
        if outputs == 1 and self.model.classes is not None and len(self.model.classes) == 2:
            return 0, 1 if self.position else -1
        return self.position, 1


def choose_outcome(model: Model, outputs: Floats, wanted: Any) -> Outcome:
    """`outputs` are those of the rows to explain."""
    classes = model.classes
    if classes is None or (model.response != "label" and len(classes) not in (2, len(outputs))):
        return _of_outputs(model, len(outputs), wanted)
    labels = classes.tolist()
    if wanted is not None:
        meant = wanted if wanted in labels else respell(np.array([wanted], object), classes)[0]
        if meant not in labels:
            raise InputError(f"outcome is {wanted!r}, but the model's classes are {listed(labels, 10)}.")
        return Outcome(model, labels.index(meant), labels[labels.index(meant)])
    if len(labels) <= 2:
        return Outcome(model, len(labels) - 1, labels[-1])
    given = np.bincount(decide(outputs[:, np.newaxis], model.response)[0], minlength=len(labels))
    position = int(given[: len(labels)].argmax())
    note = (
        f"Of {len(labels):,} classes, {labels[position]!r} is explained, which the model gives to the most rows "
        f"({given[position]:,} of {given.sum():,}). `outcome` names another."
    )
    return Outcome(model, position, labels[position], note)


def _of_outputs(model: Model, count: int, wanted: Any) -> Outcome:
    if wanted is None:
        note = f"Of {count:,} outputs, the first is explained. `outcome` takes another's position."
        return Outcome(model, 0, 0, note) if count > 1 else Outcome(model, 0, None)
    if str(wanted) not in map(str, range(count)):
        remedy = f"give a position from 0 to {count - 1:,}" if count > 1 else "leave it out"
        raise InputError(f"outcome is {wanted!r}, but the model has no classes: {remedy}.")
    return Outcome(model, int(wanted), int(wanted) if count > 1 else None)
