from store.backends import history, postgres, url  # noqa: F401
