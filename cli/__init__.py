"""The commands."""

from sensiflow.cli.app import main

__all__ = ["main"]
