"""Our errors, and the wording that their messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The input is at fault, so trying again will not help.

    The message says what arrived, what was expected and what to do. It holds no password and no data row.
    """


def closest(name: object, known: Iterable[object]) -> str:
    """A sentence to append that names the nearest known name, or nothing if none is near."""
    spellings = {str(each).casefold(): str(each) for each in known}
    near = get_close_matches(str(name).casefold(), spellings, n=1, cutoff=0.5)
    return f" Closest: '{spellings[near[0]]}'." if near else ""


def listed(names: Iterable[object], most: int = 5) -> str:
    """Names for a sentence: `'a', 'b' and 3 more`."""
    words = [f"'{name}'" for name in names]
    if len(words) > most:
        words[most:] = [f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


class RunError(RuntimeError):
    """A failure that is not the input's fault. Its message holds no password and no data row."""
