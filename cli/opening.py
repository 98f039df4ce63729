"""Opening the history that a command names."""

from typing import TYPE_CHECKING

from sensiflow.errors import InputError, RunError
from sensiflow.options.references import resolve

if TYPE_CHECKING:
    from sensiflow.store.history import History


def open_history(db: str | None) -> "History":
    """Read-only, so that looking makes no database where a name is mistyped. An older one is upgraded first."""
    from sensiflow.store.history import History
    from sensiflow.store.upgrade import OlderSchema

    url = address(db)
    try:
        return History(url, read_only=True)
    except OlderSchema as older:
        try:
            History(url)
        except (InputError, RunError) as refusal:
            raise InputError(f"{older} {refusal}") from None
    return History(url, read_only=True)


def open_to_change(db: str | None) -> "History":
    from sensiflow.store.history import History

    open_history(db)
    return History(address(db))


def address(db: str | None) -> str | None:
    if not (db or "").startswith("secret:"):
        return resolve(db)
    from sensiflow.flows.runtime.server import connected

    with connected():
        return resolve(db)
