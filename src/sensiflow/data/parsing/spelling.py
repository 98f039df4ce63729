"""When two spellings are the same name, label or category."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

TRUTH = {"true": 1, "false": 0, "yes": 1, "no": 0}
NO_VALUE = frozenset(
    {"", "?", "-", "--", ".", "\N{EN DASH}", "\N{EM DASH}", "\\n", "na", "n/a", "n.a.", "nan", "none", "null"}
    | {"<na>", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
"""As `plain` spells them."""


def plain(word: object) -> str:
    """A word without the differences of case, spacing and accents' encoding that exports and typing bring."""
    return " ".join(unicodedata.normalize("NFKC", str(word)).casefold().split())


def plain_name(name: object) -> str:
    """LightGBM and ONNX also turn spaces and punctuation into underscores."""
    return re.sub(r"[\W_]+", "_", plain(name)).strip("_") or str(name)


def meaning(value: Any) -> Any:
    """The same for 'TRUE', True, '1.0' and 1."""
    word = plain(value).rstrip(".")
    try:
        return float(TRUTH.get(word, word))
    except ValueError:
        return word


def by_meaning(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    """A look-up by the meaning of each pair's first part, without the meanings that several share."""
    found: dict[Any, list[Any]] = {}
    for word, value in pairs:
        found.setdefault(meaning(word), []).append(value)
    return {key: values[0] for key, values in found.items() if len(values) == 1}
