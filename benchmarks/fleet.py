"""What scheduled runs cost under `sensiflow serve`, and whether a fleet of monitors holds up.

    python benchmarks/fleet.py cost [--against COMMIT] [--runs 6] [--model linear]
    python benchmarks/fleet.py crowd [--monitors 200]
    python benchmarks/fleet.py soak [--runs 2000] [--keep 120]

cost: the CPU time of all processes, Prefect's server included, from queueing some runs until all is written.
crowd: monitors that are due together, while processes are killed and PostgreSQL crashes. It needs Linux.
soak: resident memory and Prefect's database over many runs. Flow runs and events are kept for seconds in place of
a week, so the database holds more of them while the machine is fast.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil
from served_fleet import MODELS, UNFINISHED, Fleet, scheduled

from sensiflow import History

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "support"))

import postgres_server  # noqa: E402

AUDITED_DAYS = 10
# The server writes events every five seconds.
SETTLE_SECONDS = 6
IDLE_SECONDS = 15
SOAKED_MONITORS = 10


@contextmanager
def fleet_of(monitors: int, checkout: Path = ROOT, **variables: str) -> Iterator[Fleet]:
    with tempfile.TemporaryDirectory(prefix="sensiflow-fleet-") as folder:
        fleet = Fleet(Path(folder), checkout, monitors, variables)
        try:
            yield fleet
        finally:
            with suppress(AttributeError, psutil.NoSuchProcess):  # It may not have started, or have died.
                fleet.stop()


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def head(*titles: str) -> None:
    row(*titles)
    row(":--", *["--:"] * (len(titles) - 1))


def cost_of(checkout: Path, runs: int, model: str) -> dict[str, float]:
    with fleet_of(2, checkout) as fleet:
        days = range(AUDITED_DAYS + 1, AUDITED_DAYS + 1 + runs // 2)
        fleet.prepare(model, AUDITED_DAYS, days.stop)
        fleet.start()
        fleet.audit([AUDITED_DAYS])  # Not counted: it fills the caches.
        time.sleep(SETTLE_SECONDS)
        before, stored = fleet.cpu_seconds(), fleet.prefect_bytes()
        fleet.audit(days)
        time.sleep(SETTLE_SECONDS)
        after, stored, count = fleet.cpu_seconds(), fleet.prefect_bytes() - stored, 2 * len(days)
        time.sleep(IDLE_SECONDS)
        idle, used = (fleet.cpu_seconds() - after)["all"], after - before
        return {
            "CPU seconds a run": used["all"] / count,
            "in the run's process": used["runs"] / count,
            "in Prefect's server": used["server"] / count,
            "in `serve`": used["serve"] / count,
            "kB of Prefect's database a run": stored / count / 1e3,
            "CPU seconds an idle minute": idle * 60 / IDLE_SECONDS,
            "MB resident when idle": fleet.resident_bytes().total() / 1e6,
        }


def cost(against: str | None, runs: int, model: str) -> None:
    ours = cost_of(ROOT, runs, model)
    if against is None:
        head("", "This checkout")
        for name, figure in ours.items():
            row(name, f"{figure:.2f}")
        return
    with tempfile.TemporaryDirectory() as other:
        archive = subprocess.run(["git", "archive", against], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x"], cwd=other, check=True, input=archive.stdout)
        theirs = cost_of(Path(other), runs, model)
    head("", against, "This checkout", "Ratio")
    for name, figure in ours.items():
        row(name, f"{theirs[name]:.2f}", f"{figure:.2f}", f"{figure / theirs[name]:.2f}")


def crowd(monitors: int) -> None:
    binaries = postgres_server.find_binaries() or sys.exit("PostgreSQL is not installed.")
    with postgres_server.running(binaries, durable=True) as database:
        url = database.new_url()
        with fleet_of(monitors, SENSIFLOW_DB=url) as fleet:
            _progress("making the monitors")
            fleet.prepare("linear", 1, 2)
            _progress("starting")
            fleet.start()
            runs, blows = fleet.queue([1]), _blows(fleet, database)
            for step, (name, blow) in enumerate(blows, 1):
                left = round(monitors * (1 - step / (len(blows) + 2)))
                fleet.wait(lambda left=left: len(fleet.runs_in(["SCHEDULED"], runs)) <= left, 2)
                _progress(f"{name}, with at most {left} runs to go")
                blow()
            fleet.wait(lambda: not fleet.runs_in(UNFINISHED, runs), 5)
            # A killed run is a failure that alerts. This is Prefect's Retry button.
            cut = fleet.runs_in(["CRASHED", "FAILED"], runs)
            _progress(f"all have ended, and {len(cut)} are repeated")
            for run in cut:
                state = scheduled(datetime.now(UTC).isoformat())
                fleet.ask("POST", f"flow_runs/{run}/set_state", state=state, force=True)
            fleet.wait(lambda: not fleet.runs_in(UNFINISHED, runs), 5)
        audits = [History(url).runs(name).query("kind == 'audit'") for name in fleet.names]
    measured = Counter(int((each["status"] == "measured").sum()) for each in audits)
    head("Monitors due together", str(monitors))
    row("Cut by a kill, and repeated with Retry", len(cut))
    row("With a failure in the history", sum((each["status"] == "failed").any() for each in audits))
    row("Measured once", measured[1])
    row("Never measured", measured[0])
    row("Measured more than once", monitors - measured[0] - measured[1])
    sys.exit(0 if measured[1] == monitors else 1)


def _progress(line: str) -> None:
    print(f"{datetime.now():%X} {line}", file=sys.stderr, flush=True)


def _blows(fleet: Fleet, database: postgres_server.Server) -> list[tuple[str, Callable[[], None]]]:
    def kill_a_run() -> None:
        while True:
            with suppress(StopIteration, IndexError, psutil.NoSuchProcess):
                return fleet.helper("forkserver").children()[0].kill()
            time.sleep(0.05)

    def crash_postgresql() -> None:
        database.stop()
        time.sleep(30)  # For longer than a step's retries last.
        database.start()

    def kill_serve() -> None:
        fleet.process.kill()
        fleet.process.wait()
        fleet.start()

    return [
        ("a run is killed", kill_a_run),
        ("PostgreSQL crashes", crash_postgresql),
        ("a run is killed", kill_a_run),
        ("Prefect's server is killed", lambda: fleet.helper("server_process").kill()),
        ("the process that runs start from is killed", lambda: fleet.helper("forkserver").kill()),
        ("`serve` is killed", kill_serve),
        ("a run is killed", kill_a_run),
    ]


def soak(runs: int, keep: int) -> None:
    shortened = {
        "PREFECT_SERVER_EVENTS_RETENTION_PERIOD": f"PT{keep}S",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_LOOP_SECONDS": str(keep / 4),
    }
    with fleet_of(SOAKED_MONITORS, **shortened) as fleet:
        days = runs // SOAKED_MONITORS
        fleet.prepare("linear", 1, 1 + days)
        fleet.start("--keep", f"{keep}s")
        head("Runs", "Minutes", "`serve`, MB", "Server, MB", "Others, MB", "Database, MB", "Flow runs in it")
        started = time.monotonic()
        for day in range(1, 1 + days):
            fleet.audit([day])
            if day % max(days // 20, 1) == 0:
                held, minutes = fleet.resident_bytes(), round((time.monotonic() - started) / 60)
                sizes = (held["serve"], held["server"], held["others"], fleet.prefect_bytes())
                kept = fleet.ask("POST", "flow_runs/count")
                row(day * SOAKED_MONITORS, minutes, *(f"{size / 1e6:.1f}" for size in sizes), kept)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    of = {each: commands.add_parser(each.__name__) for each in (cost, crowd, soak)}
    of[cost].add_argument("--against", metavar="COMMIT")
    of[cost].add_argument("--runs", type=int, default=6)
    of[cost].add_argument("--model", choices=MODELS, default="linear")
    of[crowd].add_argument("--monitors", type=int, default=200)
    of[soak].add_argument("--runs", type=int, default=2000)
    of[soak].add_argument("--keep", type=int, default=120, metavar="SECONDS")
    for function, command in of.items():
        command.set_defaults(function=function)
    options = vars(parser.parse_args())
    options.pop("function")(**options)


if __name__ == "__main__":
    main()
