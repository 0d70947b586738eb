"""Types and constants that depend on no other package of accforge."""
