"""A result in a notebook. It has no script, so it survives export and untrusted viewers."""

from sensiflow.report.rendering import render
from sensiflow.result import Result

ROWS = 20


def notebook_html(result: Result) -> str:
    return render(
        "notebook.html", result=result, shown=result.table.iloc[:ROWS], rest=result.table.iloc[ROWS:]
    )
