"""Follows a page of the manual: runs each of its blocks, and holds what is printed to what the page shows."""

import configparser
import io
import os
import re
import runpy
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pandas as pd
import pytest
import yaml

from sensiflow.cli import main
from sensiflow.cli.app import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# What lets a command run here: with no Prefect server, no question and no end to wait for.
ADDED = {
    **dict.fromkeys(["audit", "gate", "backfill"], "--no-prefect"),
    **dict.fromkeys(["withdraw", "thin", "delete"], "--yes"),
    "serve": "--check",
}
# These need a server or never end. tests/cli and tests/deploy run them.
ONLY_PARSED = {"demo", "dashboard", "retrained"}


@dataclass(frozen=True)
class Block:
    language: str
    title: str
    text: str


def blocks(page):
    found = re.findall(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', page, re.MULTILINE | re.DOTALL)
    return [Block(*each) for each in found]


def stable(text):
    """Without what another library version or terminal may change: numbers, bars and line breaks."""
    text = re.sub(r"[<+-]?\d+([.,]\d+)*(e-?\d+)?", "0", text)
    return " ".join(re.sub("[▁-▏]", "", text).split())


def check_shown(shown, printed):
    rest = stable(printed)
    for line in filter(None, map(stable, shown.splitlines())):
        if line != "...":
            assert line in rest, f"The page shows {line!r}, but the output is:\n{printed}"
            rest = rest.partition(line)[2]


def check_options(command, text):
    known = {name for each in app[command].assemble_argument_collection() for name in each.names}
    assert set(re.findall(r"(?<!\S)--[a-z-]+", text)) <= known | {"--help"}, f"sensiflow {command}{text}"


class _Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()


@contextmanager
def reading(folder):
    with pytest.MonkeyPatch.context() as patch, HTTPServer(("127.0.0.1", 0), _Webhook) as webhook:
        patch.chdir(folder)
        Thread(target=webhook.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield Reader(patch, folder, f"json://127.0.0.1:{webhook.server_port}")
        finally:
            webhook.shutdown()


class Reader:
    def __init__(self, patch, folder, webhook):
        self.patch, self.webhook = patch, webhook
        self.names = {}
        self.printed = None
        variables = {
            "SENSIFLOW_HOME": folder / "home",
            "WAREHOUSE": f"sqlite:///{folder}/warehouse.db",
            "COLUMNS": 200,
            "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
            **dict.fromkeys(["ALERT_URL", "PAGER", "CHAT", "MAIL"], webhook),
        }
        for name, value in variables.items():
            patch.setenv(name, str(value))

    def fill_warehouse(self):
        scored = pd.read_parquet("scored.parquet")
        with closing(sqlite3.connect("warehouse.db")) as warehouse:
            scored.to_sql("scored", warehouse, index=False)
            outcomes = scored[["id", "scored_at"]].merge(pd.read_csv("outcomes.csv"))
            outcomes.to_sql("outcomes", warehouse, index=False)

    def follow(self, page):
        """A block of text is the output of the Python before it."""
        for block in blocks(page):
            printed, self.printed = self.printed, None
            if block.language == "text":
                if printed is not None:
                    check_shown(block.text, printed)
            elif block.title:
                self.script(block)
            else:
                getattr(self, block.language)(block.text)

    def python(self, text):
        with redirect_stdout(io.StringIO()) as printed:
            exec(text, self.names)
        self.printed = printed.getvalue()

    def script(self, block):
        """A block with a file's name imports Airflow or starts Prefect, so it gets a process of its own."""
        Path(block.title).write_text(block.text)
        homes = {name: str(Path(name.lower()).resolve()) for name in ("AIRFLOW_HOME", "PREFECT_HOME")}
        done = subprocess.run(
            [sys.executable, block.title], env=os.environ | homes, capture_output=True, text=True, timeout=300
        )
        assert done.returncode == 0, done.stderr
        self.printed = done.stdout

    def sh(self, text):
        subprocess.run(["bash", "-n"], input=text, text=True, check=True)
        for line in text.replace("\\\n", "").splitlines():
            self.command(line)

    def console(self, text):
        for step in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
            line, _, shown = step.partition("\n")
            check_shown(shown, self.command(line))

    def command(self, line):
        match shlex.split(line.partition("&&")[0], comments=True):
            case ["sensiflow", name, *rest] if name in ONLY_PARSED:
                app.parse_args([name, *rest], exit_on_error=False)
            case ["sensiflow", name, *rest]:
                status = re.search(r"# exits with (\d)", line)
                added = [word for word in ADDED.get(name, "").split() if word not in rest]
                return self.sensiflow([name, *rest, *added], int(status[1]) if status else 0)
            case ["export", setting] if "://" in setting:
                # No alert may leave the test, whatever address the page shows.
                self.patch.setenv(setting.partition("=")[0], self.webhook)
            case ["python", script] if not script.startswith("benchmarks"):
                runpy.run_path(script)
            case ["make", target]:
                assert f"\n{target}:" in (ROOT / "Makefile").read_text()
        return ""

    def sensiflow(self, arguments, status=0):
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
            ended = main(arguments)
        assert ended == status, f"sensiflow {shlex.join(arguments)}\n{printed.getvalue()}"
        return printed.getvalue()

    def toml(self, text):
        Path("sensiflow.toml").write_text(text)
        self.sensiflow(["serve", "--check"])

    def sql(self, text):
        with closing(sqlite3.connect("home/history.db")) as history:
            assert history.execute(text).fetchall()

    def yaml(self, text):
        assert yaml.safe_load(text)

    def ini(self, text):
        configparser.ConfigParser().read_string(text)
