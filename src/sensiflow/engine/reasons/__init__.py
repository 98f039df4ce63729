"""Reasons for a row: what each feature adds to its prediction, as interventional Shapley values."""
