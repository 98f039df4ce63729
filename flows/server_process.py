"""A temporary Prefect server. It prints its port once it answers, and stops when its parent says so or dies."""

import gc
import os
import socket
import sys
from threading import Thread

from filelock import FileLock


def main() -> None:
    gc.disable()  # Building Prefect's API makes a great many objects and no garbage.
    import uvicorn
    from prefect.server.api.server import create_app
    from prefect.settings import get_current_settings

    answer, sys.stdout = sys.stdout, sys.stderr
    app = create_app(ephemeral=True, final=True)
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(
        uvicorn.Config(app, log_level="error", lifespan="on", timeout_graceful_shutdown=2)
    )
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    serving = Thread(target=server.run, args=([listener],), daemon=True)
    # Servers that start together on one home would run its migrations at the same time.
    with FileLock(get_current_settings().home / "sensiflow-start.lock"):
        serving.start()
        while serving.is_alive() and not server.started:
            serving.join(0.02)
    if server.started:
        print(listener.getsockname()[1], file=answer, flush=True)
        sys.stdin.readline()
        server.should_exit = True
        serving.join(10)
    sys.stderr.flush()
    os._exit(0)  # All is written, and tearing the interpreter down would take another second.


if __name__ == "__main__":
    main()
