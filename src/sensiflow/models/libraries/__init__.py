"""What we know of each ML library, a file for each."""
