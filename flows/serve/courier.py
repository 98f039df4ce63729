"""Sends the served monitors' alerts, each monitor's on a thread of its own: a slow service holds up nothing else."""

import time
from collections.abc import Callable
from contextvars import copy_context
from threading import Lock, Thread

from sensiflow.errors import RunError
from sensiflow.flows.config.monitors import MonitorConfig
from sensiflow.flows.serve.troubles import Troubles
from sensiflow.runs.alerting import alert
from sensiflow.tasks.events import emit_events


class Courier:
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._troubles = Troubles(tell)
        self._lock = Lock()
        self._threads: dict[str, Thread] = {}
        self._wanted: dict[str, MonitorConfig] = {}

    def wake(self, config: MonitorConfig) -> None:
        with self._lock:
            self._wanted[config.name] = config
            if config.name not in self._threads:
                # The context holds the Prefect server's address, which Secret blocks and events need.
                thread = Thread(target=copy_context().run, args=(self._serve, config.name), daemon=True)
                self._threads[config.name] = thread
                thread.start()

    def finish(self, seconds: float) -> None:
        """Wait for what is being sent. What is cut off stays in the outbox."""
        deadline = time.monotonic() + seconds
        with self._lock:
            threads = list(self._threads.values())
        for thread in threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def _serve(self, name: str) -> None:
        while config := self._take(name):
            with self._troubles.outlasted(config.name):
                delivery = alert(config.options)
                emit_events(config.name, delivery)
                if delivery.problems:
                    raise RunError(" ".join(delivery.problems))

    def _take(self, name: str) -> MonitorConfig | None:
        with self._lock:
            if name not in self._wanted:
                del self._threads[name]
            return self._wanted.pop(name, None)
