"""What is worked out from a job's predictions, a file for each."""
