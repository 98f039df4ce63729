"""The route for tree ensembles."""
