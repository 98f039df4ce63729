"""Metrics as losses over stacked predictions, each with every row's pull on it."""
