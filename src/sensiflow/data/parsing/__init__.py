"""Tables, numbers, times and words as people write them."""
