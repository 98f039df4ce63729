"""The terminal: results go to standard output and all else to standard error. Users' text stays text."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console, RenderableType
    from rich.text import Text

STYLES = {"good": "green", "warn": "yellow", "bad": "red", "plain": ""}

# Control characters could move the cursor or retitle the window, and those for direction reorder a line.
_UNSAFE = [
    *range(0x20),
    *range(0x7F, 0xA0),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
    *range(0xD800, 0xE000),
]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _UNSAFE}
_PIPE_COLUMNS = 120


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="backslashreplace")
    width = None if stream.isatty() or "COLUMNS" in os.environ else _PIPE_COLUMNS
    return Console(file=stream, width=width, markup=False, emoji=False, highlight=False)


def literal(text: object, style: str = "") -> "Text":
    from rich.text import Text

    return Text(str(text).translate(_ESCAPES), style=style)


def say(text: object = "", style: str = "") -> None:
    """A line that is not broken, so that a path in it can be copied and a sentence searched for."""
    console().print(literal(text, style), soft_wrap=True)


def show(renderable: "RenderableType") -> None:
    console().print(renderable)


def note(text: object, style: str = "dim") -> None:
    console(stderr=True).print(literal(text, style), soft_wrap=True)


def complain(message: str) -> None:
    note(f"Error: {' '.join(message.splitlines())}", "red")


@contextmanager
def working(*, quiet: bool = False) -> Iterator[None]:
    """Show each step's progress, on a line that is gone at the end."""
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    from sensiflow.progress import watched_by

    screen = console(stderr=True)
    columns = (
        SpinnerColumn("line"),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
    )
    hidden = quiet or not screen.is_interactive
    bar = Progress(*columns, console=screen, transient=True, redirect_stdout=False, disable=hidden)
    line = bar.add_task("load", total=None)
    slow = _SlowSteps()

    def watch(step: str, done: int, total: int) -> None:
        label = f"{step} {done:,}/{total:,}" if total else step
        bar.tasks[0].total = total + 0.01 if total else None  # A finished bar would stop its clock.
        bar.update(line, description=label, completed=done)
        if hidden:
            slow.tell(label)

    with _output_aside(), nullcontext() if hidden else bar, watched_by(watch):
        yield


class _SlowSteps:
    """Where there is no terminal, as in a job's log: a line now and then."""

    SECONDS = 30

    def __init__(self) -> None:
        self._told = time.monotonic()

    def tell(self, label: str) -> None:
        if time.monotonic() - self._told > self.SECONDS:
            self._told = time.monotonic()
            note(label)


@contextmanager
def _output_aside() -> Iterator[None]:
    """What a model prints, from Python, C or a worker process, must not end up in the JSON."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)
