"""What each strictness costs and catches on real histories, and whether a replay gives the alerts that came.

python -m benchmarks.alerts.policy --data FOLDER [--histories bike beijing] [--fault-windows 1]
"""

import argparse
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import get_args

import sensiflow
from sensiflow.drift.check import Check
from sensiflow.monitoring.monitor import Monitor as Recording
from sensiflow.monitoring.past import window_of
from sensiflow.monitoring.replay import replay
from sensiflow.monitoring.upkeep import Upkeep
from sensiflow.options.policy import Strictness
from sensiflow.runs.outcomes import Audited
from sensiflow.store.runs import Origin

from . import histories, trials
from .monitor import Monitor, new_monitor

NAME = "benchmark"
LEVELS = get_args(Strictness)
POLICIES = {level: {"strictness": level} for level in LEVELS} | {"normal, 2 in a row": {"in_a_row": 2}}


def judged_again(monitor: Monitor, done: Audited, strictness: str) -> Check:
    history = sensiflow.History(monitor.database)
    Upkeep(history, NAME).set_policy(strictness=strictness)
    return Recording(history, NAME).record(done.result, Origin(window=window_of(done.run))).check


def follow(history: histories.History, fault_windows: int, counts: Counter) -> None:
    faults = trials.draw(history, fault_windows)
    with new_monitor(history.model) as monitor:
        for at, window in enumerate(history.windows):
            for trial in (each for each in faults if each.at == at):
                count_catches(monitor, trial, counts)
            monitor.audit(window)
        counts["windows"] += len(history.windows)
        count_alerts(sensiflow.History(monitor.database), len(history.windows), counts)


def count_catches(monitor: Monitor, trial: trials.Trial, counts: Counter) -> None:
    with monitor.fork() as copy:
        done = copy.audit(trial.window)
    counts["faults"] += 1
    for level in LEVELS:
        with monitor.fork() as copy:
            check = done.drift if level == "normal" else judged_again(copy, done, level)
        counts["named", level] += check.drifted and trial.site.column in check.features


def count_alerts(history: sensiflow.History, runs: int, counts: Counter) -> None:
    for name, policy in POLICIES.items():
        found = replay(history, NAME, last=runs, **policy)
        counts["alerts", name] += len({each.run_id for each in found.would_come if each.kind != "ended"})
        if name == "normal":
            came, would = (
                [replace(each, raised_at=None) for each in some] for some in (found.came, found.would_come)
            )
            counts["same alerts"] += came == would


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--histories", nargs="+", default=["bike", "beijing"], choices=histories.RECIPES)
    parser.add_argument("--fault-windows", type=int, default=1)
    options, counts = parser.parse_args(), Counter()
    for name in options.histories:
        follow(histories.load(histories.RECIPES[name], options.data), options.fault_windows, counts)
    print(
        f"| Policy | Untouched windows that alert, of {counts['windows']} | Faults named, of {counts['faults']} |"
    )
    print("|---|--:|--:|")
    for name in POLICIES:
        print(f"| {name} | {counts['alerts', name]} | {counts['named', name] if name in LEVELS else ''} |")
    print(
        f"\nThe replay gave the alerts that came in {counts['same alerts']} of {len(options.histories)} histories."
    )


if __name__ == "__main__":
    main()
