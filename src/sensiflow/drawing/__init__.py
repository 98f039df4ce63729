"""Charts, and numbers in words. It lies below the result, which draws itself."""
