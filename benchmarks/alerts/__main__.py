"""Replay real histories through the monitor, with and without faults, and print Markdown tables.

    python -m benchmarks.alerts --data FOLDER --histories first further
        [--parts replay lasting labels incidents] [--evidently PYTHON] [--nannyml PYTHON] [--cache FOLDER]

Some untouched windows hold real faults, so the ideal rate of alerts is low and not zero. A fault goes into
each of the three leading features of a few windows after the tenth. It counts if it moves the predictions
by a tenth of their variance, and it is caught if its run alerts and names the feature.

Only the part `labels` gives the monitor labels. It joins them to the wrong rows in a few windows after the
tenth, and that is caught if the run alerts on performance.

Each peer needs an environment of its own:

    pip install evidently==0.7.23 "pandas<3"
    pip install nannyml==0.13.1 "pandas<3" statsmodels
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from . import histories, incidents, labels, lasting, monitor, report, scores, trials
from .histories import History
from .peers import Peer
from .trials import Trial

GROUPS = {"first": histories.FIRST, "further": histories.FURTHER}
PARTS = ["replay", "lasting", "labels", "incidents"]
PEERS = {"evidently": "Evidently", "nannyml": "NannyML"}


def score(history: History, peers: list[Peer], options: argparse.Namespace) -> report.Scores:
    found, checks = report.Scores(), {}
    faults = trials.draw(history, options.fault_windows) if peers or "replay" in options.parts else []
    # The first window has nothing before it to be judged by, so no check is scored on it.
    judged = slice(1, None)
    if "replay" in options.parts:
        replay = monitor.replay(history, faults)
        found.windows = [scores.of_window(done) for done in replay.untouched[judged]]
        found.faults = [scores.of_fault(*pair) for pair in zip(faults, replay.faulty, strict=True)]
        checks["Sensiflow"] = scores.our_flags(replay)
        checks[f"NDCG under {scores.LEAST_NDCG}"] = scores.ndcg_flags(replay)
    if "lasting" in options.parts:
        found.lasting, found.alerted_twice = lasting.follow(history)
    if "labels" in options.parts:
        found.labelled, found.mislabelled = labels.replay(history, options.label_windows)
    for peer in peers:
        checks |= checks_of(peer, history, faults)
    for check, flags in checks.items():
        found.window_flags += [(check, flag.raised) for flag in flags.untouched[judged]]
        found.fault_flags += [(check, each) for each in scores.of_flags(flags, faults)]
    return found


def checks_of(peer: Peer, history: History, faults: list[Trial]) -> dict[str, scores.Flags]:
    name, answers = f"{PEERS[peer.package]} {peer.version()}", peer.answers(history, faults)
    checks = {f"{name}, any column": scores.peer_flags(answers)}
    if peer.package == "evidently":
        least_columns = scores.DRIFT_SHARE * history.windows[0].X.shape[1]
        checks[f"{name}, the data set"] = scores.peer_flags(answers, least_columns)
    return checks


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--histories", nargs="+", choices=[*GROUPS, *histories.RECIPES], required=True)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="none runs only the peers")
    parser.add_argument("--fault-windows", type=int, default=4, help="in each history")
    parser.add_argument("--label-windows", type=int, default=8, help="with wrong labels, in each history")
    for package, name in PEERS.items():
        parser.add_argument(
            f"--{package}", type=Path, metavar="PYTHON", help=f"of an environment with {name}"
        )
    parser.add_argument("--cache", type=Path, help="keeps the peers' answers for the next time")
    return parser.parse_args()


def main() -> None:
    options, by_history = parse(), {}
    names = dict.fromkeys(name for choice in options.histories for name in GROUPS.get(choice, [choice]))
    with tempfile.TemporaryDirectory() as scratch:
        pythons = {package: getattr(options, package) for package in PEERS}
        peers = [
            Peer(package, path, options.cache or Path(scratch)) for package, path in pythons.items() if path
        ]
        for name in names:
            began = time.perf_counter()
            by_history[name] = score(histories.load(histories.RECIPES[name], options.data), peers, options)
            print(f"{name}: {time.perf_counter() - began:.0f} s", file=sys.stderr)
    print(*report.tables(by_history), sep="\n\n")
    for name, incident in incidents.INCIDENTS.items():
        if "incidents" in options.parts and name in names:
            print(f"\n### The incident in {name}\n\n{incidents.tell(incident, options.data)}")


if __name__ == "__main__":
    main()
