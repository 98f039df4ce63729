"""The next step that an alert suggests."""

import shlex

from sensiflow.drift.fault import Fault, FaultKind
from sensiflow.store.runs import Run

_LOOK: dict[FaultKind, str] = {
    "type": "Check the schema of the source of {column}",
    "gap": "Check the source of {column}, and any join that brings it in",
    "unknown": "Map the new categories of {column} to the model's, or retrain",
    "stuck": "Check whether the source of {column} has stopped, or gives a default",
    "woke": "Check what has changed in the source of {column}",
    "pile": "Look for a default that takes the place of {column}",
    "amounts": "Check the unit of {column}, and that no other column has taken its place",
    "mix": "Check how the categories of {column} are coded",
    "relation": "Check the key, the codes and the clock of the source of {column}",
    "rows": "Check whether a source is late or a filter has changed, and audit the window again",
    "model": "Check that this model is meant to be in service",
}


def next_step(fault: Fault | None, run: Run) -> str:
    """Without a fault, the run has shifted."""
    look = _LOOK[fault.kind].format(column=f"'{fault.column}'") if fault else "Consider retraining the model"
    return _or_accept(look, run, fault.feature if fault and fault.kind != "model" else None)


def after_degrading(run: Run) -> str:
    return _or_accept(
        "Check the labels, and how they are joined to the rows. If they are right, retrain", run
    )


def _or_accept(look: str, run: Run, feature: str | None = None) -> str:
    """One feature alone where that can be, since a new baseline would accept the run's other faults too."""
    words = (
        ["baseline", run.monitor, str(run.run_id)]
        if feature is None
        else ["acknowledge", run.monitor, feature, "--accept"]
    )
    return f"{look}. If the change is meant, make it the new normal: sensiflow {shlex.join(words)}"
