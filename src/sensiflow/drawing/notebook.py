"""A result in a notebook. It has no script, so it survives export and untrusted viewers."""

from sensiflow.drawing.figures import Drawable
from sensiflow.drawing.jinja import environment

ROWS = 20


def notebook_html(result: Drawable) -> str:
    return (
        environment("sensiflow.drawing")
        .get_template("notebook.html")
        .render(result=result, shown=result.table.iloc[:ROWS], rest=result.table.iloc[ROWS:])
    )
