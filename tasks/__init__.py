"""Prefect tasks: one thin step each, over the library's functions."""

import os

# Prefect reads these on import, and hands them to any server that it starts.
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
os.environ.setdefault("DO_NOT_TRACK", "1")
