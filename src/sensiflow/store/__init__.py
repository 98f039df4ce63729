"""The history of runs, in SQLite or PostgreSQL."""
