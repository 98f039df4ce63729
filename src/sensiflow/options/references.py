"""Addresses that hold a password are given by name, and looked up only where they are used."""

import os
import re
from collections.abc import Callable, Sequence
from typing import Any

from sensiflow.errors import InputError, closest
from sensiflow.options.destinations import Destination

_REFERENCE = re.compile(r"(env|secret):([\w-]+)")


def is_reference(given: object) -> bool:
    return isinstance(given, str) and _REFERENCE.fullmatch(given) is not None


def resolve(given: Any) -> Any:
    """What `env:VARIABLE` or `secret:BLOCK` stands for. Anything else stands for itself."""
    if not is_reference(given):
        return given
    kind, name = given.split(":")
    return _variable(name) if kind == "env" else _secret(name)


def alert_urls(given: Sequence[str] | None) -> list[str]:
    """A bare name is a variable's. A variable or a block may hold several URLs, between spaces."""
    references = (Destination.parse(each).reference for each in given or ())
    named = (f"env:{each}" if re.fullmatch(r"\w+", each) else each for each in references)
    return [url for each in named for url in (resolve(each).split() if is_reference(each) else [each])]


def topics_by_url(destinations: Sequence[Destination]) -> dict[str, set[str]]:
    """One that cannot be looked up may be the very failure to tell of. It stays a name, so its alerts wait."""
    found: dict[str, set[str]] = {}
    for destination in destinations:
        try:
            urls = alert_urls([destination.reference])
        except Exception:
            urls = [destination.reference]
        for url in urls:
            found.setdefault(url, set()).update(destination.topics)
    return found


def failure_urls(destinations: Sequence[Destination]) -> list[str]:
    return [url for url, topics in topics_by_url(destinations).items() if "failure" in topics]


def _variable(name: str) -> str:
    if value := os.environ.get(name, "").strip():
        return value
    others = [each for each in os.environ if each != name]
    raise InputError(f"The environment variable {name} is not set, or is empty.{closest(name, others)}")


def read_secrets_with(reader: Callable[[str], str]) -> None:
    """Secret blocks are Prefect's, so it is its tasks that say how one is read."""
    global _secret
    _secret = reader


def _no_secret(name: str) -> str:
    raise InputError(
        f"secret:{name} names a Prefect Secret block, but this runs without Prefect. Use env:VARIABLE."
    )


_secret: Callable[[str], str] = _no_secret
