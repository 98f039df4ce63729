"""Whether a model has come to lean on other things: pure functions of results."""
