"""A NumPy file, which is how sequences are kept."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sensiflow.errors import InputError
from sensiflow.locations import locate, raise_if_unreachable, shown
from sensiflow.options.reading import ROLES, ReadOptions
from sensiflow.privacy import describe_error


def read_array(location: str, options: ReadOptions) -> NDArray[Any]:
    if named := [name for name in (*ROLES, "labels_key", "drop") if getattr(options, name) is not None]:
        raise InputError(
            f"{shown(location)} is an array, so it has no column for --{named[0].replace('_', '-')}. "
            "Labels go in a file of their own, one a line, with --labels."
        )
    system, path = locate(location)
    try:
        with system.open(path) as file:
            return np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, OSError, EOFError) as error:
        raise_if_unreachable(error, shown(location))
        raise InputError(
            f"{shown(location)} is not a NumPy file of numbers ({describe_error(error)})."
        ) from None
