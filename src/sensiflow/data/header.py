"""Finds the model's columns among a table's, whatever their order, case or spacing."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sensiflow.data.few_values import UNFIT, spelled
from sensiflow.data.parsing.spelling import plain, plain_name
from sensiflow.errors import InputError, closest, listed
from sensiflow.models.signature import Signature

# In a file of another format, what passes for the header may be a row of data.
_LIKE_A_NAME = re.compile(r"[^\"{}@]{1,100}")
NAMELESS = re.compile(r"Unnamed: \d+")


@dataclass(frozen=True)
class Match:
    positions: tuple[int, ...]
    """The table's columns that the model takes, in the model's order."""
    names: tuple[str, ...]
    notes: tuple[str, ...]


class Header:
    """A table's column names. `table` is what messages call it."""

    def __init__(self, names: Sequence[str], table: str) -> None:
        self.names = tuple(names)
        self.table = table
        self._indexes: list[dict[str, list[int]]] = []

    def find(self, name: str, taken: Collection[int] = ()) -> int | None:
        """The position of the column of that name, or failing that of the one spelled nearly so."""
        for level, spell in enumerate((str, plain, plain_name)):
            if level == len(self._indexes):
                self._indexes.append({})
                for position, each in enumerate(self.names):
                    self._indexes[level].setdefault(spell(each), []).append(position)
            found = [each for each in self._indexes[level].get(spell(name), ()) if each not in taken]
            if len(found) > 1:
                raise InputError(
                    f"{self.table} has duplicate column names: {len(found)} columns could be '{name}'. "
                    "Give each column a name of its own."
                )
            if found:
                return found[0]
        return None

    def require(self, name: str, option: str) -> int:
        """The position of the column that an option gives, by name or by position."""
        position = self.find(name)
        if position is not None:
            return position
        if re.fullmatch(r"-?\d+", name) and -len(self.names) <= int(name) < len(self.names):
            return int(name) % len(self.names)
        hint = closest(name, self.names) or f" It has {listed(self.names, 8)}."
        raise InputError(f"{self.table} has no column '{name}', which {option} names.{hint}")

    def match(self, signature: Signature, aside: Collection[int] = ()) -> Match:
        """`aside` are the columns with another job, which the model gets only if it names them."""
        if signature.names is None:
            positions = [each for each in range(len(self.names)) if each not in aside]
            return Match(tuple(positions), self._distinct([self.names[each] for each in positions]), ())
        if signature.names == self.names:
            return Match(tuple(range(len(self.names))), self._distinct(self.names), ())
        found = self._find_all(signature.names)
        taken = set(found.values())
        extra = [name for at, name in enumerate(self.names) if at not in taken and at not in aside]
        if lacking := [
            name for name in signature.names if name not in found and name not in signature.unused
        ]:
            word = "column" if len(lacking) == 1 else "columns"
            raise InputError(
                f"{self.table} has no {word} {listed(lacking)}, which the model needs."
                f"{closest(lacking[0], (name for name in extra if _LIKE_A_NAME.fullmatch(name)))}"
            )
        names = [self._spelling(name, found[name], signature) for name in found]
        notes = [f"Left out, as the model does not take them: {listed(extra)}."] if extra else []
        if respelled := [
            self.names[at] for name, at in zip(names, found.values(), strict=True) if name != self.names[at]
        ]:
            notes.append(f"Matched to the model's columns despite their spelling: {listed(respelled)}.")
        if list(found.values()) != sorted(taken):
            notes.append("The columns were put in the model's order.")
        return Match(tuple(found.values()), tuple(names), tuple(notes))

    def spare(self, features: Match, aside: Collection[int] = ()) -> dict[int, str]:
        """The names, by position, of the columns without a job that a message could name beyond doubt."""
        taken = {*features.positions, *aside}
        counts = Counter((*self.names, *features.names))
        return {
            at: name
            for at, name in enumerate(self.names)
            if at not in taken and counts[name] == 1 and _is_name(name)
        }

    def _find_all(self, wanted: Sequence[str]) -> dict[str, int]:
        # Exact names go first, so that a missing 'Age' cannot take the column of 'age'.
        present = set(self.names)
        found: dict[str, int] = {}
        taken: set[int] = set()
        for name in sorted(wanted, key=lambda name: name not in present):
            if (position := self.find(name, taken)) is not None:
                found[name] = position
                taken.add(position)
        return {name: found[name] for name in wanted if name in found}

    def _spelling(self, name: str, position: int, signature: Signature) -> str:
        own = self.names[position]
        return own if signature.renames and re.sub(r"\W", "_", own) == re.sub(r"\W", "_", name) else name

    def _distinct(self, names: Sequence[str]) -> tuple[str, ...]:
        if len(set(names)) < len(names):
            twice = [name for name, count in Counter(names).items() if count > 1]
            raise InputError(
                f"{self.table} has duplicate column names: {listed(twice)}. Give each its own name."
            )
        return tuple(names)


def _is_name(name: str) -> bool:
    return bool(name.strip()) and not NAMELESS.fullmatch(name) and spelled(name) != UNFIT
