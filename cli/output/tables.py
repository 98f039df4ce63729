"""The look of every table in the terminal."""

from rich.table import Column, Table


def table(*headers: str) -> Table:
    """A header that starts with `>` is of numbers. Only names and sentences give way on a narrow screen."""
    columns = [
        Column(each[1:], justify="right", no_wrap=True)
        if each.startswith(">")
        else Column(each, overflow="fold")
        for each in headers
    ]
    return Table(*columns, box=None, header_style="dim", pad_edge=False)
