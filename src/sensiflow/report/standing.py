"""How a monitor stands as a whole. Its state may be `ok` while its model is weak, or its alerts reach nobody."""

from dataclasses import dataclass

from sensiflow.drawing.words import TONES, Tone
from sensiflow.monitoring.status import Status
from sensiflow.report import headlines
from sensiflow.report.labelled import Labelled
from sensiflow.report.shifts import Shift


@dataclass(frozen=True, eq=False)
class Standing:
    status: Status
    labelled: Labelled | None

    @property
    def concern(self) -> str | None:
        """As a headline, the gravest thing that the state does not tell."""
        if self.status.undelivered_alerts:
            return "Alerts are not being delivered"
        if self.labelled and self.labelled.weak:
            return headlines.WEAK
        return headlines.DECAYING if self.labelled and self.labelled.decay else None

    @property
    def tone(self) -> Tone:
        tone = TONES.get(self.status.state, "plain")
        return "warn" if self.concern and tone != "bad" else tone

    @property
    def needs_a_look(self) -> bool:
        return self.tone in ("bad", "warn")

    def headline(self, shift: Shift | None) -> str:
        if self.status.state == "ok":
            return self.concern or "Nothing needs a look"
        return headlines.status_headline(self.status, shift, decaying=False)
