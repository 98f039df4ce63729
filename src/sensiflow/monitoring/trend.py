"""Which runs make up a monitor's lines over time."""

from collections.abc import Sequence

from sensiflow.store.runs import Run


def lines(runs: Sequence[Run], baseline_id: int | None) -> list[list[Run]]:
    """The measurements of the model in service, in stretches within which figures can be compared.

    A run that could not be compared is left out, unless it became the baseline: then it starts a stretch.
    """
    baselines = {baseline_id, *(run.baseline_run_id for run in runs)}
    audits = [run for run in runs if run.status == "measured" and run.kind != "gate"]
    found: list[list[Run]] = []
    for run in audits or [run for run in runs if run.verdict == "accepted"]:
        apart = run.verdict == "incomparable"
        if apart and run.run_id not in baselines:
            continue
        if apart or not found or _method(run) != _method(found[-1][-1]):
            found.append([])
        found[-1].append(run)
    return found


def _method(run: Run) -> tuple[str | None, str | None]:
    return run.metric, run.perturbation
