"""A throwaway PostgreSQL server on loopback, from the installed binaries."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Thread

import psycopg


def find_binaries():
    """The folder that holds initdb, or None. Debian keeps it off the PATH."""
    on_path = shutil.which("initdb")
    found = [Path(on_path).resolve()] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    return found[-1].parent if found else None


class Server:
    def __init__(self, binaries, folder, *, durable):
        self.password = secrets.token_hex(12)
        self._binaries, self._folder, self._durable = binaries, folder, durable
        self._names = count()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (folder / "password").write_text(self.password)
        # PostgreSQL refuses to run as root.
        self.user = {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self.user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
        self._run("initdb", "-U", "tester", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-sync")

    def url(self, database):
        return f"postgresql://tester:{self.password}@127.0.0.1:{self.port}/{database}"

    def new_url(self):
        """The URL of a database that does not exist yet."""
        return self.url(f"history_{next(self._names)}")

    def create(self, name):
        """The URL of a new database without tables."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f'CREATE DATABASE "{name}"')
        return self.url(name)

    def drop(self, url):
        """Files that have not reached the disk yet are far quicker to delete."""
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f'DROP DATABASE IF EXISTS "{url.rpartition("/")[2]}" WITH (FORCE)')

    def start(self):
        # A zone other than UTC shows any time that leans on the session's.
        options = f"-p {self.port} -h 127.0.0.1 -k '' -c fsync={self._durable} -c timezone=Asia/Kathmandu"
        self._run("pg_ctl", "start", "--wait", "-l", "log", "-o", options)

    def stop(self):
        """At once, as in a crash."""
        self._run("pg_ctl", "stop", "--wait", "-m", "immediate")

    def _run(self, program, *arguments):
        command = [self._binaries / program, *arguments, "-D", "data"]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self.user)


@contextmanager
def pooled(pgbouncer, server):
    """The port of a PgBouncer in transaction mode before the server."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory(prefix="sensiflow-pgbouncer-") as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text(f'"tester" "{server.password}"\n')
        Path(folder, "pgbouncer.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = plain\nauth_file = users\n"
            "pool_mode = transaction\ndefault_pool_size = 3\n"
        )
        command = [pgbouncer, "pgbouncer.ini"]
        with subprocess.Popen(
            command, cwd=folder, stderr=subprocess.PIPE, text=True, **server.user
        ) as process:
            try:
                assert any("process up" in line for line in process.stderr), "PgBouncer did not start"
                Thread(target=process.stderr.read, daemon=True).start()
                yield port
            finally:
                process.kill()


@contextmanager
def running(binaries, *, durable=False, within=None):
    with tempfile.TemporaryDirectory(prefix="sensiflow-postgres-", dir=within) as folder:
        server = Server(binaries, Path(folder), durable=durable)
        server.start()
        try:
            yield server
        finally:
            server.stop()
