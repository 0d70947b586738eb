"""Worker processes, and the pool that supervises them."""
