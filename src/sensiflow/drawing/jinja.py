"""Jinja with escaping on, and our words for numbers."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sensiflow.drawing import words


@cache
def environment(package: str) -> Environment:
    """For the `templates` folder of a package."""
    made = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = (words.points, words.percent, words.figure, words.counted, words.moment, words.span)
    made.filters.update({each.__name__: each for each in filters})
    made.globals.update(words=words)
    made.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return made


def _shown(value: Any) -> Any:
    return words.in_order(words.visible(value)) if type(value) is str else value
