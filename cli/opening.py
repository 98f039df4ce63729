"""Opening the history that a command names."""

from typing import TYPE_CHECKING

from sensiflow.options.references import resolve

if TYPE_CHECKING:
    from sensiflow.store.history import History


def open_history(db: str | None) -> "History":
    """Read-only, so that looking makes no database where a name is mistyped."""
    from sensiflow.store.history import History

    return History(address(db), read_only=True)


def address(db: str | None) -> str | None:
    if not (db or "").startswith("secret:"):
        return resolve(db)
    from sensiflow.flows.runtime.server import connected

    with connected():
        return resolve(db)
