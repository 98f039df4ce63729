"""A Prefect server that prints its port once it answers, and stops when its parent says so or dies.

With a port as its argument it is a full server, with a scheduler and pages. Without, it only keeps records.
"""

import gc
import os
import signal
import socket
import sys
from threading import Event, Lock, Thread

from filelock import FileLock


def main(port: int | None) -> None:
    if port is not None:
        # A service manager signals all processes at once, but the parent needs this one to the end.
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    stop, at_work = Event(), Lock()
    Thread(target=_follow_parent, args=(stop, at_work), daemon=True).start()
    answer, sys.stdout = sys.stdout, sys.stderr

    gc.disable()  # Building Prefect's API makes a great many objects and no garbage.
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    app = create_app(ephemeral=port is None, final=True)
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2)
    )
    listener = socket.create_server(("127.0.0.1", port or 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    serving = Thread(target=server.run, args=([listener],), daemon=True)
    # Servers that start together on one home would run its migrations at the same time.
    with FileLock(get_current_settings().home / "sensiflow-start.lock"):
        at_work.acquire()
        serving.start()
        while serving.is_alive() and not server.started:
            serving.join(0.02)
    if server.started and not stop.is_set():
        print(listener.getsockname()[1], file=answer, flush=True)
    while serving.is_alive() and not stop.wait(1):
        pass
    server.should_exit = True
    serving.join(10)
    sys.stderr.flush()
    os._exit(0)  # All is written, and tearing the interpreter down would take another second.


def _follow_parent(stop: Event, at_work: Lock) -> None:
    """Once the database is open, the server ends in good order: never in the middle of a migration."""
    os.read(0, 1)
    stop.set()
    if at_work.acquire(blocking=False):
        os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else None)
