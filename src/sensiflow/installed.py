"""Tells a library's code from the user's own."""

import sys
import sysconfig

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def is_installed(module_name: str | None) -> bool:
    """Whether a module is a library's, as against the user's own code, which changes with the model."""
    name = module_name or ""
    if name in sys.builtin_module_names or name.startswith("sensiflow."):
        return True
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    return name != "__main__" and (file.startswith(_LIBRARIES) or "-packages" in file)
