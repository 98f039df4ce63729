"""Labels that lie in a file of their own."""

from contextlib import suppress

import pandas as pd

from sensiflow.errors import InputError
from sensiflow.locations import locate, shown
from sensiflow.options.reading import ReadOptions
from sensiflow.privacy import describe_error


def read_labels(options: ReadOptions) -> pd.Series | None:
    if options.labels is None:
        return None
    system, path = locate(options.labels)
    try:
        with system.open(path, compression="infer") as file:
            lines = pd.read_csv(file, header=None, dtype=str, na_filter=False, encoding=options.encoding)
    except (ValueError, OSError) as error:
        raise InputError(f"{shown(options.labels)} cannot be read ({describe_error(error)}).") from None
    if lines.shape[1] > 1:
        raise InputError(
            f"{shown(options.labels)} has {lines.shape[1]} columns, but must hold one label a line."
        )
    labels = lines[0].str.strip()
    is_header = (labels == labels[0]).sum() == 1 and pd.isna(pd.to_numeric(labels[0], errors="coerce"))
    labels = labels[int(is_header) :].reset_index(drop=True)
    with suppress(ValueError):
        return pd.to_numeric(labels)
    return labels
