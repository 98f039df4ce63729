"""Who hears what. An entry of `alert` names its URLs, and may begin with the verdicts that they take."""

import re
from dataclasses import dataclass

from sensiflow.errors import InputError, closest, listed

TOPICS = {
    "drifted": ("drift", "feature"),
    "degraded": ("performance",),
    "shifted": ("shift",),
    "failed": ("failure", "feed", "comparison", "labels"),
    "stopped": ("gate",),
    "digest": ("digest",),
}
_UNLESS_SAID = ("drifted", "degraded", "failed", "stopped")
_WITH_VERDICTS = re.compile(r"([A-Za-z, ]+)=\s*(.+)")


@dataclass(frozen=True, repr=False)
class Destination:
    reference: str
    verdicts: tuple[str, ...]

    @classmethod
    def parse(cls, entry: str, *, shifts: bool = False) -> "Destination":
        """Such as `env:CHAT` or `drifted,failed=env:PAGER`. `shifts` adds those to an entry that names none."""
        if not (match := _WITH_VERDICTS.fullmatch(entry)):
            return cls(entry, (*_UNLESS_SAID, "shifted") if shifts else _UNLESS_SAID)
        verdicts = tuple(word.strip() for word in match[1].split(","))
        for word in verdicts:
            if word not in TOPICS:
                raise InputError(
                    f"An alert's entry names {word!r}, but it may name {listed(TOPICS, 6)}."
                    f"{closest(word, TOPICS)}"
                )
        return cls(match[2], verdicts)

    @property
    def topics(self) -> set[str]:
        return {topic for verdict in self.verdicts for topic in TOPICS[verdict]}
