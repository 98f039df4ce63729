"""The monitor's alerts on real histories, beside those of its peers."""
