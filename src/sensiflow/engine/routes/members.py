"""A route for each answer that a wrapper needs of its members."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from sensiflow.engine.arrays import Floats, Positions
from sensiflow.engine.columns.table import Table
from sensiflow.engine.model import Model, decide, declared_model
from sensiflow.engine.routes.blackbox import BlackBox, black_box
from sensiflow.engine.routes.methods import CLASS_METHODS
from sensiflow.engine.routes.pipeline import Front, PipelineRoute
from sensiflow.engine.routes.route import Budget, Opener, Route, Unsupported
from sensiflow.engine.routes.stand_ins import Wrapper

Question = tuple[int, str]
"""A member's number, and the method that the wrapper calls."""


@dataclass(frozen=True, eq=False)
class Member:
    route: Route
    name: str
    example: NDArray[Any]
    """What the member itself gave for some rows."""
    classes: NDArray[Any] | None
    """Only where the wrapper asks for classes."""

    def read(self, outputs: Floats) -> Floats:
        """What the wrapper is to see of the route's outputs, which are shaped (..., outputs, draws, rows)."""
        return (
            outputs if self.classes is None else decide(outputs, self.route.response)[..., np.newaxis, :, :]
        )

    @property
    def baseline(self) -> Floats:
        return self.read(self.route.baseline[:, np.newaxis])[:, 0]

    def as_given(self, read: Floats) -> NDArray[Any]:
        """From (outputs, rows) to the member's own shape and type."""
        given = read.T if self.classes is None else self.classes[read[0]]
        return given.astype(self.example.dtype).reshape(-1, *self.example.shape[1:])


def open_members(
    wrapper: Wrapper, model: Model, table: Table, budget: Budget, best_route: Opener
) -> dict[Question, Member]:
    """A member with no fast route gets the black box, as long as another has one."""
    # Where each member has its own copy of some columns, these take half the room.
    budgets = _shared(replace(budget, room=budget.room // 2) if wrapper.columns else budget, wrapper)
    fronts = {
        at: Front([_Columns(columns)], columns, table, budgets[at])
        for at, columns in enumerate(wrapper.columns or ())
    }
    tables = [fronts[at].transformed if fronts else table for at in range(len(budgets))]
    examples = _examples(wrapper, model, table, tables)
    asked = {(at, method): _asked(wrapper.members[at], method, budgets[at]) for at, method in examples}

    routes: dict[Question, Route] = {}
    refusals = {}
    for question, (member, own) in asked.items():
        try:
            routes[question] = best_route(member, tables[question[0]], own)
        except Unsupported as refusal:
            if wrapper.alike and not routes:
                raise
            refusals[question] = str(refusal)
    if not routes:
        raise Unsupported(next(iter(refusals.values())))
    for question, reason in refusals.items():
        member, own = asked[question]
        routes[question] = _black_box(member, tables[question[0]], replace(own, cells=budget.cells), reason)

    members = {}
    for question, (member, own) in asked.items():
        route = PipelineRoute(fronts[question[0]], routes[question]) if fronts else routes[question]
        classes = member.classes if own.labels else None
        members[question] = Member(route, routes[question].name, examples[question], classes)
    return members


def _shared(budget: Budget, wrapper: Wrapper) -> list[Budget]:
    """The first has half the room, as it may have to load compiled code for all."""
    count = len(wrapper.members)
    # Whether that code is worth the wait depends on the work of all the members that use it.
    budget = replace(budget, cells=budget.cells * count) if wrapper.alike else budget
    if count == 1:
        return [budget]
    first, other = budget.room // 2, budget.room // 2 // (count - 1)
    return [replace(budget, room=other if at else first) for at in range(count)]


def _examples(
    wrapper: Wrapper, model: Model, table: Table, tables: list[Table]
) -> dict[Question, NDArray[Any]]:
    """Run the wrapper on two rows, to see what it asks of each member."""
    rows, examples = np.zeros(2, np.intp), {}

    def answer(at: int, method: str) -> Any:
        examples[at, method] = getattr(wrapper.members[at], method)(tables[at].build(rows))
        return examples[at, method]

    replace(model, estimator=wrapper.answering(answer)).call(
        table.build(rows) if wrapper.reads_table else np.zeros((len(rows), 1))
    )
    if not all(isinstance(each, np.ndarray) for each in examples.values()):
        raise Unsupported("a member's predictions are not one array")
    return examples


def _asked(member: Any, method: str, budget: Budget) -> tuple[Model, Budget]:
    declared = declared_model(member)
    if declared and declared.classes is not None:
        if method == "predict":
            return declared, replace(budget, labels=True)
        for response, name in CLASS_METHODS.items():
            if name == method:
                return replace(declared, method=method, response=response), replace(budget, labels=False)
    return Model(member, method), replace(budget, labels=False)


def _black_box(member: Model, table: Table, budget: Budget, reason: str) -> BlackBox:
    box = black_box(member.for_labels() if budget.labels else member, table, budget, reason)
    if box.whole_tables or box.in_processes:
        raise Unsupported(reason)
    return box


@dataclass(frozen=True, eq=False)
class _Columns:
    """What bagging does to a table before a member sees it."""

    columns: Positions

    def transform(self, X: Any) -> Any:
        return check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)[:, self.columns]
