"""The table that a fitted model expects."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(eq=False)
class Signature:
    """Columns are known by their position in the model's order. One in no set below may hold anything."""

    names: tuple[str, ...] | None = None
    width: int | None = None
    renames: bool = False
    """The library altered the names that it was given, and does not check them."""
    by_position: bool = False
    """The names come from a signature, and the model itself was trained on an array."""
    unused: set[str] = field(default_factory=set)
    """Columns that the model drops, and can do without."""
    numbers: set[int] = field(default_factory=set)
    texts: set[int] = field(default_factory=set)
    categories: dict[int, Sequence[Any]] = field(default_factory=dict)
    """The values that the model knows. A missing value among them means that it expects some."""
    coded: set[int] = field(default_factory=set)
    """Columns that must arrive as pandas categories."""
    rigid: bool = False
    """The type of a coded column may list no category beyond the model's."""
    garbled: dict[int, Sequence[bytes]] = field(default_factory=dict)
    """Categories that only the table's values can complete."""
    unplaced: Sequence[Sequence[Any]] = ()
    """The categories of coded columns, in order, where the model does not say which columns they are."""
    hashed: set[int] = field(default_factory=set)
    """Columns of categories that the model keeps no list of."""

    def by_name(self, names: Sequence[str]) -> dict[int, str]:
        """The name of each position, given the matched columns, among which unused ones may be absent."""
        if self.names is not None and len(self.names) != len(names):
            present = set(names)
            return {at: name for at, name in enumerate(self.names) if name in present}
        return dict(enumerate(names))
