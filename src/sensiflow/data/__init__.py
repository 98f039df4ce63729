"""From a file, a query or a frame to checked rows."""
