"""Short digests that tell one fitted model, or any other value, from another."""

import copyreg
import functools
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from scipy import sparse

from sensiflow.frames import arrays_of
from sensiflow.installed import is_installed
from sensiflow.models.libraries import named
from sensiflow.models.library import out_of_reach

_ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, type(Ellipsis)})
# Settings and bookkeeping that no prediction depends on.
_IDLE = frozenset({"n_jobs", "verbose", "verbosity", "_sklearn_version", "_metadata_request"})
# A function may reach a whole application through its globals.
_MOST_OBJECTS = 500_000
_COPIED_CELLS = 1_000_000


def model_fingerprint(estimator: Any) -> str | None:
    """The same for one fitted model wherever it is loaded. None if part of its state is out of reach."""
    return digest(getattr(estimator, "wrapped", estimator) if _is_ours(estimator) else estimator)


def digest(value: Any) -> str | None:
    """The same for values with the same state. None if some of it is out of reach."""
    try:
        return _digest_of(value)
    except Exception:
        return None


class Digest:
    """Hashes state, not its pickle, whose bytes vary with shared strings, padding and the order of sets."""

    def __init__(self) -> None:
        self._hash: Any = xxhash.xxh3_128()
        self._open: dict[int, int] = {}
        self._objects = 0

    def hexdigest(self) -> str:
        return self._hash.hexdigest()

    def add(self, value: Any) -> None:
        kind = type(value)
        if kind in _ATOMS:
            self._hash.update(value if kind is bytes else f"{value!r};".encode())
        elif isinstance(value, np.generic) and value.dtype.kind in "biufU":
            self.add(value.item())
        elif id(value) in self._open:
            self.add(f"cycle {self._open[id(value)]}")
        else:
            self._objects += 1
            if self._objects > _MOST_OBJECTS:
                out_of_reach(value)
            self._open[id(value)] = len(self._open)
            self._add_parts(value)
            del self._open[id(value)]

    def add_table(self, frame: pd.DataFrame, arrays: Callable[[], Sequence[Any]] | None = None) -> None:
        dtypes = set(frame.dtypes)
        if len(dtypes) == 1 and _is_plain(dtypes.pop()):
            step = 1 + _COPIED_CELLS // max(len(frame), 1)
            for start in range(0, frame.shape[1], step):
                self._hash.update(np.ascontiguousarray(frame.iloc[:, start : start + step].to_numpy().T))
            return
        for at, values in enumerate(arrays() if arrays else arrays_of(frame)):
            if _is_plain(values.dtype):
                self._hash.update(np.ascontiguousarray(values))
                continue
            try:
                self.add(pd.util.hash_array(values))
            except TypeError:
                self.add(frame.iloc[:, at].map(repr).tolist())

    def _add_parts(self, value: Any) -> None:
        kind: Any = type(value)
        if isinstance(value, np.ndarray):
            self._add_array(value)
        elif kind in (list, tuple):
            if _ATOMS.issuperset(map(type, value)):
                self._hash.update(repr(list(value)).encode())
                return
            self.add(len(value))
            for item in value:
                self.add(item)
        elif kind is dict:
            self.add(list(value))
            self.add(list(value.values()))
        elif kind in (set, frozenset):
            self.add(sorted(map(_digest_of, value)))
        elif isinstance(value, pd.DataFrame | pd.Series):
            self.add_table(pd.DataFrame(value).reset_index(allow_duplicates=True))
        else:
            self.add(kind.__name__)
            self.add(_reader(kind)(value))

    def _add_array(self, array: np.ndarray) -> None:
        self.add(array.shape)
        if array.dtype.names:
            self.add([array[field] for field in array.dtype.names])
        elif array.dtype.kind in "OUT":
            self.add(array.ravel().tolist())
        else:
            self.add(array.dtype.str)
            parts = 1 + array.size // _COPIED_CELLS
            for part in np.array_split(array, parts) if parts > 1 else [array]:
                self._hash.update(np.ascontiguousarray(part).reshape(-1).view(np.uint8))


