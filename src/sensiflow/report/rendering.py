"""The pages' templates, and the links between pages."""

from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from sensiflow.drawing import curve_figures, figures
from sensiflow.drawing.jinja import environment
from sensiflow.report import headlines, own_charts, pictures, score_sheets


def render(template: str, **values: Any) -> str:
    known = {
        "figures": figures,
        "curve_figures": curve_figures,
        "headlines": headlines,
        "own_charts": own_charts,
        "pictures": pictures,
        "score_sheets": score_sheets,
        "link": link,
        "now": lambda: datetime.now(UTC),
    }
    return environment("sensiflow.report").get_template(template).render(known | values)


def link(page: str, **query: object) -> str:
    """Relative, so that a proxy may add a prefix. Names go in the query, where `/` and `..` mean nothing."""
    given = {key: value for key, value in query.items() if value is not None}
    return f"./{page}?{urlencode(given, quote_via=quote, errors='replace')}".rstrip("?")
