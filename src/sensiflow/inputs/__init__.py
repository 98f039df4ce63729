"""The one gate for models and data."""
