"""Prefect tasks: one thin step each, over the library's functions."""

import os

from sensiflow.options.references import read_secrets_with
from sensiflow.tasks.secrets import read_secret

# Prefect reads these on import, and hands them to any server that it starts.
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("DO_NOT_TRACK", "1")

read_secrets_with(read_secret)
