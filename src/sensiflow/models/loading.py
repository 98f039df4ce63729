"""Loads a model from a file, a registry or the user's own code."""

import inspect
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from io import BytesIO
from os import PathLike, fspath
from pathlib import Path, PurePath
from types import ModuleType
from typing import Any

import cloudpickle
import joblib
import xxhash

from sensiflow.errors import InputError, closest, listed
from sensiflow.extras import require
from sensiflow.files import absolute_path
from sensiflow.installed import is_installed
from sensiflow.locations import absolute, locate, raise_if_unreachable, shown
from sensiflow.models.adapting import adapt
from sensiflow.models.libraries import by_package
from sensiflow.models.registry import load_registered
from sensiflow.models.versions import OtherVersion
from sensiflow.privacy import describe_error, scrub

_CODE = re.compile(r"(?P<module>.+\.py|\w{2,}(?:\.\w+)*):(?P<name>[A-Za-z_][\w.]*)")
_REGISTRY = ("models:/", "runs:/")
_PACKAGES = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}
_TRUSTED = ("sklearn.", "scipy.sparse.", "numpy.dtype", "collections.")
_NOT_MODELS = (".csv", ".tsv", ".parquet", ".xlsx", ".py", ".pt", ".pth", ".h5", ".keras", ".safetensors")


@dataclass(frozen=True, eq=False, repr=False)
class LoadedModel:
    model: Any
    source: str
    """An absolute path or a pinned URI, from which the model can be loaded again. It holds no password."""
    version: str | None = None
    """The registry's version, or the id of the run that logged it."""
    notes: tuple[str, ...] = ()


def pin(reference: str | PathLike[str]) -> str:
    """A reference that means the same in another working folder."""
    text = fspath(reference)
    if text.startswith(_REGISTRY) or "://" in text:
        return text
    if not (code := _CODE.fullmatch(text)) or absolute_path(text).exists():
        return absolute(text)
    file = absolute_path(code["module"] if code["module"].endswith(".py") else f"{code['module']}.py")
    return f"{file}:{code['name']}" if code["module"].endswith(".py") or file.is_file() else text


def load_model(reference: str | PathLike[str]) -> LoadedModel:
    """A file or its URL, an MLflow URI or folder, or `module:function`."""
    source, version = pin(reference), None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if source.startswith(_REGISTRY) or ("://" not in source and Path(source, "MLmodel").is_file()):
            model, source, version = load_registered(source)
        elif (code := _CODE.fullmatch(source)) and not Path(source).exists():
            model = _from_code(code["module"], code["name"])
        else:
            model = _from_file(fspath(reference))
        adapt(model)
    notes = dict.fromkeys(filter(None, (_version_note(each.message) for each in caught)))
    return LoadedModel(model, scrub(source), version, tuple(notes))


def _version_note(warning: Any) -> str | None:
    if saved := getattr(warning, "original_sklearn_version", None):
        return str(OtherVersion.of("scikit-learn", saved, warning.current_sklearn_version))
    if isinstance(warning, OtherVersion):
        return str(warning)
    return next(filter(None, (library.version_note(warning) for library in by_package().values())), None)


def _from_file(location: str) -> Any:
    system, path = locate(location)
    name = shown(location)
    suffix = PurePath(path).suffix.lower()
    if suffix in _NOT_MODELS:
        raise InputError(
            f"{name} is not a model file that Sensiflow reads. Give the model first and the table second. "
            "For another kind of model, write a function that predicts, and give it as module:function."
        )
    kind = "model"
    try:
        if system.isdir(path):
            raise InputError(f"{name} is a folder with no MLmodel file. Give the model's own file.")
        content = system.cat_file(path)
        if not content:
            raise InputError(f"{name} is empty. Save the model again.")
        kind, load = _format(content, suffix, location)
        with _importing_from(Path.cwd(), *([] if "://" in location else [Path(path).parent])):
            return load(content)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise _missing_module(name, error) from None
    except AttributeError as error:
        raise InputError(
            f"{name} needs code that is not here ({describe_error(error)}). Install the library versions that "
            "it was saved with. If it uses a class or function of the training script, move that into a "
            "module beside the model and save it again."
        ) from None
    except Exception as error:
        raise_if_unreachable(error, name)
        raise InputError(
            f"{name} cannot be loaded as a {kind} file ({type(error).__name__}). It is cut short, damaged, "
            "or from another version of its library: copy or save it again."
        ) from None


def _format(content: bytes, suffix: str, location: str) -> tuple[str, Callable[[bytes], Any]]:
    """By the file's first bytes, since names such as model.bin and model.json say little."""
    for library in by_package().values():
        if load := library.loader(content, location):
            return library.title, load
    if content.startswith(b"PK") and (suffix == ".skops" or b"schema.json" in content[-2000:]):
        return "skops", _skops
    return "joblib or pickle", lambda content: joblib.load(BytesIO(content))


def _skops(content: bytes) -> Any:
    """Keeps the format's promise to run no code of the file's choosing."""
    skops = require("skops.io", "skops", "A skops model")
    types = skops.get_untrusted_types(data=content)
    standard = [f"{package}." for package, library in by_package().items() if library.standard]
    if foreign := [name for name in types if not name.startswith((*_TRUSTED, *standard))]:
        raise InputError(
            f"The skops file uses {listed(foreign)}, which skops does not trust. If you do, load it in a "
            "module of your own with skops.io.load(..., trusted=[...]), and give module:name."
        )
    return skops.loads(content, trusted=types)


def _from_code(place: str, name: str) -> Any:
    file = Path(locate(place)[1]) if place.endswith(".py") else None
    try:
        with _importing_from(Path.cwd(), *([file.parent] if file else [])):
            found: Any = _run(file) if file else import_module(place)
            for part in name.split("."):
                if not hasattr(found, part):
                    raise InputError(f"{shown(place)} has no '{name}'.{closest(part, dir(found))}")
                found = getattr(found, part)
            is_loader = inspect.isfunction(found) and not inspect.signature(found).parameters
            return found() if is_loader else found
    except InputError:
        raise
    except ModuleNotFoundError as error:
        if not file and f"{place}.".startswith(f"{error.name}."):
            raise InputError(f"There is no module '{place}' here or among the installed packages.") from None
        raise _missing_module(shown(place), error) from None
    except Exception as error:
        raise InputError(f"{shown(place)} failed while loading: {describe_error(error)}.") from None


def _run(file: Path) -> ModuleType:
    """Afresh each time, since a long-lived process must see a retrained model."""
    spec = spec_from_file_location(f"{file.stem}_{xxhash.xxh32_hexdigest(str(file).encode())}", file)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)
    return module


@contextmanager
def _importing_from(*folders: Path) -> Iterator[None]:
    """Finds the user's own modules, and has them travel with the model to workers that lack them."""
    sys.path.extend(str(folder) for folder in folders if str(folder) not in sys.path)
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if file and Path(file).parent in folders and not is_installed(name):
            cloudpickle.register_pickle_by_value(sys.modules[name])


def _missing_module(name: str, error: ModuleNotFoundError) -> InputError:
    module = (error.name or "").partition(".")[0]
    if module and module != error.name and find_spec(module):
        return InputError(
            f"{name} needs {error.name}. Install the version of {module} that it was saved with."
        )
    return InputError(
        f"{name} needs {module}, which is not installed. Install it with: pip install "
        f"{_PACKAGES.get(module, module)}. If it is your own code, put it beside the model."
    )
