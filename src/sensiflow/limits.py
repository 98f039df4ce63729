"""Sizes past which input is refused at once. Each is far above what a real table or model brings."""

from sensiflow.errors import InputError

COLUMNS = 100_000
CLASSES = 2_000
REPEATS = 1_000
ORDERS = 1_000_000
CELL_CHARACTERS = 1_000_000
LINE_CHARACTERS = 20_000_000
WINDOWS = 50_000
SEGMENT_COLUMNS = 20
BAND_EDGES = 48
INTERACTING = 100


def refuse_past(limit: int, found: int, what: str) -> None:
    if found > limit:
        raise InputError(f"{found:,} {what} is past the limit of {limit:,} {what}.")
