"""Pruning: drop what a model does not need, refit a clone, and repeat."""
