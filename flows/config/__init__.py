"""`sensiflow.toml`."""
