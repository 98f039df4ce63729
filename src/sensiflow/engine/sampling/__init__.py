"""Drawing the rows, and binding a model and a metric to them."""
