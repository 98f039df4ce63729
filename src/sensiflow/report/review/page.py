"""A review as users get it: its answers, and the file."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from sensiflow.drawing import words
from sensiflow.drawing.figures import LEADERS, Figure, paired_bars
from sensiflow.report import score_sheets
from sensiflow.report.page import write_page
from sensiflow.report.review.answers import Answer, answers
from sensiflow.report.review.contents import Challenger, Contents
from sensiflow.report.sheets import Sheet

_SIDES = "The model", "The challenger"
_MEANINGS = {
    "brier": "The brier score is the mean squared gap between the predicted chances and what happened.",
    "r2": "r2 is the part of the outcome's variation that the model foresees: 1 is perfect, and 0 is a guess.",
    "accuracy": "Accuracy is the part of the rows whose class the model gets right.",
    "roc_auc": "roc_auc is how often the model ranks a row that has the outcome above one that has not.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Review(Contents):
    @property
    def answers(self) -> list[Answer]:
        return answers(self)

    @property
    def subject(self) -> str:
        result, scores = self.result, self.result.scores
        rows = words.counted(scores.rows, "row")
        does = f"predicts '{self.target}'" if self.target else f"does {result.task}"
        drawn = f", drawn from {scores.table_rows:,}" if scores.table_rows > scores.rows else ""
        return (
            f"A model that {does} from {words.counted(len(result.table), 'feature')}, tried on {rows}{drawn}."
        )

    @property
    def score_name(self) -> str:
        scores = self.result.scores
        return score_sheets.score_name(self.result.settings.metric, scores.score, scores.loss)

    @property
    def metric_meaning(self) -> str | None:
        return _MEANINGS.get(str(self.result.settings.metric))

    def write(self, path: str | os.PathLike[str], title: str = "Model review") -> Path:
        """One HTML file that needs no network."""
        sheets, bars = [], None
        if isinstance(self.challenger, Challenger):
            sheets, bars = self._sheets(self.challenger), self._bars(self.challenger)
        return write_page(path, "review.html", review=self, title=title, sheets=sheets, bars=bars)

    def _sheets(self, challenger: Challenger) -> list[Sheet]:
        figures = score_sheets.side_by_side(challenger.comparison, self.result.task)
        return [replace(sheet, titles=(sheet.titles[0], *_SIDES)) for sheet in figures]

    def _bars(self, challenger: Challenger) -> Figure:
        tables = {"model": self.result.table, "challenger": challenger.result.table}
        largest = pd.concat([table["share"] for table in tables.values()], axis=1).max(axis=1)
        return paired_bars(tables, "share", largest.nlargest(LEADERS).index.tolist())

    def __repr__(self) -> str:
        return "\n".join(f"{each.question} {each.text}" for each in self.answers)
