"""Keeps passwords and cell values out of messages, logs and the history."""

import os
import re
import sys
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from traceback import walk_tb

from sensiflow.errors import InputError, RunError
from sensiflow.installed import is_installed
from sensiflow.passing import is_outage

_SECRET_NAME = r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|sig|signature|credentials?|auth)"
# A password may hold an unescaped @ or /, so it runs to the last @ of the address.
_PASSWORD = re.compile(r"(://[^\s:/]{0,200}:)(?:(?!://)\S){0,2000}@")
_WEB_PORT = re.compile(r"https?://[^\s:/@]+:\d+/")
_LONE_TOKEN = re.compile(r"(https?://)[^\s:/@]+@")
_PARAMETER = re.compile(
    rf"(?i)((?:[?&;][\w.-]{{0,40}}?{_SECRET_NAME}|(?:\b|%3B)(?:password|pwd))(?:=|%3D))('[^']*'|[^\s&;'\"]+)"
)
# The beginnings of messages that name code and shapes only. What follows a match is left off.
_FREE_OF_DATA = re.compile(
    "|".join(
        [
            r"[\w.<>]+\(\) missing \d+ required [\w -]+: '\w+'(?:,? (?:and )?'\w+')*",
            r"[\w.<>]+\(\) takes [\w ]+ positional arguments? but \d+ (?:was|were) given",
            r"No module named '[\w.]+'",
            r"cannot import name '\w+' from '[\w.]+'",
            r"Can't get attribute '[\w.]+'",
            r"cannot pickle '[\w.]+' object",
            r"Input (?:X )?contains (?:NaN|infinity)",
            r"X has \d+ features, but \w+ is expecting \d+",
            r"could not convert string to float",
            r"Found unknown categories",
            r"The feature names should match those that were passed during fit",
            r"(?:float )?division by zero",
        ]
    )
)
_LONGEST = 300

_withheld: deque[tuple[str, str]] = deque(maxlen=8)
"""The latest descriptions, each with the text that it left out. Kept apart, since errors get pickled and logged."""


def scrub(text: object) -> str:
    """The text without the passwords and tokens of any URL in it."""
    safe = _PASSWORD.sub(_without_password, str(text))
    return _PARAMETER.sub(r"\1***", _LONE_TOKEN.sub(r"\1***@", safe))


def _without_password(found: re.Match[str]) -> str:
    scheme = found.string[max(0, found.start() - 5) : found.start()]
    return found[0] if _WEB_PORT.search(scheme + found[0][: len(found[1]) + 6]) else f"{found[1]}***@"


def describe_error(error: BaseException, columns: Collection[object] = ()) -> str:
    """Another library's error by its type and place, and by its text only where that is known to hold no data.

    No pattern can tell a cell from a word. `columns` are names that a KeyError may show.
    """
    kind, text = type(error).__name__, str(error).strip()
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return f"{kind}: {os.strerror(error.errno)}"
    if isinstance(error, KeyError) and text in {repr(name) for name in columns if isinstance(name, str)}:
        return f"{kind}: {text}{_place(error)}"
    if harmless := _FREE_OF_DATA.match(text):
        return f"{kind}: {harmless[0]}{_place(error)}"
    if not text:
        return f"{kind}{_place(error)}"
    description = f"{kind}{_place(error)}, whose text may hold data and is shown only at a terminal"
    _withheld.append((description, f"{kind}: {scrub(text)}"))
    return description


def quote_error(error: BaseException) -> str:
    """The first line of an error that arose where no row was at hand, such as while connecting."""
    line = scrub(str(error).strip().partition("\n")[0])
    return f"{type(error).__name__}: {line[:_LONGEST]}".rstrip(": .")


def withheld_text(message: str) -> str | None:
    """What `describe_error` left out of a message. It is for a person's eyes, and never for a log."""
    return next((text for description, text in reversed(_withheld) if description in message), None)


def add_withheld_text(error: InputError) -> None:
    """For a public function that a person called. Around a flow of the user's own, Prefect would store the note."""
    if is_watched() and "prefect" not in sys.modules and (text := withheld_text(str(error))):
        error.add_note(text)


def is_watched() -> bool:
    """Whether errors go to a person, at a terminal or in a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def _place(error: BaseException) -> str:
    """The last line of the user's own code that the error passed, or else where it arose."""
    frames = list(walk_tb(error.__traceback__))
    own = [each for each in frames if not is_installed(each[0].f_globals.get("__name__"))]
    if not frames:
        return ""
    frame, line = (own or frames)[-1]
    return f" at {Path(frame.f_code.co_filename).name}:{line}"


@contextmanager
def fit_to_log() -> Iterator[None]:
    """An orchestrator logs an error with its causes, and keeps a pickle of it. The lines where it arose stay."""
    try:
        yield
    except Exception as error:
        ours = isinstance(error, InputError | RunError)
        safe = error if ours else RunError(describe_error(error)).with_traceback(error.__traceback__)
        outage = is_outage(error)
        try:
            raise safe from None
        finally:
            # Once Dask is imported, a pickle holds even a hidden cause. This one tells `is_outage` all it needs.
            safe.__context__ = ConnectionError() if outage else None
