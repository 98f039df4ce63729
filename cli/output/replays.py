"""The alerts that came, beside those that would have."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest

from sensiflow.cli.output.documents import print_json
from sensiflow.cli.output.results import table
from sensiflow.cli.output.terminal import literal, say, show
from sensiflow.drawing import words
from sensiflow.monitoring.alerts import Alert
from sensiflow.monitoring.replay import Replay


def as_json(replay: Replay) -> None:
    def listed(alerts: Sequence[Alert]) -> list[dict[str, object]]:
        keys = ("run_id", "event", "title", "features")
        return [{key: getattr(each, key) for key in keys} for each in alerts]

    print_json(
        {"runs": len(replay.runs), "came": listed(replay.came), "would_come": listed(replay.would_come)}
    )


def show_replay(replay: Replay) -> None:
    came, would_come = _by_run(replay.came), _by_run(replay.would_come)
    drawn = table(">Run", ">Time (UTC)", "Came", "Would have come")
    for run in replay.runs:
        for one, other in zip_longest(came[run.run_id], would_come[run.run_id], fillvalue=words.MISSING):
            cells = (
                (literal(one, "dim"), literal("the same", "dim"))
                if one == other
                else (literal(one), literal(other))
            )
            drawn.add_row(str(run.run_id), f"{run.time:%Y-%m-%d %H:%M}", *cells)
    if drawn.row_count:
        show(drawn)
        say()
    say(
        f"In the last {words.counted(len(replay.runs), 'run')}, {words.counted(len(replay.came), 'alert')} came, "
        f"and {len(replay.would_come):,} would have. Nothing was sent or stored.",
        "bold",
    )


def _by_run(alerts: Sequence[Alert]) -> dict[int, list[str]]:
    found = defaultdict(list)
    for alert in alerts:
        found[alert.run_id].append(alert.title.removeprefix(f"{alert.monitor}: "))
    return found
