"""One start of a run, on whatever orchestrates it, from its request to its outcome or its recorded failure."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from inspect import Parameter, Signature, signature
from typing import Any, TypeVar, cast
from uuid import uuid4

from sensiflow.errors import InputError
from sensiflow.options.keywords import chosen, with_keywords
from sensiflow.options.reading import ReadOptions
from sensiflow.options.request import RunOptions, RunRequest, Span
from sensiflow.options.settings import AS_BASELINE, INHERITED, Settings
from sensiflow.privacy import fit_to_log
from sensiflow.runs import checkpoints
from sensiflow.runs.failures import record_failure
from sensiflow.runs.steps import PLAIN, Steps
from sensiflow.store.monitors import check_name
from sensiflow.store.runs import Origin, RunKind

R = TypeVar("R")


@dataclass(frozen=True, kw_only=True)
class Attempt:
    steps: Steps = PLAIN
    key: str = field(default_factory=lambda: uuid4().hex)
    """The orchestrator's name for this start and its retries. The request's own key goes before it."""
    is_retry: bool = False
    will_retry: Callable[[Exception], bool] = lambda error: False
    scheduled: bool = False
    """Nobody is watching."""

    def run(self, body: Callable[..., R], request: RunRequest, **own: Any) -> R:
        """`body` is an audit, a gate or a backfill, and `own` are its own keywords."""
        options = self._keyed(request.options)
        with self.recording(options, origin_before(body, options, request.span)):
            if options.alert:
                self.steps.check_alerts(options)
            outcome = body(replace(request, options=options), self, **own)
        checkpoints.discard(options)
        return outcome

    def call(
        self, body: Callable[..., R], given: Mapping[str, Any], span: Callable[[], Span] | None = None
    ) -> R:
        """`run` from the keywords of `keywords_of(body)`. An option that is at fault may be a failure too.

        `span` works out the window, for an orchestrator that knows it.
        """
        options = self._keyed(chosen(RunOptions, given))
        with self.recording(options, origin_before(body, options, chosen(Span, given))):
            request = RunRequest.of(given, options=options)
            request = replace(request, span=span()) if span else request
        return self.run(
            body, request, **{each.name: given[each.name] for each in _own(body) if each.name in given}
        )

    def may_be_recorded(self, options: RunOptions) -> bool:
        """A first start that names no key cannot have been, and leaves the history unopened."""
        return self.is_retry or options.key != self.key

    @contextmanager
    def recording(self, options: RunOptions, origin: Origin) -> Iterator[None]:
        """A failure for good is recorded and alerts, unless a person who is watching gave it bad input."""
        try:
            with fit_to_log():
                yield
        except Exception as error:
            if not self.will_retry(error) and (
                self._unattended(options) or not isinstance(error, InputError)
            ):
                self.steps.announce_failure(options.name, record_failure(str(error), options, origin))
            raise

    def _keyed(self, options: RunOptions) -> RunOptions:
        check_name(options.name)
        return replace(options, key=options.key or self.key)

    def _unattended(self, options: RunOptions) -> bool:
        if options.unattended is not None:
            return options.unattended
        at_a_terminal = sys.stdin is not None and sys.stdin.isatty()
        return self.scheduled or (bool(options.alert) and not at_a_terminal)


def keywords_of(body: Callable[..., Any]) -> Signature:
    """How users call it: with the model and its rows, the body's own keywords, and then every option."""
    parameters = list(with_keywords(_leading, RunOptions, Span, Settings, ReadOptions).parameters.values())
    if body.__name__ == "gate":
        parameters = [
            each.replace(default=AS_BASELINE) if each.name in INHERITED else each for each in parameters
        ]
    leading = len(signature(_leading).parameters)
    return Signature([*parameters[:leading], *_own(body), *parameters[leading:]])


def origin_before(body: Callable[..., Any], options: RunOptions, span: Span) -> Origin:
    """What is known of a run before it has loaded anything. The body's name is the kind of its runs."""
    kind, window = cast(RunKind, body.__name__), None
    with suppress(InputError):
        window = None if kind == "backfill" else span.window()
    return Origin(kind=kind, key=options.key, window=window, version=options.version)


def _own(body: Callable[..., Any]) -> list[Parameter]:
    return [each for each in signature(body).parameters.values() if each.kind is Parameter.KEYWORD_ONLY]


def _leading(
    model: Any,
    data: Any,
    y: Any = None,
    *,
    sample_weight: Any = None,
    unit: Any = None,
    offset: Any = None,
    exposure: Any = None,
    train: Any = None,
) -> None: ...
