"""Ways to get the predictions for perturbed rows."""
