"""`sensiflow serve`: it starts the runs that are due, and sends their alerts."""
