"""After an audit whose labels have a delay: audit again each window whose labels have come due."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sensiflow.data.label_table import UnreadableLabels
from sensiflow.monitoring.late_labels import labelled_key
from sensiflow.monitoring.monitor import Outcome
from sensiflow.options.request import RunRequest
from sensiflow.passing import is_outage
from sensiflow.periods import Window
from sensiflow.privacy import fit_to_log
from sensiflow.result import Result
from sensiflow.runs import checkpoints
from sensiflow.runs.inputs import Inputs
from sensiflow.runs.labelling import due_at
from sensiflow.runs.outcomes import Revisited
from sensiflow.runs.revisiting import Lost, NotYet, open_ledger, window_of
from sensiflow.runs.steps import Steps
from sensiflow.store.database import StoreError
from sensiflow.store.runs import Run

MOST_WINDOWS = 30
MOST_SECONDS = 600
"""A run starts on no further window past either of these. The next run goes on from there."""
PATIENCE = timedelta(days=7)
_PATIENCE_IN_WINDOWS = 3
_UNUSABLE = "the labels cannot be used"

AuditRows = Callable[[RunRequest, Inputs, Steps], tuple[Outcome, Result | None]]


def take_up_labels(request: RunRequest, steps: Steps, audit_rows: AuditRows) -> list[Revisited]:
    """Oldest first, since only the latest window that has labels may raise an alert."""
    deadline = time.monotonic() + MOST_SECONDS
    done: list[Revisited] = []
    for run in steps.find_waiting(request):
        if sum(each.state != "waiting" for each in done) >= MOST_WINDOWS or time.monotonic() > deadline:
            break
        window = window_of(run, request)
        is_last_try = datetime.now(UTC) >= _last_try_at(request, run, window)
        try:
            with fit_to_log():
                done.append(_revisit(request, run, is_last_try, steps, audit_rows))
        except StoreError:
            raise
        except Exception as error:
            stops_all = isinstance(error, UnreadableLabels) or is_outage(error)
            done.append(_troubled(request, run, _UNUSABLE, str(error), is_last_try and not stops_all))
            if stops_all:
                break
    labelled = [each.run for each in done if each.run]
    if labelled and not any(each.is_trouble for each in done):
        open_ledger(request).end_trouble(labelled[-1])
    return done


def _revisit(
    request: RunRequest, run: Run, is_last_try: bool, steps: Steps, audit_rows: AuditRows
) -> Revisited:
    found, window = steps.load_again(request, run, is_last_try), window_of(run, request)
    if isinstance(found, Lost):
        return _troubled(request, run, found.title, found.why, for_good=True)
    if isinstance(found, NotYet) and is_last_try:
        why = f"The labels never came. {found.why}"
        return _troubled(request, run, "a window's labels never came", why, for_good=True)
    if isinstance(found, NotYet):
        until = f"They are looked for until {_last_try_at(request, run, window):%Y-%m-%d %H:%M} UTC."
        return Revisited(window, "waiting", f"The labels are due, but have not come. {found.why} {until}")
    options = replace(request.options, key=labelled_key(run), version=run.version)
    labelled = audit_rows(replace(request, options=options), found, steps)[0].run
    checkpoints.discard(options)
    return Revisited(
        window, "labelled", f"Run {labelled.run_id} has the labels: {labelled.verdict}.", labelled
    )


def _troubled(request: RunRequest, run: Run, title: str, why: str, for_good: bool) -> Revisited:
    then = "This window is not tried again." if for_good else "The next run tries again."
    message = f"{why} Its audit without labels stands. {then}"
    open_ledger(request).record_trouble(run, title, message, None if for_good else request.options.key)
    return Revisited(window_of(run, request), "given up" if for_good else "failed", message)


def _last_try_at(request: RunRequest, run: Run, window: Window) -> datetime:
    """A window that was audited long after its time has as long to get its labels as any other."""
    since = max(due_at(window, request.reading), run.recorded_at)
    return since + max(PATIENCE, _PATIENCE_IN_WINDOWS * window.length)
