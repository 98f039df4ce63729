"""Time each page of the dashboard on a long history, and weigh the report.

    python benchmarks/pages.py [--db PATH_OR_URL] [--runs 10000] [--features 200]

A database that is named is built once and kept. Pages are fetched over HTTP on loopback.
"""

import tempfile
import time
from pathlib import Path
from queue import Queue
from threading import Thread

import httpx
from history import NAME, long_history, measure

from sensiflow import History
from sensiflow.report.dashboard import serve_dashboard
from sensiflow.report.page import write_report


def addresses(history: History) -> list[str]:
    drifted = history.episodes(NAME)["first_run_id"].tolist() or [1]
    middle = drifted[len(drifted) // 2]
    pages = [
        f"monitor?name={NAME}",
        f"monitor?name={NAME}&until={middle}",
        f"feature?monitor={NAME}&name=feature_0001",
        f"run?id={middle}",
        f"compare?before=1&after={middle}",
    ]
    return ["", *pages, "api/monitors", *(f"api/{page}" for page in pages), "metrics"]


def main() -> None:
    with long_history(__doc__) as url, tempfile.TemporaryDirectory() as folder:
        history, listening = History(url, read_only=True), Queue()
        Thread(target=lambda: serve_dashboard(history, port=0, ready=listening.put), daemon=True).start()
        print(f"{len(history.runs(NAME)):,} runs; the first answer, then the median of five")
        print(f"{'':<48}{'first s':>8}{'wall s':>8}{'CPU s':>8}{'KB sent':>9}")
        with httpx.Client(base_url=listening.get(timeout=60), trust_env=False, timeout=60) as client:
            for address in addresses(history):
                first = client.get(address).raise_for_status()
                wall, cpu = measure(lambda address=address: client.get(address))
                sent = first.num_bytes_downloaded / 1000
                print(
                    f"/{address:<47}{first.elapsed.total_seconds():>8.3f}{wall:>8.3f}{cpu:>8.3f}{sent:>9.0f}"
                )
        started = time.perf_counter()
        report = write_report(Path(folder, "report.html"), history=history, monitor=NAME)
        print(
            f"The report has {report.stat().st_size / 1e6:.2f} MB and took {time.perf_counter() - started:.2f} s."
        )


if __name__ == "__main__":
    main()
