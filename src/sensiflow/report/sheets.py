"""A small table in words, which the pages, Markdown and the terminal each lay out in their own way."""

from collections.abc import Iterable
from dataclasses import dataclass

from sensiflow.drawing.words import MISSING


@dataclass(frozen=True)
class Entry:
    name: str
    cells: tuple[str, ...]
    about: str = ""
    """What the figure is, or which way is better."""

    @property
    def label(self) -> str:
        return f"{self.name}: {self.about}" if self.about else self.name


@dataclass(frozen=True)
class Sheet:
    titles: tuple[str, ...]
    """Of the entries' names, and then of each cell."""
    entries: tuple[Entry, ...]


def sheet(titles: Iterable[str], entries: Iterable[Entry]) -> list[Sheet]:
    """Without the entries that have no figure, and no sheet at all where none has."""
    known = tuple(entry for entry in entries if set(entry.cells) != {MISSING})
    return [Sheet(tuple(titles), known)] if known else []
