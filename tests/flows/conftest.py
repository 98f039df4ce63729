from flows.harness import prefect  # noqa: F401
