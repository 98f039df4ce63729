"""How often the gate stops a retrained model that got worse, and passes one that did not."""
