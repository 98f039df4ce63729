"""Names and histories that the pages must cope with."""

from dataclasses import replace

from made_results import USUAL, day, made

from sensiflow import History
from sensiflow.monitoring.monitor import Monitor
from sensiflow.result_parts import Curve, Finding, Line
from sensiflow.store.runs import Origin

ODD_MONITOR = '=../<b>"a&b"</b>?x=1#\\n'
ODD_NAMES = [
    "</script><img src=x onerror=alert(1)>",
    "a.b[0]/c\\d",
    "=SUM(A1) \"q\" 'r'",
    "*bold* | `code` [a](b) &amp;",
    "[red]x[/red] {{7*7}}",
    "constructor",
    "__proto__",
    "..",
]


def odd(stuck=(), **options):
    result = made(
        {name: 40 - 3 * at for at, name in enumerate(ODD_NAMES)}, stuck=stuck, labels=True, **options
    )
    lines = tuple(
        Line(name, (0.1, at / 4), (0.0, 0.0), (0.3, 0.9), "rises") for at, name in enumerate(ODD_NAMES[:3])
    )
    curves = [
        Curve(ODD_NAMES[1], "category", (ODD_NAMES[0], ODD_NAMES[5]), (0.5, 0.5), lines),
        Curve(ODD_NAMES[2], "number", (1.0, 2e7), (0.5, 0.5), lines),
        Curve(ODD_NAMES[3], "time", ("2024-01-01T00:00:00", "2025-06-01T00:00:00"), (0.9, 0.1), lines),
    ]
    return replace(
        result,
        train=result.table,
        curves={curve.feature: curve for curve in curves},
        findings=(Finding("correlated", tuple(ODD_NAMES[:2]), f"'{ODD_NAMES[0]}' has a twin."),),
    )


def story(path):
    """Runs 1 to 7 of `churn`: calm, calm, empty, failed, a new version, and two with `age` stuck.

    Then runs 8 and 9 of the odd monitor, the second one drifted, and run 10 of `calm`.
    """
    history = History(path)
    churn = Monitor(history, "churn")
    for number in range(7):
        origin = Origin(window=day(number), version="1" if number < 4 else "2")
        if number == 2:
            churn.record_empty(origin)
        elif number == 3:
            churn.record_failure("The warehouse refused the query.", origin)
        else:
            churn.record(made(USUAL, stuck=["age"] * (number > 4), data=f"day {number}"), origin)
    for stuck in ((), ODD_NAMES[:1]):
        Monitor(history, ODD_MONITOR).record(odd(stuck), Origin(version="<i>v</i>"))
    Monitor(history, "calm").record(made(perturbation="uniform"))
    return history


def daily(history, name, verdicts):
    """A run a day: `.` is calm, and `x` has `age` stuck."""
    for number, sign in enumerate(verdicts):
        result = made(stuck=["age"] * (sign == "x"), data=f"day {number}")
        Monitor(history, name).record(result, Origin(window=day(number)))
    return history
