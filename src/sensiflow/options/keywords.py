"""The public functions take each option as a keyword. Their signatures are made from the options' definitions."""

from collections.abc import Callable, Mapping
from dataclasses import MISSING, fields
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar

from sensiflow.errors import InputError, closest

Options = TypeVar("Options")


def with_keywords(leading: Callable[..., Any], *kinds: Any) -> Signature:
    """A function's named parameters, and then each option of these kinds that it does not name itself."""
    own = {
        name: each
        for name, each in signature(leading).parameters.items()
        if each.kind is not each.VAR_KEYWORD
    }
    options = [
        Parameter(
            field.name,
            Parameter.KEYWORD_ONLY,
            default=Parameter.empty if field.default is MISSING else field.default,
            annotation=field.type,
        )
        for kind in kinds
        for field in fields(kind)
        if field.name not in own
    ]
    return Signature([*own.values(), *options])


def bind(function: str, known: Signature, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments by name. An orchestrator's own complaint about a wrong call would quote them, rows and all."""
    for name in kwargs:
        if name not in known.parameters:
            raise InputError(f"{function} has no option '{name}'.{closest(name, known.parameters)}")
    try:
        return known.bind(*args, **kwargs).arguments
    except TypeError as error:
        raise InputError(f"Call {function}(model, data, y=None, *, name, ...): {error}.") from None


def chosen(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """One kind of options, out of a mapping that holds all kinds."""
    names = [each.name for each in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: given[name] for name in names if name in given})
