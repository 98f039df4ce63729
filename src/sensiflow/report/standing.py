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
    def doubts(self) -> Labelled | None:
        """What the labels say of a model that still serves."""
        return None if self.status.state == "retired" else self.labelled

    @property
    def concern(self) -> str | None:
        """As a headline, the gravest thing that the state does not tell."""
        if self.status.undelivered_alerts:
            return "Alerts are not being delivered"
        if self.doubts and self.doubts.weak:
            return headlines.WEAK
        return headlines.DECAYING if self.doubts and self.doubts.decay else None

    @property
    def tone(self) -> Tone:
        if self._is_taken_on:
            return "warn"
        tone = TONES.get(self.status.state, "plain")
        return "warn" if self.concern and tone != "bad" else tone

    @property
    def needs_a_look(self) -> bool:
        if self._is_taken_on:
            return bool(self.status.undelivered_alerts)
        return self.tone in ("bad", "warn")

    @property
    def _is_taken_on(self) -> bool:
        """An acknowledged episode says nothing of a run that failed since."""
        return self.status.is_acknowledged and self.status.state in headlines.EPISODE_STATES.values()

    def headline(self, shift: Shift | None) -> str:
        if self.status.state == "ok":
            return self.concern or "Nothing needs a look"
        return headlines.status_headline(self.status, shift, decaying=False)
