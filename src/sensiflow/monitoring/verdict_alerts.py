"""The alerts that follow from a verdict under a monitor's policy: of drift, of the loss and of shifts."""

from collections.abc import Collection, Sequence
from itertools import zip_longest

from sqlalchemy import select

from sensiflow.drift.check import Check
from sensiflow.drift.wording import figure
from sensiflow.errors import listed
from sensiflow.monitoring import acknowledged
from sensiflow.monitoring.acknowledged import LOSS, Acknowledgement, Trouble
from sensiflow.monitoring.advice import after_degrading, next_step
from sensiflow.monitoring.alerts import AlertKind, Outbox, Topic
from sensiflow.monitoring.run_policy import policy_of
from sensiflow.store import episodes
from sensiflow.store.episodes import EpisodeKind
from sensiflow.store.monitors import monitor_by_id
from sensiflow.store.order import JUDGED, TROUBLED, judged, newest_first
from sensiflow.store.runs import Run
from sensiflow.store.schema import runs


def checked(outbox: Outbox, check: Check, *, again: bool) -> None:
    """Follow the verdict on the latest window. `again` says that this window had one before."""
    run = outbox.run
    if run.verdict != "too few rows" and (told := outbox.open("feed")):
        outbox.add("feed", "ended", "rows arrive again", f"They had been lacking since run {told.run_id}.")
    if run.verdict == "incomparable":
        if not outbox.open("comparison"):
            outbox.add("comparison", "started", "drift is not being checked")
    elif run.verdict in JUDGED:
        outbox.end("comparison", "drift is being checked again", "Runs can be compared with the baseline.")
        follow_drift(outbox, check, again=again)
        follow_shift(outbox, check)


def follow_drift(outbox: Outbox, check: Check, *, again: bool, may_start: bool = True) -> None:
    """Each feature alerts when it breaks, when it gets worse and when it is mended."""
    run, told, broken = outbox.run, outbox.open("drift"), outbox.broken()

    def is_heard(name: str | None) -> bool:
        if not check.drifted or run.ends_episode or name in run.set_aside:
            return False
        is_known = bool(told) if name is None else name in broken
        return is_known or (may_start and _is_due(outbox, Trouble("drift", name)))

    features = [name for name in check.features if is_heard(name)]
    heard = [fault for fault in check.faults if is_heard(fault.feature)]
    if not (features or heard):
        if told:
            outbox.add("drift", "ended", _ending(broken, run), _without_faults(check), broken)
        return
    if mended := [name for name in broken if name not in features]:
        body = f"The drift{_among(features)} goes on."
        outbox.add("feature", "ended", _ending(mended, run), body, mended)
    new = [fault for fault in heard if not told or fault.feature not in (*broken, None)]
    worse = [fault for fault in heard if fault.news and not again]
    if faults := new or worse:
        kind: AlertKind = "started" if not told else "spread" if new else "worsened"
        named = list(dict.fromkeys(fault.feature for fault in faults if fault.feature is not None))
        reasons = dict(zip_longest(check.reasons, check.features))
        lines = [reason for reason, name in reasons.items() if name is None or name in features]
        # What is news comes first, as a pager may show no more.
        lines.sort(key=lambda reason: reasons[reason] not in (faults[0].feature, *named))
        others = f", and {listed(named[1:], 2)} drifted too" if len(named) > 1 else ""
        title = faults[0].sentence.removesuffix(".") + others
        outbox.add("drift", kind, title, "\n".join(lines), features, next_step(faults[0], run))


def follow_shift(outbox: Outbox, check: Check) -> None:
    """Under a fault the shares say nothing of the world, so a shift neither starts nor ends."""
    if check.verdict not in ("shifted", *TROUBLED):
        outbox.end("shift", "the shares are the baseline's again")
    elif check.verdict == "shifted" and outbox.audience.shifts and not outbox.open("shift"):
        calm = select(runs.c.verdict).where(judged(outbox.monitor_id), runs.c.verdict.not_in(TROUBLED))
        count = _in_a_row(outbox)
        if list(outbox.connection.scalars(newest_first(calm).limit(count))) == ["shifted"] * count:
            title = f"the model leans differently on {listed(check.shifted, 3) or 'its features'}"
            outbox.add("shift", "started", title, features=check.shifted, step=next_step(None, outbox.run))


