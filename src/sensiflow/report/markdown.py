"""A run's summary and chart, as Prefect's artifacts take them."""

import re
from base64 import b64encode
from threading import Thread
from typing import TYPE_CHECKING

from sensiflow.drawing import words
from sensiflow.drawing.figures import LEADERS
from sensiflow.report import headlines, score_sheets
from sensiflow.report.sheets import Sheet
from sensiflow.result import Result

if TYPE_CHECKING:
    from sensiflow.drift.check import Check
    from sensiflow.store.runs import Run

_MARKUP = re.compile(r"[\\`*_{}\[\]<>#|~&$]|^[-+=]")
_NUMBERED = re.compile(r"^(\d+)([.)])(?= |$)")


def summary(result: Result, run: "Run | None" = None, check: "Check | None" = None) -> str:
    """The verdict with its impact, its shift or its scores, the findings and the ten leaders."""
    verdict = headlines.verdict(result, check)
    findings = [
        f"**{words.FINDINGS[each.kind][0]}.** {escape(each.message)}"
        for each in headlines.findings(result, check)
    ]
    blocks = [
        f"## {escape(verdict.headline)}",
        *map(escape, verdict.reasons),
        *((_impact(check), *_scores(check, result.task), _shares(check)) if check else ()),
        "\n".join(f"- {finding}" for finding in findings),
        *_leaders(result),
        *map(escape, (*(check.notes if check else ()), *result.notes)),
        escape(_about(result, run)),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def chart_uri(result: Result) -> str:
    """The leading shares as an SVG image in a `data:` URI."""
    import vl_convert

    from sensiflow.drawing.charts import share_chart

    image = vl_convert.vegalite_to_svg(share_chart(result).to_dict(validate=False))
    return f"data:image/svg+xml;base64,{b64encode(image.encode()).decode()}"


def warm_up() -> None:
    """Start `chart_uri`'s script engine in a thread. It holds the GIL, so this pays while the caller waits."""
    Thread(target=_load, name="sensiflow-charts").start()


def escape(text: object) -> str:
    """Text that Markdown shows as typed, in a paragraph or a table's cell."""
    return _NUMBERED.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", words.visible(text).strip(" ")))


def _load() -> None:
    import vl_convert

    vl_convert.vegalite_to_svg(
        {"mark": "text", "encoding": {"text": {"value": "a"}}, "data": {"values": [{}]}}
    )


def _table(titles: list[str], rows: list[list[str]], first: str = "Feature") -> str:
    """Its cells are Markdown already."""
    lines = [[first, *titles], [":--", *["--:"] * len(titles)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) if rows else ""


def _impact(check: "Check") -> str:
    impact = headlines.impact(check).head(LEADERS)
    return _table(list(impact), [list(map(escape, row)) for row in impact.itertuples()])


def _scores(check: "Check", task: str) -> list[str]:
    whose = escape(score_sheets.whose(check.comparison)) if check.comparison else ""
    return [whose, *map(_sheet, score_sheets.of_check(check, task))]


def _sheet(sheet: Sheet) -> str:
    first, *titles = map(escape, sheet.titles)
    rows = [[escape(text) for text in (each.label, *each.cells)] for each in sheet.entries]
    return _table(titles, rows, first)


def _shares(check: "Check") -> str:
    """Of the features that shifted, or at the gate of those that moved most."""
    if check.table is None:
        return ""
    sides = headlines.sides(check)
    names = check.table.index if check.comparison else check.shifted
    shares = check.table.loc[list(names[:LEADERS]), list(sides)]
    rows = [
        [escape(name), *(escape(words.percent(each)) for each in row)] for name, *row in shares.itertuples()
    ]
    return _table(list(sides.values()), rows, "Share" if check.comparison else "Feature")


def _leaders(result: Result) -> list[str]:
    leaders, rest = result.table.iloc[:LEADERS], result.table.iloc[LEADERS:]
    labelled = "importance" in leaders
    figures = ["sensitivity", "importance", "ratio"] if labelled else ["sensitivity"]
    titles, rows = ["Share", "95% interval", *map(str.capitalize, figures)], []
    for name, row in leaders.to_dict("index").items():
        cells = [
            f"{name} {words.SCREENED}" if row["stage"] == 1 else name,
            words.percent(row["share"]),
            words.between(row["share_low"], row["share_high"], words.points),
            *(words.figure(row[column]) for column in figures),
        ]
        rows.append([escape(cell) for cell in cells])
    if len(rest):
        total = escape(words.percent(rest["share"].sum(min_count=1)))
        rows.append([f"*{words.counted(len(rest), 'other feature')}*", total, *[""] * (len(titles) - 1)])
    table = _table(titles, rows)
    return [table, words.SCREENED_NOTE] if (leaders["stage"] == 1).any() else [table]


def _about(result: Result, run: "Run | None") -> str:
    settings = result.settings
    how = (
        f"Measured on {words.counted(result.scores.rows, 'row')}: perturbation {settings.perturbation}, "
        f"metric {settings.metric}, route {result.plan.route}, seed {settings.seed}."
    )
    if run is None:
        return how
    version = f", model version {run.version}" if run.version else ""
    return f"Monitor {run.monitor}, run {run.run_id}{version}. {how}"
