"""The ways to replace a feature's values."""
