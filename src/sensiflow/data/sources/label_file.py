"""Labels that lie in a file of their own, in the order of the rows."""

from contextlib import suppress
from os import fspath

import pandas as pd

from sensiflow.errors import InputError
from sensiflow.locations import locate, raise_if_unreachable, shown
from sensiflow.options.reading import ReadOptions
from sensiflow.options.references import resolve
from sensiflow.privacy import describe_error


def read_labels(options: ReadOptions) -> pd.Series | None:
    if options.labels is None or options.labels_key:
        return None
    location = fspath(resolve(options.labels))
    system, path = locate(location)
    try:
        with system.open(path, compression="infer") as file:
            lines = pd.read_csv(file, header=None, dtype=str, na_filter=False, encoding=options.encoding)
    except (ValueError, OSError) as error:
        raise_if_unreachable(error, shown(location))
        raise InputError(f"{shown(location)} cannot be read ({describe_error(error)}).") from None
    if lines.shape[1] > 1:
        raise InputError(
            f"{shown(location)} has {lines.shape[1]} columns, but must hold one label a line. "
            "To join it to the rows, name the column that both have with --labels-key."
        )
    labels = lines[0].str.strip()
    is_header = (labels == labels[0]).sum() == 1 and pd.isna(pd.to_numeric(labels[0], errors="coerce"))
    labels = labels[int(is_header) :].reset_index(drop=True)
    with suppress(ValueError):
        return pd.to_numeric(labels)
    return labels