def _digest_of(value: Any) -> str:
    state = Digest()
    state.add(value)
    return state.hexdigest()


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _is_ours(value: Any) -> bool:
    return type(value).__module__.startswith("sensiflow.")


@functools.lru_cache(maxsize=1024)
def _reader(kind: type) -> Callable[[Any], Any]:
    """The function that gives the telling state of a type's objects."""
    for base in kind.__mro__:
        package = base.__module__.partition(".")[0]
        if reader := _READERS.get((package, base.__name__)) or named(package).states().get(base.__name__):
            if is_installed(kind.__module__):
                return reader
            return lambda value: (kind, reader(value))
    return _reduced


def _attributes(value: Any) -> Any:
    state = sorted((name, each) for name, each in vars(value).items() if name not in _IDLE)
    plain = repr([pair for pair in state if type(pair[1]) in _ATOMS])
    return [plain, *(part for pair in state if type(pair[1]) not in _ATOMS for part in pair)]


def _reduced(value: Any) -> Any:
    reduce: Any = copyreg.dispatch_table.get(type(value))  # type: ignore[attr-defined]
    parts = reduce(value) if reduce else value.__reduce_ex__(4)
    if isinstance(parts, str):
        return parts
    return [list(part) if isinstance(part, Iterator) else part for part in parts]


def _function(function: types.FunctionType) -> Any:
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    names = sorted(set(_names_used(function.__code__)))
    used = {name: function.__globals__[name] for name in names if name in function.__globals__}
    if is_installed(function.__globals__.get("__name__")):
        models = [each for each in used.values() if hasattr(type(each), "predict")]
        return function.__qualname__, cells, models
    for module in [*used.values(), *cells]:
        if isinstance(module, types.ModuleType) and not is_installed(module.__name__):
            used |= {
                f"{module.__name__}.{name}": vars(module)[name] for name in names if name in vars(module)
            }
    return function.__code__, function.__defaults__, function.__kwdefaults__, cells, used


def _names_used(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_used(constant)


def _class(kind: type) -> Any:
    own = [base for base in kind.__mro__ if not is_installed(base.__module__)]
    members = {
        name: member
        for base in reversed(own)
        for name, member in sorted(vars(base).items())
        if (name == "__call__" or not name.startswith(("__", "_abc_", "_sklearn_")))
        and not (name.startswith("set_") and name.endswith("_request"))
    }
    return kind.__name__, members


_READERS: dict[tuple[str, str], Callable[[Any], Any]] = {
    ("builtins", "function"): _function,
    ("builtins", "type"): _class,
    ("builtins", "method"): lambda method: (method.__func__, method.__self__),
    ("builtins", "module"): lambda module: module.__name__,
    ("builtins", "code"): lambda code: (code.co_code, code.co_consts, code.co_names),
    ("builtins", "property"): lambda member: member.fget,
    ("builtins", "staticmethod"): lambda member: member.__func__,
    ("builtins", "classmethod"): lambda member: member.__func__,
    ("functools", "cached_property"): lambda member: member.func,
    ("functools", "_lru_cache_wrapper"): out_of_reach,
    ("_thread", "lock"): lambda _: None,
    ("_thread", "RLock"): lambda _: None,
    ("numpy", "dtype"): str,
    ("pandas", "Index"): lambda index: index.tolist(),
    ("scipy", "_spbase"): lambda matrix: (matrix.shape, *sparse.find(matrix.copy())),
    ("sklearn", "BaseEstimator"): _attributes,
    ("sklearn", "BaseDecisionTree"): lambda tree: (
        getattr(tree, "tree_", None),
        getattr(tree, "classes_", 0),
    ),
    ("sklearn", "Tree"): lambda tree: (tree.feature, tree.threshold, tree.value),
    # A neighbour tree counts its queries.
    ("sklearn", "BinaryTree64"): lambda tree: np.asarray(tree.data),
    ("sklearn", "BinaryTree32"): lambda tree: np.asarray(tree.data),
}
