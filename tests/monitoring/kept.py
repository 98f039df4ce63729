"""A monitor of made-up results, with the means to keep it up."""

from dataclasses import replace

from made_results import USUAL, day, made

from sensiflow import History
from sensiflow.monitoring.alerts import Audience
from sensiflow.monitoring.monitor import Monitor
from sensiflow.monitoring.replay import replay
from sensiflow.monitoring.status import status
from sensiflow.monitoring.upkeep import Upkeep
from sensiflow.store.runs import Origin

SHIFTED = USUAL | {"age": 60.0}


def result(weights=USUAL, *, gaps=None, loss=None, **options):
    """`gaps` has the missing part of some features."""
    plain = made(weights, labels=loss is not None, **options)
    changed = {name: replace(plain.summaries[name], missing=part) for name, part in (gaps or {}).items()}
    scores = plain.scores if loss is None else replace(plain.scores, loss=loss, score=-loss)
    return replace(plain, summaries=plain.summaries | changed, scores=scores)


class Kept:
    def __init__(self, url, **audience):
        self.history, self.days, self._heard = History(url), 0, 0
        self.monitor = Monitor(self.history, "churn", Audience(**audience))
        self.upkeep = Upkeep(self.history, "churn", note="As agreed")

    def audit(self, *weights, at=None, count=1, key=None, **options):
        """The next day, or day `at` again."""
        for _ in range(count):
            number = self.days if at is None else at
            self.days = max(self.days, number + 1)
            measured = result(*weights, data=f"{number} {weights} {options}", **options)
            run = self.monitor.record(measured, Origin(window=day(number), key=key)).run
        return run

    def news(self):
        """The alerts since the last call."""
        new = self.monitor.alerts()[self._heard :]
        self._heard += len(new)
        return [f"{alert.topic}.{alert.kind}" for alert in new]

    @property
    def status(self):
        return status(self.history, "churn")

    @property
    def verdicts(self):
        return self.history.runs("churn")["verdict"].tolist()

    def assert_replays_as_it_was(self, **options):
        again = replay(self.history, "churn", **options)
        assert again.came and told(again.would_come) == told(again.came)


def told(alerts):
    return [(each.run_id, each.event, each.title, each.features) for each in alerts]
