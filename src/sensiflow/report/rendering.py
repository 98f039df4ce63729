"""The one Jinja environment, with escaping on."""

from datetime import UTC, datetime
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from sensiflow.report import figures, words


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def link(page: str, **query: object) -> str:
    """Relative, so that a proxy may add a prefix. Names go in the query, where `/` and `..` mean nothing."""
    given = {key: value for key, value in query.items() if value is not None}
    return f"./{page}?{urlencode(given, quote_via=quote, errors='replace')}".rstrip("?")


def _shown(value: Any) -> Any:
    return words.visible(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("sensiflow.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = (words.points, words.percent, words.figure, words.counted, words.moment, words.span)
    environment.filters.update({each.__name__: each for each in filters})
    environment.globals.update(words=words, figures=figures, link=link, now=lambda: datetime.now(UTC))
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment
