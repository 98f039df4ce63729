"""Keeps passwords and cell values out of messages, logs and the history."""

import re
from typing import Any

_SECRET_NAME = r"(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|sig|signature|credentials?|auth)"
# A password may hold an unescaped @ or /, so it runs to the last @ of the address.
_PASSWORD = re.compile(r"(://[^\s:/]{0,200}:)(?:(?!://)\S){0,2000}@")
_WEB_PORT = re.compile(r"https?://[^\s:/@]+:\d+/")
_LONE_TOKEN = re.compile(r"(https?://)[^\s:/@]+@")
_PARAMETER = re.compile(
    rf"(?i)((?:[?&;][\w.-]{{0,40}}?{_SECRET_NAME}|(?:\b|%3B)(?:password|pwd))(?:=|%3D))('[^']*'|[^\s&;'\"]+)"
)
_QUOTED = re.compile(r"""(?<!\w)b?(['"`])(.*?)(?:\1(?!\w)|$)""")
_BRACKETED = re.compile(r"\[.*(?:\]|$)|\{.*(?:\}|$)|=\(.*\)")
_IDENTIFYING = re.compile(r"\S+@\S+|(?<![\w.])-?(?:\d+(?:[-/:.]\d+)+|\d{6,})(?![\w.])")
_LOG_PREFIX = re.compile(r"^(?:\[\d\d:\d\d:\d\d\] )?\S+:\d+: ")
_WORD = re.compile(r"\w+")
_HIDDEN = "..."
_LONGEST = 300


def scrub(text: object) -> str:
    """The text without the passwords and tokens of any URL in it."""
    safe = _PASSWORD.sub(_without_password, str(text))
    return _PARAMETER.sub(r"\1***", _LONE_TOKEN.sub(r"\1***@", safe))


def _without_password(found: re.Match[str]) -> str:
    scheme = found.string[max(0, found.start() - 5) : found.start()]
    return found[0] if _WEB_PORT.search(scheme + found[0][: len(found[1]) + 6]) else f"{found[1]}***@"


def describe_error(error: BaseException, rows: Any = None) -> str:
    """Another library's exception in one line, without what it quotes or lists.

    Give the frame or array that the library failed on as `rows`: then its column names stay readable,
    and its text is hidden even where the message does not quote it.
    """
    cause = getattr(error, "orig", None) or error  # SQLAlchemy's wrapper adds the statement's parameters.
    if isinstance(cause, OSError) and cause.strerror:
        return f"{type(cause).__name__}: {scrub(cause.strerror)}"
    line = scrub(str(cause).strip().partition("\n")[0][: 10 * _LONGEST])
    line = _LOG_PREFIX.sub("", line)
    if not isinstance(cause, ImportError | AttributeError | NameError):
        line = _without_values(line, rows)
    return f"{type(cause).__name__}: {line[:_LONGEST]}".rstrip(": .")


def _without_values(line: str, rows: Any) -> str:
    names = {str(name) for name in getattr(rows, "columns", ())}
    line = _QUOTED.sub(lambda match: match[0] if match[2] in names else f"'{_HIDDEN}'", line)
    line = _IDENTIFYING.sub(_HIDDEN, _BRACKETED.sub(f"[{_HIDDEN}]", line))
    for cell in sorted(_text_cells(rows, line) - names, key=len, reverse=True):
        line = re.sub(rf"(?<!\w){re.escape(cell)}(?!\w)", _HIDDEN, line)
    return line


def _text_cells(rows: Any, line: str) -> set[str]:
    if hasattr(rows, "select_dtypes"):
        rows = rows.select_dtypes(exclude="number").to_numpy(dtype=object)
    if getattr(getattr(rows, "dtype", None), "kind", "") not in ("O", "U"):
        return set()
    return {cell for cell in rows.flat if isinstance(cell, str) and cell in line and _WORD.search(cell)}
