"""Record runs through crowds, kills, a PostgreSQL crash and a full disk, and count what went wrong.

    python benchmarks/durability.py [--kills 100] [--small-disk FOLDER]

FOLDER is on a file system of its own of 100 MB to 1 GB, which gets filled: on Linux,
`mount -t tmpfs -o size=150m tmpfs FOLDER`. Without it, a limit on a file's size stands in, for SQLite only.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import astuple
from itertools import count
from pathlib import Path
from subprocess import CalledProcessError

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))

import drills
import postgres_server

Row = tuple[str, drills.Tally]


def on_any_database(new_url: Callable[[], str], kills: int) -> Iterator[Row]:
    yield "12 processes, 10 runs each", drills.crowd(new_url())
    migrating = max(1, kills // 2)
    yield f"{kills - migrating} kills while recording", drills.kill_recording(new_url(), kills - migrating)
    tallies = [astuple(tally) for tally in drills.kill_migrating(new_url, migrating)]
    yield f"{migrating} kills while migrating", drills.Tally(*map(sum, zip(*tallies, strict=True)))


def fill(ballast: Path) -> None:
    with suppress(OSError), ballast.open("wb", buffering=0) as out:
        while True:
            out.write(bytes(65_536))


def on_sqlite(kills: int, small_disk: Path | None) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        numbers = count()
        yield from on_any_database(lambda: f"{folder}/{next(numbers)}.db", kills)
        yield "file size limit", drills.outgrow(f"{folder}/limited.db")[0]
    if small_disk:
        with tempfile.TemporaryDirectory(dir=small_disk) as folder:
            ballast = Path(folder, "ballast")
            yield "full disk", drills.interrupt(f"{folder}/full.db", lambda: fill(ballast), ballast.unlink)[0]


def on_postgresql(kills: int, small_disk: Path | None) -> Iterator[Row]:
    binaries = postgres_server.find_binaries() or sys.exit("PostgreSQL is not installed.")
    with postgres_server.running(binaries, durable=True) as server:
        yield from on_any_database(server.new_url, kills)
        yield "server crash and restart", drills.interrupt(server.new_url(), server.stop, server.start)[0]
    if small_disk:
        with postgres_server.running(binaries, durable=True, within=small_disk) as server:
            ballast = small_disk / "sensiflow-ballast"

            def mend() -> None:
                ballast.unlink()
                # A server that could not write its log has stopped by itself.
                with suppress(CalledProcessError):
                    server.stop()
                server.start()

            yield "full disk", drills.interrupt(server.new_url(), lambda: fill(ballast), mend)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=100, help="on each database")
    parser.add_argument("--small-disk", type=Path)
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > 2**30:
        parser.error(f"{options.small_disk} is on a disk of more than 1 GB, which is not one to fill.")
    sound = True
    print(f"{'database':<12}{'drill':<30}{'runs':>6}{'partial':>9}{'doubled':>9}{'lost':>6}")
    for database, rows in {"SQLite": on_sqlite, "PostgreSQL": on_postgresql}.items():
        for drill, tally in rows(options.kills, options.small_disk):
            figures = f"{tally.runs:>6}{tally.partial:>9}{tally.doubled:>9}{tally.lost:>6}"
            print(f"{database:<12}{drill:<30}{figures}", flush=True)
            sound &= tally.sound
    sys.exit(0 if sound else 1)


if __name__ == "__main__":
    main()
