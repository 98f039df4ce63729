"""What can be asked for: each option once, and the request that holds them."""
