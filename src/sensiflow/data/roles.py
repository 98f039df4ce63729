"""Which of a table's columns are the model's, and which hold labels, keys, weights, units and times."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sensiflow import limits
from sensiflow.data.beside import FURTHER_TARGET
from sensiflow.data.header import NAMELESS, Header, Match
from sensiflow.errors import InputError, listed
from sensiflow.models.signature import Signature
from sensiflow.options.reading import ROLES, ReadOptions
from sensiflow.options.settings import SEGMENT


@dataclass(frozen=True)
class Roles:
    features: Match
    target: int | None
    time: int | None
    beside: dict[str, int]
    """The other roles that were given."""
    spare: dict[int, str]
    """The names of the columns that have no job and were not dropped."""
    keys: list[int]
    """The columns on which labels are to be joined. None are read while the labels have a delay."""

    @property
    def has_several_targets(self) -> bool:
        return any(role.startswith(FURTHER_TARGET) for role in self.beside)

    @property
    def positions(self) -> list[int]:
        others = (self.target, self.time, *self.beside.values())
        return sorted({*self.features.positions, *(at for at in others if at is not None)})


def assign_roles(
    header: Header,
    signature: Signature,
    options: ReadOptions,
    named: bool = True,
    segments: Sequence[str] = (),
) -> Roles:
    """`named` is False for a table with no header, whose columns must be the model's in order."""
    limits.refuse_past(limits.COLUMNS, len(header.names), "columns")
    given = {role: getattr(options, role) for role in ROLES}
    targets = [] if options.labels_key else target_names(header, options)
    given["target"] = targets[0] if targets else None
    given |= {f"{FURTHER_TARGET}{at}": name for at, name in enumerate(targets[1:], start=2)}
    places = {
        role: None if name is None else _place(header, str(name), role.split()[0], named)
        for role, name in given.items()
    }
    aside = {at for at in places.values() if at is not None}
    aside |= {header.require(name, "--drop") for name in options.drop or ()}
    keys = [] if options.labels_delay else options.labels_key or []
    key_places = [_place(header, name, "labels-key", named) for name in keys]
    aside |= {*key_places, *_of_the_labels(header, options)}
    by_name = named and signature.names
    if not by_name and signature.width and (extra := len(header.names) - len(aside) - signature.width) > 0:
        aside |= set(sorted({at for at in map(header.find, segments) if at is not None} - aside)[-extra:])
    features = header.match(signature, aside) if by_name else _by_position(header, signature, aside, places)
    for role, at in places.items():
        if role.startswith("target") and at in features.positions:
            raise InputError(f"--target names '{given[role]}', which is one of the model's own inputs.")
    if not features.positions:
        raise InputError(f"{header.table} has no columns left for the model.")
    target, time = places.pop("target"), places.pop("time")
    beside = {role: at for role, at in places.items() if at is not None}
    beside |= {
        SEGMENT + name: header.require(name, "--segments") for name in segments if name not in features.names
    }
    return Roles(features, target, time, beside, header.spare(features, aside), key_places)


def target_names(header: Header, options: ReadOptions) -> list[str]:
    """Commas set several apart, unless one column has that very name."""
    if options.target is None:
        return []
    target = str(options.target)
    return [target] if "," not in target or header.find(target) is not None else target.split(",")


def _of_the_labels(header: Header, options: ReadOptions) -> set[int]:
    """The keys, and a column of the label's name, which a table may hold empty until the labels come."""
    names = (*options.labels_key, *target_names(header, options)) if options.labels_key else ()
    return {at for name in names if (at := header.find(name)) is not None}


def _place(header: Header, name: str, role: str, named: bool) -> int:
    if not named and not re.fullmatch(r"-?\d+", name) and name not in header.names:
        raise InputError(
            f"{header.table} has no header, so --{role} must be a position (0 is the first column, -1 the last), "
            "or --columns must name the columns."
        )
    return header.require(name, f"--{role}")


def _by_position(
    header: Header, signature: Signature, aside: set[int], places: dict[str, int | None]
) -> Match:
    nameless = {at for at, name in enumerate(header.names) if NAMELESS.fullmatch(name)} - aside
    if signature.width == len(header.names) - len(aside):
        nameless = set()
    match = header.match(Signature(), aside | nameless)
    if nameless:
        match = replace(match, notes=("Left out, as they have no name: a saved index or an empty column.",))
    if signature.width not in (None, len(match.positions)):
        hint = "" if places["target"] is not None else " Give the labels' column with --target."
        raise InputError(
            f"{header.table} has {len(match.positions):,} columns for the model ({listed(match.names, 4)}), but it "
            f"takes {signature.width:,}, by position.{hint} Leave other columns out with --drop."
        )
    if signature.width is not None:
        match = replace(match, notes=(*match.notes, "The columns were given to the model by position."))
    return replace(match, names=signature.names or match.names)
