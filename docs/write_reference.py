"""Writes the parts of docs/reference/ that come from the code: `python docs/write_reference.py`.

Each page keeps its own text down to `MARK`, and all below it is written anew.
"""

import json
from collections import defaultdict
from dataclasses import fields
from pathlib import Path

from sensiflow.cli.app import app
from sensiflow.flows.config.keys import MONITOR, TRIGGER
from sensiflow.options.reading import ReadOptions
from sensiflow.options.settings import Settings

FOLDER = Path(__file__).parent / "reference"
MARK = "<!-- The rest is written from the code by docs/write_reference.py. -->"
COMMANDS = [name for name in app if not name.startswith("-")]
OWN_GROUPS = ("Arguments", "Parameters")


def pages():
    """Each page's path, and the text that it should have."""
    for name, write in {"options.md": options, "configuration.md": keys}.items():
        head = (FOLDER / name).read_text().partition(MARK)[0]
        yield FOLDER / name, "\n\n".join([head + MARK, *write(head)]) + "\n"


def options(head):
    """A section for each command, and one for each group of options that several commands share."""
    groups = {command: grouped(command) for command in COMMANDS}
    shared = {title: rows for title, rows in groups["audit"].items() if title not in OWN_GROUPS}
    yield table(["Command", "Job"], [(f"[`{name}`](#sensiflow-{name})", app[name].help) for name in COMMANDS])
    for command, own in groups.items():
        taken = [title for title, rows in own.items() if shared.get(title) == rows]
        rest = [row for title, rows in own.items() if title not in taken for row in rows]
        yield f"## sensiflow {command}"
        yield app[command].help
        if rest:
            yield table(["Option", "Default", "Meaning"], rest)
        if taken:
            links = ", ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in taken)
            yield f"It also takes the options under {links}."
    for title, rows in shared.items():
        yield f"## {title}"
        yield table(["Option", "Default", "Meaning"], rows)


def keys(head):
    """The keys that the page's own table leaves out. They are options of `audit`, and mean what those do."""
    options = {each.names[0].removeprefix("--").replace("-", "_"): each for each in arguments("audit")}
    described = " ".join(line.split("|")[1] for line in head.splitlines() if line.startswith("|"))
    left = {key for key in MONITOR.model_fields if f"`{key}`" not in described}
    left |= {key for key in TRIGGER.model_fields if f"`trigger.{key}`" not in described} - set(
        MONITOR.model_fields
    )
    for title, kind in {"Keys for measuring": Settings, "Keys for reading the table": ReadOptions}.items():
        rows = [key_row(each, options[each.name]) for each in fields(kind) if each.name in left]
        left -= {each.name for each in fields(kind)}
        yield f"## {title}"
        yield table(["Key", "Default", "Meaning"], rows)
    assert not left, f"Describe {left} in configuration.md."


def key_row(field, argument):
    """A key has the library's values, where a command may spell them otherwise: true, and not yes."""
    default = "" if field.default is None else f"`{json.dumps(field.default)}`"
    is_flag = isinstance(field.default, bool)
    return f"`{field.name}`", default, meaning(argument) + ("" if is_flag else choices(argument))


def arguments(command):
    return [each for each in app[command].assemble_argument_collection(parse_docstring=True) if each.show]


def grouped(command):
    groups = defaultdict(list)
    for argument in arguments(command):
        groups[argument.parameter.group[0].name].append(option_row(argument))
    return groups


def option_row(argument):
    name, default = argument.names[0], argument.field_info.default
    has_negative = default is True or argument.field_info.annotation == bool | None
    names = f"`{name}`, `--no-{name[2:]}`" if has_negative else f"`{name}`"
    if argument.required:
        shown = "required"
    elif default is True:
        shown = "on"
    else:
        shown = "" if default is None or default is False or default == () else f"`{default}`"
    return names, shown, meaning(argument) + choices(argument)


def meaning(argument):
    return " ".join((argument.parameter.help or "").split()).replace("|", r"\|")


def choices(argument):
    words = [f"`{each}`" for each in argument.get_choices() or ()]
    if len(words) > 1:
        return f" It may be {', '.join(words[:-1])} or {words[-1]}."
    return f" It may be {words[0]}." if words else ""


def table(headings, rows):
    lines = [f"| {' | '.join(row)} |" for row in [headings, *rows]]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text)
