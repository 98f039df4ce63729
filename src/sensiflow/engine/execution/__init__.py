"""Where predictions are made: a job, on this machine or on a cluster."""
