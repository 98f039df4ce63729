"""A table's columns, and the statistics that need no model."""
