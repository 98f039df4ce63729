"""Prefect's Secret blocks."""

from typing import Any

from sensiflow.errors import InputError


def read_secret(name: str) -> str:
    from prefect.blocks.system import Secret

    try:
        block: Any = Secret.load(name, _sync=True)  # type: ignore[call-arg]
    except ValueError:
        raise InputError(
            f"Prefect has no Secret block '{name}'. Make it with Secret(value=...).save('{name}')."
        ) from None
    return str(block.get()).strip()