def scored(outbox: Outbox, check: Check, *, again: bool, may_start: bool = True) -> None:
    """Follow the verdict on the latest window that has labels. `again` says that it had degraded before."""
    told, found, run = outbox.open("performance"), check.degradation, outbox.run
    if found is None:
        if told:
            outbox.end(
                "performance", "the loss is back to normal", f"It had been too high since run {told.run_id}."
            )
        return
    if not (told or (may_start and _is_due(outbox, LOSS))):
        return
    drift = outbox.open("drift")
    # A drift's alert that this very run raised gives the loss too, and one fault pages once.
    is_news = found.news and not again and not (drift and drift.run_id == run.run_id)
    if is_news or (check.verdict == "degraded" and not told):
        title = f"the model does worse: its loss is {figure(found.loss)}, against the usual {figure(found.usual_loss)}"
        body = "\n".join(check.reasons if check.verdict == "degraded" else check.reasons[::-1])
        names = [each.feature for each in found.features]
        outbox.add(
            "performance", "worsened" if told else "degraded", title, body, names, after_degrading(run)
        )


def remind(outbox: Outbox, run_out: Sequence[Acknowledgement]) -> None:
    """Of the troubles that have outlasted their acknowledgement, unless this run has told of them already."""
    topics: dict[EpisodeKind, Topic] = {"drift": "drift", "degradation": "performance"}
    for kind, topic in topics.items():
        own, told = [each for each in run_out if each.kind == kind], outbox.open(topic)
        if own and told and told.run_id != outbox.run.run_id:
            names = [each.feature for each in own if each.feature is not None]
            what = f"the drift{_among(names)}" if kind == "drift" else LOSS
            features = outbox.broken() if kind == "drift" else told.features
            body = "\n".join(map(str, own))
            outbox.add(topic, "reminder", f"{what} goes on, past its acknowledgement", body, features)


def pinned(outbox: Outbox, ended: Collection[EpisodeKind]) -> None:
    """A person has made a run from within these episodes the baseline."""
    body = f"Run {outbox.run.run_id} is the new baseline, and later runs are compared with it."
    if "drift" in ended:
        outbox.end("drift", f"the change{_among(outbox.broken())} was accepted as the new normal", body)
    if ended:
        outbox.end("performance", "the higher loss was accepted as the new normal", body)


def _is_due(outbox: Outbox, trouble: Trouble) -> bool:
    """Whether a trouble that nobody has been told of has lasted long enough, and nobody has taken it on."""
    if any(each.trouble == trouble for each in acknowledged.read(outbox.connection, outbox.monitor_id)):
        return False
    if (count := _in_a_row(outbox)) == 1:
        return True
    recent = episodes.latest(outbox.connection, outbox.monitor_id)
    own = recent.all if trouble.feature is None else recent.of(trouble.feature)
    return any(each.kind == trouble.kind and each.ended is None and each.runs >= count for each in own)


def _in_a_row(outbox: Outbox) -> int:
    return policy_of(monitor_by_id(outbox.connection, outbox.monitor_id)).in_a_row


def _ending(names: Sequence[str], run: Run) -> str:
    """The title must not call mended what was only set aside."""
    accepted = [name for name in names if name in (run.accepted_features or ())]
    muted = [name for name in names if name in run.set_aside and name not in accepted]
    mended = [name for name in names if name not in run.set_aside]
    parts = {
        f"the drift{_among(mended)} has ended": mended or not names,
        f"the change{_among(accepted)} was accepted as the new normal": accepted,
        f"the drift{_among(muted)} was muted": muted,
    }
    return ", and ".join(part for part, holds in parts.items() if holds)


def _without_faults(check: Check) -> str:
    """The message of a run that still has a fault, or has shifted, would read as a new alarm."""
    if check.verdict == "shifted":
        return "No fault is left. The model leans on its features differently than at the baseline."
    return "No fault that alerts is left." if check.drifted else ""


def _among(names: Sequence[str]) -> str:
    return f" in {listed(names, 3)}" if names else ""
