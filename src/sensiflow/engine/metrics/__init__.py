"""Metrics as losses over stacked predictions, each with every row's influence on it."""
