"""What we know of each ML library. A file here that defines `LIBRARY` is all that it takes to add one."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from sensiflow.models.library import Library

_UNKNOWN = Library()


@cache
def by_package() -> dict[str, Library]:
    modules = (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__))
    found = (module.LIBRARY for module in modules if hasattr(module, "LIBRARY"))
    return {package: library for library in found for package in library.packages}


def named(package: str) -> Library:
    return by_package().get(package, _UNKNOWN)


def library_for(model: Any) -> Library:
    """That of the model's class, or the standard library that the class derives from."""
    found = [named(base.__module__.partition(".")[0]) for base in type(model).__mro__]
    return next((each for each in found if each.standard), found[0])
