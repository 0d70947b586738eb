"""IR rewrites that several stages share."""
