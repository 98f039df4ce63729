"""A week's shifts in one alert."""

from collections import Counter
from datetime import timedelta

from sensiflow.errors import listed
from sensiflow.monitoring import alerts, verdicts
from sensiflow.monitoring.alerts import Outbox
from sensiflow.store import schema
from sensiflow.store.order import PLACE, judged, newest_first, place
from sensiflow.store.runs import all_runs, select_runs
from sensiflow.store.schema import runs

# A week is an hour shorter when the clocks go forward.
_WEEK = timedelta(weeks=1, hours=-1)
_MOST_RUNS = 200


def follow(outbox: Outbox) -> None:
    """It is due a week after the first shift that no digest has told of. A week without one sends nothing."""
    connection, run = outbox.connection, outbox.run
    untold = select_runs(judged(outbox.monitor_id), runs.c.kind == "audit", runs.c.verdict == "shifted")
    own = (schema.alerts.c.monitor_id == outbox.monitor_id, schema.alerts.c.topic == "digest")
    for last in alerts.read(connection, *own, last=1):
        # A window that is audited again keeps its place, but for its id.
        turn, time, _ = place(connection, last.run_id).clauses
        untold = untold.where(place(connection, last.run_id) < PLACE)
        untold = untold.where((runs.c.turn != turn) | (runs.c.time != time))
    shifted = all_runs(connection, newest_first(untold).limit(_MOST_RUNS))
    if not shifted:
        return
    since = min(each.time for each in shifted)
    if len(shifted) < _MOST_RUNS and (run.window_end or run.time) - since < _WEEK:
        return
    counts: Counter[str] = Counter()
    latest: dict[str, str] = {}
    for check in filter(None, (verdicts.read(connection, each) for each in shifted)):
        counts.update(check.shifted)
        latest = dict(zip(check.shifted, check.reasons, strict=False)) | latest
    names = [name for name, _ in counts.most_common()]
    state = "It still lasts." if run.verdict == "shifted" else f"The last was run {shifted[0].run_id}."
    lines = [f"Runs that shifted since {since:%Y-%m-%d}: {len(shifted):,}. {state}"]
    lines += [f"In {counts[name]:,} of them: {latest[name]}" for name in names]
    title = f"the week's shifts, in {listed(names, 3) or 'the features as a whole'}"
    outbox.add("digest", "weekly", title, "\n".join(lines), names)
