"""Which runs make up a monitor's lines over time."""

import math
from collections.abc import Sequence

from sensiflow.store.runs import Run


def lines(runs: Sequence[Run], baseline_id: int | None) -> list[list[Run]]:
    """The measurements of the model in service, in stretches within which figures can be compared.

    A run that could not be compared is left out, unless it became the baseline: then it starts a stretch.
    """
    audits = [run for run in runs if run.status == "measured" and run.kind != "gate"]
    baselines = {baseline_id, *(run.baseline_run_id for run in audits)}
    found: list[list[Run]] = []
    for run in audits or [run for run in runs if run.verdict == "accepted"]:
        apart = run.verdict == "incomparable"
        if apart and run.run_id not in baselines:
            continue
        if apart or not found or _method(run) != _method(found[-1][-1]):
            found.append([])
        found[-1].append(run)
    return found


def scored(found: Sequence[Sequence[Run]]) -> list[list[Run]]:
    """Of those lines, the runs that have a score by the latest metric. Two metrics cannot share an axis."""
    labelled = [[run for run in line if run.score is not None and math.isfinite(run.score)] for line in found]
    labelled = [line for line in labelled if line]
    return [line for line in labelled if line[0].metric == labelled[-1][0].metric]


def _method(run: Run) -> tuple[str | None, str | None]:
    return run.metric, run.perturbation
