"""What it takes to run on Prefect: its servers, and what it may store."""
