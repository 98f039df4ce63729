"""Where a retrain may say that its model lies. Loading a model can run code, so nothing else is loaded."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sensiflow.errors import InputError, listed
from sensiflow.models.loading import pin
from sensiflow.options.references import is_reference
from sensiflow.privacy import scrub

_REMOTE = re.compile(r"(models|runs):/|.*://")
# No dots alone, escapes, wildcards, queries or chained URLs: a server or fsspec would read them as a way out.
_PLAIN_STEPS = re.compile(r"(?:/\w[\w.=+@-]*)+/?")
_ALIAS = re.compile(r"@[\w-]+")


@dataclass(frozen=True)
class Places:
    allowed: tuple[str, ...]
    """Folders, files, the beginnings of URLs, registered models and functions."""
    folder: Path
    """Where a relative path starts."""

    @classmethod
    def of(cls, given: Sequence[str], folder: Path) -> "Places":
        if not given or not all(given):
            raise InputError('models must name a place where new models lie, as in models = ["models/"].')
        for place in given:
            if is_reference(place) or place.startswith("file:") or "*" in place or place.endswith("://"):
                raise InputError(
                    f"models holds {place!r}, but a place is a folder's or a file's path, the beginning of a "
                    "URL with its host or bucket, models:/NAME or module:function, with no wildcard."
                )
        return cls(tuple(map(pin, given)), folder)

    def admit(self, model: str) -> str:
        """The reference to load, with links and `..` resolved."""
        if _REMOTE.match(model):
            if any(_under(place, model) for place in self.allowed if _REMOTE.match(place)):
                return model
        elif model.isprintable() and not is_reference(model):
            folders = [Path(os.path.realpath(place)) for place in self.allowed if Path(place).is_absolute()]
            path = Path(os.path.realpath(self.folder / model))
            inside = any(path.is_relative_to(folder) for folder in folders)
            # What is not there might be read as file.py:function.
            if inside and os.path.exists(path):  # noqa: PTH110  Path.exists raises on a name that is too long.
                return str(path)
            for code in (model, str(self.folder / model)):
                if code in self.allowed:
                    return code
            if inside:
                raise InputError(f"There is no file {path} where the monitor runs.")
        raise InputError(
            f"The model {scrub(model)[:200]!r} was not loaded, as it lies outside the places that the monitor "
            f"allows: {listed(self.allowed)}. Move it there, or add its place to the trigger's models."
        )


def _under(place: str, model: str) -> bool:
    stem = place.removesuffix("/")
    if not model.startswith(stem):
        return False
    rest = model.removeprefix(stem)
    return not rest or bool(
        _PLAIN_STEPS.fullmatch(rest) or (stem.startswith("models:/") and _ALIAS.fullmatch(rest))
    )
