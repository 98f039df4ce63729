"""The measurement itself. It knows nothing of SQL, files or HTML."""
