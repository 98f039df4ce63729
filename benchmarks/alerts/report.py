"""The scores as Markdown tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from .histories import FIRST, FURTHER
from .labels import ANOTHER_WINDOW, SHUFFLED_PARTS, LabelledScore, MislabelledScore
from .lasting import LastingScore
from .scores import FaultScore, FlagScore, WindowScore

Row = Sequence[object]


@dataclass
class Scores:
    """Of one history, or of several pooled."""

    windows: list[WindowScore] = field(default_factory=list)
    faults: list[FaultScore] = field(default_factory=list)
    lasting: list[LastingScore] = field(default_factory=list)
    alerted_twice: list[bool] = field(default_factory=list)
    labelled: list[LabelledScore] = field(default_factory=list)
    mislabelled: list[MislabelledScore] = field(default_factory=list)
    window_flags: list[tuple[str, bool]] = field(default_factory=list)
    fault_flags: list[tuple[str, FlagScore]] = field(default_factory=list)
    """Flags come with the name of their check."""


def tables(by_history: dict[str, Scores]) -> Iterator[str]:
    pools, everything = _pools(by_history), _pooled(by_history.values())
    if everything.windows:
        yield _alerts(by_history | pools)
        yield _kinds("The sixteen kinds", pools, extra=False)
        yield _kinds("The extra kinds", pools, extra=True)
        yield _impact(by_history | pools)
    if everything.lasting:
        yield _lasting(everything.lasting, pools)
    if everything.alerted_twice:
        yield f"Partly missing and then stuck: one alert for each in {_part_of(everything.alerted_twice)}."
    if everything.labelled:
        yield _labelled(by_history | pools)
    if everything.mislabelled:
        yield _mislabelled(by_history | pools)
    if everything.window_flags:
        yield from (_checks(name, scores) for name, scores in pools.items())


def _pools(by_history: dict[str, Scores]) -> dict[str, Scores]:
    groups = {"First": FIRST, "Further": FURTHER}
    members = {
        label: [by_history[name] for name in group if name in by_history] for label, group in groups.items()
    }
    if all(members.values()):
        members["All"] = list(by_history.values())
    return {f"{label} {len(group)}": _pooled(group) for label, group in members.items() if group}


def _pooled(group: Iterable[Scores]) -> Scores:
    pool = Scores()
    for scores in group:
        for name, rows in vars(scores).items():
            getattr(pool, name).extend(rows)
    return pool


def _alerts(groups: dict[str, Scores]) -> str:
    def row(scores: Scores) -> Row:
        windows = pd.DataFrame(scores.windows)
        caught = [fault.caught for fault in scores.faults if not fault.extra]
        verdicts = [_part(windows[name]) for name in ("alerts", "drifted", "shifted")]
        return [len(windows), *verdicts, len(caught), _part(caught)]

    header = ["Histories", "Untouched windows", "Alert", "Drifted", "Shifted", "Faults", "Caught"]
    rows = [[name, *row(each)] for name, each in groups.items()]
    return _table("Alerts, with the sixteen kinds", header, rows)


def _kinds(title: str, pools: dict[str, Scores], *, extra: bool) -> str:
    def row(kinds: list[str]) -> Row:
        return [
            _part_of([each.caught for each in pool.faults if each.kind in kinds]) for pool in pools.values()
        ]

    kinds = sorted({fault.kind for pool in pools.values() for fault in pool.faults if fault.extra == extra})
    rows = [[kind, *row([kind])] for kind in kinds]
    return _table(f"{title}: faults caught", ["Fault", *pools], [*rows, ["All", *row(kinds)]])


def _impact(groups: dict[str, Scores]) -> str:
    def row(scores: Scores) -> Row:
        caught = [fault for fault in scores.faults if fault.caught]
        sixteen = [fault for fault in caught if not fault.extra]
        true = pd.Series([fault.true_shift for fault in sixteen], dtype=float)
        estimated = pd.Series([fault.estimated_shift for fault in sixteen], dtype=float)
        correlations = [f"{true.corr(estimated, method):.2f}" for method in ("pearson", "spearman")]
        named = [
            _part_of([fault.segment_named for fault in caught if fault.extra == extra])
            for extra in (False, True)
        ]
        return [len(sixteen), estimated.count(), *correlations, *named]

    header = ["Histories", "Faults caught", "With an estimate", "Correlation with the true shift", "By rank"]
    header += ["Segment named", "The same for x 100"]
    return _table("Impact", header, [[name, *row(each)] for name, each in groups.items()])


def _lasting(scores: list[LastingScore], pools: dict[str, Scores]) -> str:
    def row(group: list[LastingScore]) -> Row:
        table = pd.DataFrame(group)
        parts = [table.drifted_throughout, table.one_start, table.one_end, table.one_start & table.one_end]
        return [len(table), *map(_part, [*parts, table.caught_again])]

    groups = {
        kind: [each for each in scores if each.kind == kind] for kind in sorted({s.kind for s in scores})
    }
    groups |= {name: pool.lasting for name, pool in pools.items() if pool.lasting}
    header = ["Fault", "Trials", "Drifted in all twelve", "One alert at its start", "One at its end", "Both"]
    rows = [[name, *row(group)] for name, group in groups.items()]
    return _table("Lasting faults", [*header, "Caught again"], rows)


def _labelled(groups: dict[str, Scores]) -> str:
    rows = [
        [name, len(each.labelled), *pd.DataFrame(each.labelled).apply(_part)] for name, each in groups.items()
    ]
    header = ["Histories", "Untouched windows", "Alert on performance", "Degraded", "Alert at all"]
    return _table("With labels", header, rows)


def _mislabelled(groups: dict[str, Scores]) -> str:
    def row(scores: Scores) -> Row:
        by_kind = pd.DataFrame(scores.mislabelled).groupby("kind")
        caught, ratio = by_kind["caught"].mean(), by_kind["loss_ratio"].median()
        windows = by_kind.get_group(ANOTHER_WINDOW)
        cells = [f"{caught[kind]:.1%} (x {ratio[kind]:.2f})" for kind in kinds]
        return [len(windows), *cells, _part(windows["caught_anyway"])]

    kinds = [ANOTHER_WINDOW, *SHUFFLED_PARTS]
    header = ["Histories", "Windows", *map(str.capitalize, kinds), "Alert with the right labels"]
    rows = [[name, *row(each)] for name, each in groups.items() if each.mislabelled]
    return _table("Wrong labels caught, with the median factor on the loss", header, rows)


def _checks(pool: str, scores: Scores) -> str:
    def row(check: str) -> Row:
        windows = [raised for name, raised in scores.window_flags if name == check]
        faults = pd.DataFrame([score for name, score in scores.fault_flags if name == check])
        faults["only_with_fault"] = faults.column * (1 - faults.column_anyway)
        sixteen = faults.loc[~faults.extra, ["window", "column", "column_anyway", "only_with_fault"]]
        extra = faults.loc[faults.extra, "only_with_fault"]
        return [_part_of(windows), _part_of(sixteen.pop("window")), *sixteen.apply(_part), _part_of(extra)]

    header = ["Check", "Untouched windows flagged", "Faulty windows flagged", "Fault's column flagged"]
    header += ["That column without the fault", "Only with the fault", "The same, extra kinds"]
    checks = dict.fromkeys(name for name, _ in scores.window_flags)
    return _table(f"Beside the peers: {pool}", header, [[check, *row(check)] for check in checks])


def _part(outcomes: Iterable[float]) -> str:
    known = pd.Series(list(outcomes), dtype=float).dropna()
    return f"{known.mean():.1%}" if len(known) else ""


def _part_of(outcomes: Iterable[float]) -> str:
    known = pd.Series(list(outcomes), dtype=float).dropna()
    return f"{known.mean():.1%} of {len(known):,}" if len(known) else ""


def _table(title: str, header: Row, rows: Sequence[Row]) -> str:
    first, *others = (f"| {' | '.join(map(str, row))} |" for row in [header, *rows])
    return "\n".join([f"### {title}", "", first, "|---|" + "--:|" * (len(header) - 1), *others])
