"""Which runs may be compared. Rows, repeats, seeds and screening change only the noise, so they may differ."""

import numpy as np

from sensiflow.errors import InputError, listed
from sensiflow.result import Result


def require_comparable(before: Result, after: Result) -> None:
    for name, run in {"before": before, "after": after}.items():
        if not isinstance(run, Result):
            raise InputError(
                f"{name} must be a result of sensiflow.measure or History.load, but it is a {type(run).__name__}."
            )
    if why := obstacle(before, after):
        raise InputError(f"These runs cannot be compared: {why}")


def obstacle(before: Result, after: Result) -> str:
    """Why the runs' figures do not mean the same, or nothing if they do."""
    if before.task != after.task:
        return f"the earlier model is for {before.task} and the later for {after.task}."
    old, new = _meaning(before), _meaning(after)
    for name in old:
        if old[name] != new[name]:
            return (
                f"{name} was {_shown(old[name])} and is now {_shown(new[name])}, which changes every share. "
                "Measure both with the same settings."
            )
    for which, run in {"earlier": before, "later": after}.items():
        if np.isnan(run.table["share"].to_numpy()).all():
            return (
                f"the {which} has no shares, as the metric '{run.settings.metric}' is undefined on its rows."
            )
    if before.groups == after.groups and before.table.index[0] in after.table.index:
        return ""
    old_homes, new_homes = _homes(before), _homes(after)
    common = [column for column in old_homes if column in new_homes]
    if not common:
        return (
            f"they have no feature in common. The earlier has {listed(old_homes, 3)}, and the later "
            f"{listed(new_homes, 3)}. Give the columns the same names."
        )
    if regrouped := [column for column in common if old_homes[column] != new_homes[column]]:
        return f"they group {listed(regrouped)} differently. Pass the earlier result's `groups` to both."
    return ""


def columns_of(run: Result, feature: str) -> tuple[str, ...]:
    return run.groups.get(feature, (feature,))


def _meaning(run: Result) -> dict[str, object]:
    settings = run.settings
    return {
        "perturbation": settings.perturbation,
        "fill": settings.fill,
        "output": settings.output,
        "metric": settings.metric,
        # By the table's names, since a column may be chosen by name or by position.
        "features": frozenset(run.table.index) if _leaves_out(run) else None,
    }


def _leaves_out(run: Result) -> bool:
    return bool(run.settings.features) and len(_homes(run)) < len(run.summaries)


def _homes(run: Result) -> dict[str, str]:
    return {column: feature for feature in run.table.index.tolist() for column in columns_of(run, feature)}


def _shown(value: object) -> str:
    if isinstance(value, frozenset):
        return listed(sorted(value))
    return "the default" if value is None else repr(value)
