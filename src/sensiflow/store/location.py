"""Where the history lives."""

import os
import re
from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from sensiflow.errors import InputError
from sensiflow.files import absolute_path

_EXPECTED = "Give a file's path, sqlite:///history.db or postgresql://user:password@host/database."


def home() -> Path:
    """The folder for Sensiflow's state. It may not exist yet."""
    return Path(os.environ.get("SENSIFLOW_HOME") or "~/.sensiflow").expanduser().absolute()


def database_url(given: str | os.PathLike[str] | None = None) -> URL:
    """The database that is named, else the one in SENSIFLOW_DB, else the file in the home folder."""
    text = os.fspath(given or os.environ.get("SENSIFLOW_DB") or home() / "history.db")
    url = _parse(text) if "://" in text else URL.create("sqlite", database=text)
    match url.get_backend_name():
        case "sqlite" if url.database in (None, "", ":memory:"):
            raise InputError(f"A history in memory would be lost. {_EXPECTED}")
        case "sqlite" if re.search(r"password=|^postgres\S*:.*@", text, re.IGNORECASE):
            raise InputError(f"The history's address holds a password but is not a URL. {_EXPECTED}")
        case "sqlite":
            return URL.create("sqlite", database=str(absolute_path(str(url.database))))
        case "postgresql" | "postgres":
            return url.set(drivername="postgresql+psycopg")
        case other:
            raise InputError(f"The history is kept in SQLite or PostgreSQL, not in '{other}'. {_EXPECTED}")


def shown(url: URL) -> str:
    """The database's name for a message, without the parts that may hold a password."""
    if url.get_backend_name() == "sqlite":
        return str(url.database)
    return URL.create("postgresql", url.username, None, url.host, url.port, url.database).render_as_string()


def _parse(text: str) -> URL:
    try:
        url = make_url(text)
    except (ArgumentError, ValueError):
        raise InputError(f"The history's address cannot be read as a URL. {_EXPECTED}") from None
    # The rest of such a password would pass for the host's name, and be quoted in errors.
    if url.password and "@" in f"{url.host}{url.database}":
        raise InputError("The history's URL holds more than one '@'. In a password, write it as %40.")
    return url
