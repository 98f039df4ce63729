"""What is perturbed as one: a column, or a group of columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from sensiflow.errors import InputError, closest


@dataclass(frozen=True)
class Feature:
    name: str
    columns: tuple[int, ...]


def choose_features(
    names: Sequence[str], wanted: Sequence[Any] | None, groups: Mapping[str, Sequence[Any]]
) -> tuple[Feature, ...]:
    """The groups, and each column that is in none; or those of them that are wanted."""
    position = {name: column for column, name in enumerate(names)}
    grouped = [
        Feature(name, tuple(sorted({find_column(each, position, f"The group '{name}'") for each in members})))
        for name, members in groups.items()
    ]
    taken = {column for group in grouped for column in group.columns}
    for group in grouped:
        if not group.columns:
            raise InputError(f"The group '{group.name}' has no columns.")
        if group.name in position and position[group.name] not in taken:
            raise InputError(
                f"The group '{group.name}' has the name of a column outside it. Rename the group."
            )
    single = [Feature(name, (column,)) for column, name in enumerate(names) if column not in taken]
    features = sorted([*grouped, *single], key=lambda feature: feature.columns)
    if wanted is None:
        return tuple(features)
    if not wanted:
        raise InputError("features is empty. Name some, or leave it out to measure all.")
    return tuple(compress(features, are_asked_for(features, wanted, names, "features")))


def are_asked_for(
    features: Sequence[Feature], wanted: Sequence[Any], names: Sequence[str], asker: str
) -> list[bool]:
    """Asking for a group's column asks for the group."""
    position, own = {name: at for at, name in enumerate(names)}, {feature.name for feature in features}
    columns = {find_column(each, position, asker) for each in wanted if each not in own}
    return [each.name in wanted or not columns.isdisjoint(each.columns) for each in features]


def groups_among(groups: Mapping[str, Sequence[Any]], names: Sequence[str]) -> dict[str, Any]:
    """A result's groups as a setting for a table, as far as that has their columns."""
    present = {name: [each for each in group if each in names] for name, group in groups.items()}
    return {name: group for name, group in present.items() if group}


def with_channels(
    groups: Mapping[str, Sequence[Any]], channels: Mapping[str, Sequence[str]]
) -> dict[str, Sequence[Any]]:
    """A group may name channels. Each channel that none names is a group of its own."""
    named = {
        name: [column for each in members for column in channels.get(each, [each])]
        for name, members in groups.items()
    }
    taken = {column for columns in named.values() for column in columns}
    rest = {name: [each for each in columns if each not in taken] for name, columns in channels.items()}
    return {name: columns for name, columns in rest.items() if columns} | named  # type: ignore[operator]


def find_column(name: Any, position: Mapping[str, int], asker: str) -> int:
    """A column by its name, or else by its position."""
    if str(name) in position:
        return position[str(name)]
    if not isinstance(name, str) and name in range(len(position)):
        return int(name)
    raise InputError(
        f"{asker} names '{name}', which is not one of the model's columns.{closest(name, position)}"
    )


def group_name(names: Sequence[str]) -> str:
    return " + ".join(names if len(names) <= 3 else [*names[:2], f"{len(names) - 2} more"])
